# Micro-C of H1 embryonic stem cells. docs/training.md says where the files are.
defaults: [custom, _self_]

genome: ${oc.env:GENOFOLD_DATA,data}/resources/Homo_sapiens.GRCh38.dna.primary_assembly.fa
contacts: ${oc.env:GENOFOLD_DATA,data}/resources/4DNFI9GMP2J8.rebinned.mcool
cell_type: h1esc
track_table: ${oc.env:GENOFOLD_DATA,data}/resources/h1esc/h1esc.hg38.bed.sorted.gz
blacklist: ${oc.env:GENOFOLD_DATA,data}/hg38-blacklist.v2.bed.gz
