# For the simulated genome. Maps of 32 bins: 3.2 kb, 3.2-12.8 kb and 12.8-51.2 kb.
defaults: [paper, _self_]

geometry:
  pools: [10, 5, 2]
  channels: [16, 16, 32, 32]
  kernel_size: 5
  map_size: 32
  levels: [3, 3]
  resolutions: [100, 100, 400]
  decoder_channels: 16
  unit_channels: 16
  head_channels: 16
  local_dilations: [1, 2, 4]
  cascade_dilations: [1, 2]
architecture:
  dropout: 0
