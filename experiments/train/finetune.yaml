# Any model, an imported one too, tuned to a new map with a low rate and a short schedule:
#   genofold train experiment=finetune init=MODEL data.genome=FASTA data.contacts=MAP
defaults:
  - override /optimizer: adamw
  - _self_

init: ???
optimizer: {rate: 0.0002, weight_decay: 0}
stage1: {steps: 10000, average_last: 0, validate_every: 500}
stage2: {steps: 4000, rate_factor: 1, validate_every: 500}
stage3: {steps: 1000, rate_factor: 1, validate_every: 250}
