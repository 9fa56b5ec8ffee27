defaults:
  - common
  - degeco: default
  - _self_
  - experiment: null

command:
  function: compartment_refits.depth
  summary: Refit a map from fewer of its reads.
  outputs: [depth.tsv, depth.png, metrics.json]

contacts: ???  # .cool, .mcool, .hic or FILE::GROUP
resolutions: []  # such as [25kb,100kb]; optional if the file has only one
weight: null  # the file's balancing weights; default: the usual ones, else our own
chroms: null  # [chr1,chr2]; default: all that have data
states: 2
shares: [0.1, 0.02, 0.005]  # of the reads
seed: 0
