chromosomes: 28
bin_size: 100  # every planted distance scales with it
bins: [220, 380]  # the range of the chromosomes' lengths
cis_reads_per_bin: 40000
trans_reads_per_bin: 300
loop_strength: 2  # of the loops and stripes at anchors
worn_tss: 0  # the share of the TSS-like elements that have lost 12 bases, and act all the same
seed: 0
