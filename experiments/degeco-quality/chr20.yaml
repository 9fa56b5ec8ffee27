# The paper's figure 2A. Run `genofold compartments experiment=chr20` first.
fit: outputs/chr20
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
labels: ${oc.env:GENOFOLD_DATA,data}/hg19_tracks/GM12878.subcompartments.bed
