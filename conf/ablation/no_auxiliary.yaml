# @package _global_
# Stage 1 learns from the maps alone.
stage1: {track_weight: 0}
