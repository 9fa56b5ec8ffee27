steps: 150000
batch_size: 4
rate_factor: 0.5
jitter: 1000
flip_strands: true
average_last: 0
validate_every: 2000
validation_windows: 32
encoder: cached  # cached, frozen (run at every step) or trained
cached_offsets: 3  # how many jitter offsets the cache holds, on each strand
block_bins: 200  # a trained encoder runs in blocks of this many bins
