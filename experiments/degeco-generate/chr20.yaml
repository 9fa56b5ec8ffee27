# Reads from chr20 with 3 Mb of B turned into A. Run `genofold compartments experiment=chr20` first.
fit: outputs/chr20
reads: 10000000
region: chr20:11M-14M
state: A
