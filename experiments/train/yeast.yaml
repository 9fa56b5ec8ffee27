# Stage 1 on a real yeast map in metaphase, where cohesin makes loops of 10-50 kb.
defaults:
  - override /data: yeast_metaphase
  - override /net: yeast
  - override /architecture: plain  # it learns more than the paper's encoder in so few steps
  - override /optimizer: adamw
  - _self_

data:
  tracks:
    centromere: ${oc.env:GENOFOLD_DATA,data}/yeast/centromeres.bed
stages: [1]
stage1:
  {steps: 2000, batch_size: 4, jitter: 500, average_last: 0, validate_every: 500, validation_windows: 64}
