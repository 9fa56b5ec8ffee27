# The paper's figures 4D, 5D-E and 6. Run `genofold compartments experiment=genome` first.
fit: outputs/genome
contacts: ${oc.env:GENOFOLD_DATA,data}/bulk/GM12878.hg19.2500kb.cool
