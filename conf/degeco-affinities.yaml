defaults:
  - common
  - degeco: default
  - _self_
  - experiment: null

command:
  function: compartment_analyses.affinities
  summary: Compare a fit's affinities in cis, in trans and by chromosome.
  outputs: [affinities.tsv, affinities.png, by_chromosome.png, chromosome_map.tsv, chromosome_map.png, distributions.tsv, distributions.png, metrics.json]

fit: ???  # the folder that `compartments` wrote
contacts: ???  # .cool, .mcool, .hic or FILE::GROUP
# Each chromosome is refitted alone, with the model that degeco= names: give that of the fit.
# degeco.fixed=[states] keeps the joint fit's states, and refits only the affinities and the decay.
