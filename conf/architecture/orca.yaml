# @package net.architecture
# The paper's network.
block: orca
context: none
