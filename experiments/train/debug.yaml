# A few steps of every stage on a tiny simulated genome. It checks a set-up and learns nothing.
defaults:
  - override /data: simulated
  - override /simulation: tiny
  - override /net: miniature
  - override /optimizer: adamw
  - _self_

data: {test: [chr2, chr3]}
net:
  geometry: {channels: [4, 8, 8, 8], map_size: 16, levels: [3, 2], decoder_channels: 8, unit_channels: 4}
stage1: {steps: 6, batch_size: 4, jitter: 20, validate_every: 3, validation_windows: 4}
stage2: {steps: 4, jitter: 20, validate_every: 2, validation_windows: 4}
stage3: {steps: 4, jitter: 20, validate_every: 2, validation_windows: 4}
evaluation: {stride: 2, trans_windows: 4}
