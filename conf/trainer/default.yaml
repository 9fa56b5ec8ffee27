devices: 1  # more than one trains with DDP
workers: null  # loader processes for each device; default: 8 beside a GPU, none on the CPU
