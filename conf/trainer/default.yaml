devices: 1  # on each node; more than one trains with DDP
nodes: 1
accumulate: 1  # a batch goes through in this many parts, to save memory
log_every: 50
compile: false  # torch.compile each block; it needs a compiler, and pays in long runs
workers: null  # loader processes for each device; default: 8 beside a GPU, none on the CPU
