# One of the three fits that degeco-marks reads. DNase, which is not among the marks, orients them.
contacts: ${oc.env:GENOFOLD_DATA,data}/bulk/GM12878_primary.hg19.chr21.100kb.cool
resolution: 100kb
states: 4
track: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.DNase.narrowPeak.gz
out: outputs/marks/chr21
