defaults:
  - common
  - degeco: default
  - logger: csv
  - _self_
  - experiment: null

command:
  function: compartments.compartments
  summary: Explain a contact map as chromatin states and their affinities.
  outputs: [fit.npz, states.tsv, states.bed, tracks, metrics.json, map.png, states.png, affinities.png, saddles.png]

contacts: null  # .cool, .mcool, .hic or FILE::GROUP
samples: null  # or a table with the columns sample, condition and contacts, to compare conditions
fdr: 0.05  # of the differences between conditions
resolution: null  # such as 50kb; optional if the file has only one
weight: null  # the file's balancing weights; default: the usual ones, else our own
chroms: null  # [chr1,chr2]; default: all that have data
states: 2
genome: null  # a FASTA: GC content then tells A from B
track: null  # or a bigWig, bedGraph or peak file that is high in A
blacklist: null  # BED: bins to leave out
regions: null  # BED, such as chromosome arms: fit only these, and no pair between two on one chromosome
start: []  # earlier fits to start from; with degeco.fixed=[...], the one whose parts are kept
depth: 1.0  # fit only this share of the reads
held_out: 0.0  # keep this share of the reads from the fit, and score it on them
seed: 0
# `--cfg job` shows the model's own keys, such as degeco.pairs=cis; docs/compartments.md explains them.
