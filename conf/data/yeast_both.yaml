defaults: [yeast_metaphase, _self_]

contacts:
  metaphase: ${oc.env:GENOFOLD_DATA,data}/yeast/metaphase_WT.2kb.cis10.cool
  dwapl: ${oc.env:GENOFOLD_DATA,data}/yeast/metaphase_dWapl.2kb.cis10.cool
