defaults:
  - common
  - split: whole
  - screen: mutagenesis
  - _self_

command:
  function: screen.screen
  summary: Find the sequences that a model's folding depends on, by a virtual screen.
  outputs: [scores.tsv, journal]

model: ???  # a model folder
genome: ???  # FASTA
region: ???  # chr9:110.4M-111.4M, or a chromosome
stage: null  # default: 1 for mutagenesis, and 2 for the compartment screen
cell_type: null  # default: the model's first
contacts: null  # an observed map: for pile-ups, or to leave out sources in its masked bins
annotations: []  # BED files in which to test the top sites for enrichment
seed: 0
# split.processes, split.shard, split.shards and split.merge share out the work: see docs/variants.md.
# `screen=NAME --cfg job` lists the keys of each screen.
