defaults:
  - train
  - _self_
  - override experiment: demo

command:
  function: demo.demo
  summary: Simulate a genome, train all three stages on it, predict, and write a report.
  outputs: [model, checkpoints, metrics.json, report.html, genome.fa]
  experiments: train

# It takes the keys of `genofold train`, starting from experiment=demo.
