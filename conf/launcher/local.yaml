# @package _global_
# All jobs at once on this machine, through submitit: a rehearsal for launcher=slurm.
defaults:
  - override /hydra/launcher: submitit_local

hydra:
  mode: MULTIRUN
  launcher:
    timeout_min: 10080
    gpus_per_node: ${oc.select:trainer.devices,1}
