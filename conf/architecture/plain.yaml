# @package net.architecture
# A plain residual encoder, without the linear path.
block: plain
context: none
