wandb: true
offline: true  # false sends the run to your account as it goes
project: genofold
group: null
