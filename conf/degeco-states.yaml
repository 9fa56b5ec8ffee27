defaults:
  - common
  - degeco: default
  - _self_
  - experiment: null

command:
  function: compartment_refits.number_of_states
  summary: Compare numbers of states, by row errors and held-out reads.
  outputs: [states.tsv, states.png, metrics.json]

contacts: ???  # .cool, .mcool, .hic or FILE::GROUP
resolution: null  # such as 50kb; optional if the file has only one
weight: null  # the file's balancing weights; default: the usual ones, else our own
chroms: null  # [chr1,chr2]; default: all that have data
states: [1, 2, 3, 4, 5, 6, 7, 8]
seed: 0
