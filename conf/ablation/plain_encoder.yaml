# @package _global_
# As architecture=plain.
net:
  architecture: {block: plain}
