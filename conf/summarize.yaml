defaults:
  - common
  - _self_

command:
  function: summarize.summarize
  summary: Turn a sweep's folder into one table and figure, with the spread over seeds.
  outputs: [summary.tsv, runs.tsv, summary.png]

sweep: ???  # any folder that holds jobs, however deep
metrics: null  # keys of metrics.json, such as [test/spearman/*,train_seconds]; default: the main ones
