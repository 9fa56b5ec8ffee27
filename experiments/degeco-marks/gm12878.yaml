# The paper's figures 6C and 6F, from peaks. Run `genofold compartments` first with each of
# experiment=marks_chr20, marks_chr21 and marks_chr22.
fits: [outputs/marks/chr20, outputs/marks/chr21, outputs/marks/chr22]
marks:
  H3K27ac: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K27ac.broadPeak.gz
  H3K27me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K27me3.broadPeak.gz
  H3K36me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K36me3.broadPeak.gz
  H3K4me1: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K4me1.broadPeak.gz
  H3K4me2: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K4me2.broadPeak.gz
  H3K4me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K4me3.broadPeak.gz
  H3K79me2: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K79me2.broadPeak.gz
  H3K9ac: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K9ac.broadPeak.gz
  H3K9me3: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H3K9me3.broadPeak.gz
  H4K20me1: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.H4K20me1.broadPeak.gz
