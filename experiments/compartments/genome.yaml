# All of GM12878 at 2.5 Mb. DNase peaks, of chr20-22 only, tell A from B.
contacts: ${oc.env:GENOFOLD_DATA,data}/bulk/GM12878.hg19.2500kb.cool
track: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.DNase.narrowPeak.gz
out: outputs/genome
