# The paper's figure 5B, on one chromosome.
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
resolution: 50kb
