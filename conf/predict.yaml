defaults:
  - common
  - _self_

command:
  function: predict.predict
  summary: Predict how a region folds, as a series of maps that zoom in.
  outputs: [maps.npz, maps.png, log_fold.mcool, frequency.mcool]

model: ???  # a model folder
genome: ???  # FASTA: plain, gzip or bgzip
region: null  # chr9:110.4M-111.4M or a record's name; optional if there is one record
zoom: null  # the position to zoom into; default: the region's middle
stage: null  # 1, 2 or 3; default: the first whose window holds the region
cell_type: null  # default: the model's first
tile: false  # cover the whole region at every level; a region longer than the window always is
contacts: null  # an observed map to draw beside the prediction
genes: null  # BED or GTF to draw
tracks: []  # BED or bigWig files to draw
fit: null  # a folder that `compartments` wrote: also gives the predicted map's states
