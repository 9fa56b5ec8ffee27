defaults:
  - common
  - _self_
  - experiment: null

command:
  function: compartment_analyses.histone_marks
  summary: Show histone marks by state, and predict states from them.
  outputs: [marks.tsv, marks.png, confusion.tsv, confusion.png, metrics.json]

fits: ???  # a folder that `compartments` wrote, or a list of them for different chromosomes
marks: ???  # a list of bigWig, bedGraph or peak files, or {NAME: FILE, ...}
test: null  # the chromosomes to test on; default: the even ones
threshold: 0.6  # only bins with a state above this probability are used
seed: 0
