# The files that a run with a `simulation` writes into its own folder.
defaults: [custom, _self_]

genome: ${out}/genome.fa
contacts:
  type_a: ${out}/contacts.mcool
  type_b: ${out}/contacts.type_b.mcool
  no_cohesin: ${out}/contacts.no_cohesin.mcool
validation: [chr1]
test: [chr2, chr3, chr4, chr5]
