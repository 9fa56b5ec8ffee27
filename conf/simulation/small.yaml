chromosomes: 28
bin_size: 100  # every planted distance scales with it
bins: [220, 380]  # the range of the chromosomes' lengths
cis_reads_per_bin: 40000
trans_reads_per_bin: 300
seed: 0
