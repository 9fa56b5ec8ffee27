# @package net.architecture
# Attention between the bins of each map, before they are paired.
block: orca
context: attention
