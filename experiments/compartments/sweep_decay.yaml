# The flexible decay against the paper's power law, on GM12878 chr20.
# Each fit is scored on a tenth of the reads that it has not seen.
contacts: ${oc.env:GENOFOLD_DATA,data}/human_chr20/GM12878.chr20.25kb.cool
resolution: 100kb
held_out: 0.1

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      degeco.decay: flexible,power
      seed: 0,1,2
