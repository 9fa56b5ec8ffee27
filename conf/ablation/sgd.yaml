# @package _global_
# The paper's optimiser.
optimizer: {name: sgd, rate: 0.002, momentum: 0.98, weight_decay: 0, schedule: paper}
