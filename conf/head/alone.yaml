# The head without any map as a target. With stage=2 and init=, on a given model's frozen encoder.
defaults: [auxiliary, _self_]

alone: true
