# The paper's figure 3B. Add degeco=paper for its model; the reads drawn are the same.
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
resolutions: [25kb, 100kb, 500kb]
