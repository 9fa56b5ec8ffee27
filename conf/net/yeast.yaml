# Maps of 50 bins: 100 kb, 100-400 kb and 0.4-1.6 Mb.
defaults: [paper, _self_]

geometry:
  pools: [10, 5, 5, 4, 2]
  channels: [16, 32, 32, 32, 32, 32]
  kernel_size: 5
  map_size: 50
  levels: [3, 3]
  resolutions: [2kb, 2kb, 8kb]
  decoder_channels: 32
  unit_channels: 16
  head_channels: 8
  local_dilations: [1, 2, 4, 8]
  cascade_dilations: [1, 2, 4]
