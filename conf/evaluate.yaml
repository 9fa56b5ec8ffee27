defaults:
  - common
  - evaluation: paper
  - _self_

command:
  function: evaluate.evaluate
  summary: Score a model on held-out regions, by the paper's protocols.
  outputs: [metrics.json, windows.tsv]

model: ???  # a model folder, or a list of models for different cell types
stages: null  # default: all that the model has
data:  # null means as in the model's training; any other data key can be added with +
  genome: null
  contacts: null
  cell_type: null  # which output a single map is compared with; default: the first
  test: null
