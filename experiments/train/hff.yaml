# The paper's HFF model. Its network, optimiser and schedule are the defaults.
defaults:
  - override /data: hff
