kind: compartment
size: null  # of the sources that tile the region; default: 3.2 bins, the paper's 12.8 kb
targets: 9  # sources whose places are swapped into
random_targets: false  # default: evenly spaced
fit: null  # an oriented fit: the activity is then the change in the probability of A, with its sign
tss: null  # BED or GFF of TSSs: orients the activity, which GC content does otherwise
top_share: 0.02
follow_up: 5  # how many of the strongest A- and B-forming sources are tried again, treated; or 0
sizes: null  # the series of insert sizes; default: 0.05 to 12.8 bins
segments: [2, 4, 8, 16, 32, 64, 128, 256]  # the segment lengths for permutation
scramble: null  # the length scrambled in place; default: 4% of the window, the paper's 1.28 Mb
