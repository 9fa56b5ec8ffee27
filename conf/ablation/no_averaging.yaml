# @package _global_
# The last weights, not their average.
stage1: {average_last: 0}
stage2: {average_last: 0}
stage3: {average_last: 0}
