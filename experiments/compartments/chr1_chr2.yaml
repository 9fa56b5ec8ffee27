# GM12878 chr1 and chr2 at 500 kb, the pair of the paper's saddle plots.
contacts: ${oc.env:GENOFOLD_DATA,data}/bulk/GM12878.hg38.chr1_chr2.500kb.cool
out: outputs/chr1_chr2
