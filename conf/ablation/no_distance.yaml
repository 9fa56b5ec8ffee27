# @package _global_
# The decoders do not see the expected map.
net:
  architecture: {distance_input: false}
