# @package _global_
# The frozen encoder runs at every step, without a cache.
stage2: {encoder: frozen}
stage3: {encoder: frozen}
