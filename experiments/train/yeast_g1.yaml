# All three stages on a shallow real yeast map in G1, which has trans contacts. A short run.
defaults:
  - override /data: yeast_g1
  - override /net: yeast
  - override /optimizer: adamw
  - _self_

stage1: {steps: 200, batch_size: 4, jitter: 500, average_last: 0, validate_every: 100, validation_windows: 12}
stage2: {steps: 100, rate_factor: 1, jitter: 500, cached_offsets: 2, validate_every: 100, validation_windows: 8}
stage3: {steps: 100, rate_factor: 1, jitter: 500, cached_offsets: 2, validate_every: 100, validation_windows: 8}
