defaults:
  - common
  - _self_
  - experiment: null

command:
  function: compartment_analyses.quality
  summary: Correlate a fit with its map, and with another tool's calls.
  outputs: [quality.tsv, quality.png, labels.tsv, metrics.json]

fit: ???  # the folder that `compartments` wrote
contacts: ???  # .cool, .mcool, .hic or FILE::GROUP
samples: 20  # maps drawn from the model, for the ceiling
track: null  # bigWig or bedGraph to correlate with each state, such as an eigenvector
labels: null  # BED of named regions to compare with, such as subcompartments
seed: 0
