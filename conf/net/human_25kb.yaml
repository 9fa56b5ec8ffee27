# Maps of 40 bins: 1 Mb, 1-4 Mb and 4-16 Mb.
defaults: [yeast, _self_]

geometry:
  pools: [10, 10, 10, 5, 5]
  channels: [8, 24, 32, 32, 32, 32]
  map_size: 40
  resolutions: [25kb, 25kb, 100kb]
