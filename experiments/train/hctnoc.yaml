# The paper's cohesin-depleted HCT116 model.
defaults:
  - override /data: hctnoc
  - _self_

stages: [1, 2]
net:
  architecture: {top_down: false, parent_upsampling: nearest, add_local_decoder: false}
