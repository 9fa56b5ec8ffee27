# Metaphase without Wpl1, where loops grow longer.
defaults: [yeast_metaphase, _self_]

contacts: ${oc.env:GENOFOLD_DATA,data}/yeast/metaphase_dWapl.2kb.cis10.cool
cell_type: dwapl
