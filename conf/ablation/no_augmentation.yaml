# @package _global_
# One strand, and no jitter.
stage1: {flip_strands: false, jitter: 0}
stage2: {flip_strands: false, jitter: 0}
stage3: {flip_strands: false, jitter: 0}
