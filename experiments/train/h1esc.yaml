# The paper's H1-ESC model. Its network, optimiser and schedule are the defaults.
defaults:
  - override /data: h1esc
