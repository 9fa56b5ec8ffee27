defaults:
  - common
  - _self_
  - experiment: null

command:
  function: compartment_analyses.generate
  summary: Write a fit's map as a cooler, also after editing the fit.
  outputs: [contacts.cool, edited_fit.npz]

fit: ???  # the folder that `compartments` wrote
reads: null  # how many to draw; default: write each pair's probability
region: []  # chr20:10M-12M, or a list, to put into one state
state: null  # that state's name, or probabilities such as [0.2,0.8]
cis_weights: null  # other affinities, such as [[1,0],[0,3]]; they are scaled to sum to 1
trans_weights: null
seed: 0
