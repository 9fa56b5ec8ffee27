defaults: [custom, _self_]

genome: ${oc.env:GENOFOLD_DATA,data}/yeast/sacCer3.fa.gz
contacts: ${oc.env:GENOFOLD_DATA,data}/yeast/metaphase_WT.2kb.cis10.cool
cell_type: metaphase
validation: [chrVIII]
test: [chrIX, chrXI]
tracks:
  cohesin: ${oc.env:GENOFOLD_DATA,data}/yeast/cohesin_peaks.bed
# Cohesin gathers between genes that converge, so the encoder is taught which way genes run.
stranded_tracks:
  gene: ${oc.env:GENOFOLD_DATA,data}/yeast/genes.bed
region_types:
  cohesin: ${data.tracks.cohesin}
