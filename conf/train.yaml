defaults:
  - common
  - data: custom
  - net: paper
  - schedule@stage1: local
  - schedule@stage2: multiscale
  - schedule@stage3: chromosome
  - optimizer: sgd
  - trainer: default
  - logger: csv
  - evaluation: paper
  - simulation: null
  - _self_
  - experiment: null

command:
  function: train.train
  summary: Train a model on a genome and its contact maps, then evaluate it.
  outputs: [model, metrics.json, checkpoints]

stages: [1, 2, 3]
init: null  # a model to start from; it brings its own network
seed: 0
# `--cfg job` lists the keys of each group, such as data.genome and data.contacts.
