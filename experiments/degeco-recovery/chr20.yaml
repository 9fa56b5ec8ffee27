# The paper's figure 3C. chr20 is 2% of the genome, so these are cells of 100,000 to a million reads.
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
resolutions: [100kb, 250kb, 500kb]
reads: [2000, 5000, 15000, 20000]
