# @package _global_
# A SLURM job for each job of the sweep. Set others as hydra.launcher.partition=NAME.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  mode: MULTIRUN
  launcher:
    nodes: ${oc.select:trainer.nodes,1}
    gpus_per_node: ${oc.select:trainer.devices,1}
    tasks_per_node: 1  # Lightning starts the node's other ranks
    cpus_per_task: 16
    mem_gb: 64
    timeout_min: 1440
    signal_delay_s: 300  # to finish the step and save, before the time limit
    max_num_timeout: 30  # how often a job that runs out of time goes back into the queue
