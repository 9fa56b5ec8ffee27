defaults:
  - common
  - _self_

command:
  function: dashboard.dashboard
  summary: Build the wandb workspace for genofold's runs.
  outputs: [dashboard.json]

project: genofold
entity: null  # your wandb user or team, to save it there; without one, nobody is contacted
