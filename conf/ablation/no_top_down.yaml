# @package _global_
# Fine features do not see the coarser ones.
net:
  architecture: {top_down: false}
