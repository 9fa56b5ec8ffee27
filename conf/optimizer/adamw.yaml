name: adamw
rate: 0.003
momentum: 0.9
weight_decay: 0.1
schedule: cosine  # a short warm-up, then down to zero
