# Maps of 250 bins: 1 Mb at stage 1, 1-32 Mb at stage 2, 32-256 Mb at stage 3.
geometry:
  pools: [4, 4, 5, 5, 5, 2]  # their product is the finest bin size
  channels: [64, 96, 128, 128, 128, 128, 128]
  kernel_size: 9
  map_size: 250
  levels: [6, 4]  # of stages 2 and 3
  resolutions: [1kb, 4kb, 32kb]  # at which each stage reads the map
  decoder_channels: 64
  unit_channels: 32
  head_channels: 5
  local_dilations: [1, 2, 4, 8, 16, 32, 64, 2, 4, 8, 16, 32, 64, 2, 4, 8, 16, 32, 64]
  cascade_dilations:
    [1, 2, 4, 8, 16, 32, 64, 1, 2, 4, 8, 16, 32, 64, 1, 2, 4, 8, 16, 32, 64, 1, 2, 4, 8, 16, 32, 64]
architecture:
  top_down: true
  parent_map: true
  distance_input: true
  parent_upsampling: bilinear  # or nearest
  add_local_decoder: true
  dropout: 0.1
