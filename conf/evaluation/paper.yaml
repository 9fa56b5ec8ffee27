split: test  # or validation, while you are still making choices
stride: 1  # the step between windows, as a multiple of the paper's
trans_windows: 100
