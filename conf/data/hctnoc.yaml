# In situ Hi-C of HCT116 cells, 6 hours after auxin began to deplete cohesin.
defaults: [h1esc, _self_]

contacts: ${oc.env:GENOFOLD_DATA,data}/resources/4DNFILP99QJS.HCT_auxin6h.rebinned.mcool
cell_type: hctnoc
track_table: null
