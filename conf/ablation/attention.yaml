# @package _global_
# As architecture=attention.
net:
  architecture: {context: attention}
