defaults: [yeast_metaphase, _self_]

contacts: ${oc.env:GENOFOLD_DATA,data}/yeast/G1.2kb.cool
cell_type: g1
