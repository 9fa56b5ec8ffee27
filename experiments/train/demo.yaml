# All three stages on the simulated genome, with an output for each of its three conditions.
defaults:
  - override /data: simulated
  - override /simulation: small
  - override /net: miniature
  - override /optimizer: adamw
  - _self_

simulation: {chromosomes: 56, worn_tss: 0.5}
data:
  tracks:
    tss: ${out}/peaks.tss.bed
    cell_motif: ${out}/peaks.cell_motif.bed
  stranded_tracks:
    loop_anchor: ${out}/peaks.loop_anchor.bed
  region_types:
    loop_anchor: ${out}/peaks.loop_anchor.bed
    tss: ${out}/peaks.tss.bed
optimizer: {rate: 0.012}
stage1: {steps: 2000, batch_size: 8, jitter: 20, average_last: 0, validate_every: 500, validation_windows: 32, track_weight: 10, rate_factor: 0.45}
stage2: {steps: 800, rate_factor: 1, jitter: 20, validate_every: 400, validation_windows: 16}
stage3: {steps: 200, rate_factor: 1, jitter: 20, validate_every: 100, validation_windows: 8}
evaluation: {trans_windows: 16}
