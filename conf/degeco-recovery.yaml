defaults:
  - common
  - degeco: default
  - _self_
  - experiment: null

command:
  function: compartment_refits.recover
  summary: Recover a map's fit from as few reads as a single cell has.
  outputs: [recovery.tsv, recovery.png, metrics.json]

contacts: ???  # .cool, .mcool, .hic or FILE::GROUP
reads: ???  # such as [2000,20000], on the chosen chromosomes together
resolutions: []  # such as [100kb,500kb]; optional if the file has only one
weight: null  # the file's balancing weights; default: the usual ones, else our own
chroms: null  # [chr1,chr2]; default: all that have data
states: 2
seed: 0
