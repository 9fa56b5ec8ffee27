# What every command shares.
defaults:
  - _self_
  - launcher: here
  - override hydra/job_logging: none

out: outputs/${hydra:job.config_name}/${now:%Y-%m-%d_%H-%M-%S}
overwrite: false
device: auto
precision: auto
objective: null  # a key of metrics.json, for a sweeper to optimise

hydra:
  output_subdir: null
  run:
    dir: ${out}
  sweep:
    dir: ${out}
    subdir: ${hydra.job.num}
