# Every ablation with three seeds, on one condition of the simulated genome. Stage 1 and stage 2
# both predict the finest level, so each run also compares those two.
defaults:
  - override /simulation: small
  - override /net: miniature
  - override /optimizer: adamw
  - _self_

simulation: {chromosomes: 16, loop_strength: 1}
data:
  genome: ${out}/genome.fa
  contacts: ${out}/contacts.mcool
  cell_type: type_a
  validation: [chr1]
  test: [chr2, chr3, chr4]
  tracks:
    tss: ${out}/peaks.tss.bed
  stranded_tracks:
    loop_anchor: ${out}/peaks.loop_anchor.bed
net:
  geometry: {channels: [12, 16, 24, 24]}
stages: [1, 2]
optimizer: {rate: 0.012}
stage1: {steps: 400, batch_size: 8, jitter: 20, validate_every: 400, validation_windows: 16, track_weight: 2}
stage2: {steps: 120, rate_factor: 1, jitter: 20, validate_every: 120, validation_windows: 8}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      ablation: none,no_auxiliary,no_top_down,no_parent,no_distance,no_augmentation,no_averaging,on_the_fly,sgd,plain_encoder,attention
      seed: 0,1,2
