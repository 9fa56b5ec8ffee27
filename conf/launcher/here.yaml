# @package _global_
# The jobs of a sweep run on this machine, one after the other.
