# @package _global_
# A level does not see the map of the level above.
net:
  architecture: {parent_map: false}
