# GM12878 chr20 at 25 kb, oriented by GC content.
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
genome: ${oc.env:GENOFOLD_DATA,data}/human_chr20/hg19.chr20.fa.gz
out: outputs/chr20
