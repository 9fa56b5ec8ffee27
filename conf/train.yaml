defaults:
  - common
  - data: custom
  - net: paper
  - architecture: orca
  - schedule@stage1: local
  - schedule@stage2: multiscale
  - schedule@stage3: chromosome
  - optimizer: sgd
  - trainer: default
  - logger: csv
  - evaluation: paper
  - simulation: null
  - head: null
  - _self_
  - experiment: null
  - ablation: null

command:
  function: train.train
  summary: Train a model on a genome and its contact maps, then evaluate it.
  outputs: [model, metrics.json, checkpoints]

stages: null  # such as [1,2]; default: all three, or those of init
init: null  # a model to start from; it brings its own network
seed: 0
# `--cfg job` lists the keys of each group, such as data.genome and data.contacts.
