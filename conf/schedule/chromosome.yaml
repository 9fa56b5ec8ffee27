defaults: [multiscale, _self_]

steps: 20000
jitter: 4000
validate_every: 500
