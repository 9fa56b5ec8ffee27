# A model for each of two yeast conditions, and one model for both. Short runs of a small network.
defaults:
  - override /net: yeast
  - override /optimizer: adamw
  - _self_

stages: [1]
stage1: {steps: 1000, batch_size: 4, jitter: 500, average_last: 0, validate_every: 500, validation_windows: 32}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: yeast_metaphase,yeast_dwapl,yeast_both
