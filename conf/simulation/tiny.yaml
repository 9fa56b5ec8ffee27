defaults: [small, _self_]

chromosomes: 6
bins: [70, 110]
trans_reads_per_bin: 100
