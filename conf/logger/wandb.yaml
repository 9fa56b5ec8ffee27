wandb: true
offline: true  # false sends the run to your account as it goes
project: genofold
entity: null
group: null  # default: the sweep
name: null  # default: what the job was given
