genome: ???  # FASTA: plain, gzip or bgzip
contacts: ???  # .cool, .mcool or .hic; or {name: file, ...} for an output for each cell type
cell_type: sample  # the name of a single map
weight: null  # a column of balancing weights; default: the usual one, else our own
validation: [chr8]  # chromosomes or regions
test: [chr9, chr10]
train: null  # default: all the rest
blacklist: null  # a BED file of bins to mask
tracks: {}  # {name: peaks.bed, ...}: auxiliary labels for stage 1
stranded_tracks: {}  # the same, with a label for each strand
track_table: null  # the same from one BED file, whose fourth column names the track
region_types: {}  # {name: regions.bed, ...}: evaluation reports r for each pair of types
recipe:
  cutoff: 5  # pixels are pooled until they hold this many reads
  max_levels: 12
  min_shape: 8
  smooth_from: 1.6Mb  # the expected curve is smoothed beyond this distance
  max_missing: 0.25  # evaluation skips pixels of which more is missing
