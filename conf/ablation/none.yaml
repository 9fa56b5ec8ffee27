# @package _global_
# The run that the others are compared with.
