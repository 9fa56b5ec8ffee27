steps: 480000
batch_size: 16  # summed over all devices
rate_factor: 1  # multiplies optimizer.rate
jitter: 100  # the sequence, not the target, moves by up to this many bases
flip_strands: true
average_last: 0.333  # the share of the steps whose weights are averaged
validate_every: 2000
validation_windows: 256
track_weight: 1
