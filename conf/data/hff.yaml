# Micro-C of human foreskin fibroblasts.
defaults: [h1esc, _self_]

contacts: ${oc.env:GENOFOLD_DATA,data}/resources/4DNFI643OYP9.rebinned.mcool
cell_type: hff
track_table: ${oc.env:GENOFOLD_DATA,data}/resources/hff/hff.hg38.bed.sorted.gz
