# Stages 1 and 2 on one real human chromosome, split by region. It has no trans contacts.
defaults:
  - override /data: gm12878_chr20
  - override /net: human_25kb
  - override /optimizer: adamw
  - _self_

stages: [1, 2]
stage1: {steps: 300, batch_size: 2, jitter: 6000, average_last: 0, validate_every: 100, validation_windows: 8}
stage2: {steps: 150, jitter: 6000, validate_every: 50, validation_windows: 8}
