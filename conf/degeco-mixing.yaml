defaults:
  - common
  - _self_
  - experiment: null

command:
  function: compartment_analyses.state_mixing
  summary: Test whether states mix within single cells or between them.
  outputs: [cells.tsv, simulated.tsv, mixing.png, metrics.json]

fit: ???  # the folder that `compartments` wrote
contacts: ???  # the bulk map
cells: ???  # .scool, at the fit's resolution or one that divides it
chrom: ???
pair: null  # the two states, such as [A1,B2]; default: the first and the last
purity: 0.7  # a pure bin has this share of the pair's probability in one state; a mixed one, 0.4-0.6
groups: null  # or a BED file whose names are first, second and mixed
min_distance: 2Mb  # closer contacts are dropped
min_reads: 5  # that a cell needs in the mixed bins
simulations: 1000  # simulated cells for each scenario, at least
seed: 0
