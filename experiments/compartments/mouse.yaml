# Mouse embryonic stem cells at 1 Mb: the bulk map for degeco-mixing.
contacts: ${oc.env:GENOFOLD_DATA,data}/bulk/mouse_ESC.mm9.1Mb.cool
out: outputs/mouse
