# A head that predicts chromatin states, trained beside the maps by deGeco's likelihood.
count: 2
resolution: null  # a multiple of the encoder's bin size, which is the default
stage: 1  # whose windows it learns from: 1 or 2
weight: 1.0
alone: false
reference: null  # a fit or a track; the first state's correlation with it is reported
