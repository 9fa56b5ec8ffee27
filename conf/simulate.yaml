defaults:
  - common
  - simulation: small
  - _self_

command:
  function: simulate.simulate
  summary: Simulate a small genome and its contact maps, with planted causes.
  outputs: [genome.fa, contacts.mcool, planted.bed]

# `--cfg job` lists the keys under simulation.
