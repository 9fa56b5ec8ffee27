processes: 1  # on this machine; each takes a GPU in turn, or a share of the cores
shard: 0  # do only this part...
shards: 1  # ...of this many
merge: null  # a folder of the shards' outputs, to put together
