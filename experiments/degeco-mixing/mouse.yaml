# The paper's figure 7D. Five cells show the format and settle nothing.
# Run `genofold compartments experiment=mouse` first.
fit: outputs/mouse
contacts: ${oc.env:GENOFOLD_DATA,data}/bulk/mouse_ESC.mm9.1Mb.cool
cells: ${oc.env:GENOFOLD_DATA,data}/single_cell/mouse5.mm9.100kb.scool
chrom: chr2
