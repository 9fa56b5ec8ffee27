defaults:
  - common
  - _self_

command:
  function: predict_states.predict_states
  summary: Predict chromatin states from sequence alone.
  outputs: [states.tsv, tracks]

model: ???  # a model folder, trained with head=alone or head=auxiliary
genome: ???  # FASTA
region: null  # chr9:110.4M-111.4M or a chromosome; default: the whole genome
cell_type: null  # default: the model's first
