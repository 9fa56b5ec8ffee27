# States from sequence on one real chromosome, in windows of 4 Mb. The reference is a fit of the
# whole map: run `genofold compartments experiment=chr20 resolution=100kb out=outputs/chr20_100kb`.
defaults:
  - override /data: gm12878_chr20
  - override /net: human_25kb
  - override /optimizer: adamw
  - override /head: alone
  - _self_

head: {resolution: 100kb, reference: outputs/chr20_100kb}
net:
  geometry: {map_size: 160, pools: [25, 10, 10, 5, 2], channels: [8, 16, 16, 16, 16, 16], kernel_size: 3}
stage1: {steps: 80, batch_size: 1, jitter: 6000, average_last: 0, validate_every: 40, validation_windows: 2, track_weight: 0.3}
