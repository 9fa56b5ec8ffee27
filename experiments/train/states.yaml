# States from sequence on the simulated genome, from the raw reads of its cohesin-depleted map.
defaults:
  - override /simulation: small
  - override /net: miniature
  - override /optimizer: adamw
  - override /head: alone
  - _self_

data:
  genome: ${out}/genome.fa
  contacts: ${out}/contacts.no_cohesin.mcool
  cell_type: no_cohesin
  validation: [chr1]
  test: [chr2, chr3, chr4, chr5]
head:
  reference: ${out}/compartment_a.bedGraph
net:
  geometry: {map_size: 96}
optimizer: {rate: 0.012}
stage1: {steps: 400, batch_size: 4, jitter: 20, average_last: 0, validate_every: 200, validation_windows: 16}
