defaults: [custom, _self_]

genome: ${oc.env:GENOFOLD_DATA,data}/human_chr20/hg19.chr20.fa.gz
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
cell_type: gm12878
validation: ["chr20:44M-50M"]
test: ["chr20:50,000,000-63,025,520"]
tracks:
  CTCF: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.CTCF.narrowPeak.gz
  DNase: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.DNase.narrowPeak.gz
  RAD21: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.RAD21.narrowPeak.gz
  H3K27ac: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K27ac.broadPeak.gz
  H3K27me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K27me3.broadPeak.gz
  H3K36me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K36me3.broadPeak.gz
  H3K4me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K4me3.broadPeak.gz
region_types:
  CTCF: ${data.tracks.CTCF}
  H3K27ac: ${data.tracks.H3K27ac}
  H3K27me3: ${data.tracks.H3K27me3}
