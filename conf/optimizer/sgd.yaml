name: sgd
rate: 0.002
momentum: 0.98
weight_decay: 0
schedule: paper  # constant, but stage 1 lowers it when validation r stalls
