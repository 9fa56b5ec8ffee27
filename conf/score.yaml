defaults:
  - common
  - split: whole
  - _self_
  - experiment: null

command:
  function: score.score
  summary: Rank variants by their predicted effect on folding.
  outputs: [scores.tsv, journal, report.html]

model: ???  # a model folder
genome: ???  # FASTA
variants: ???  # .vcf, .vcf.gz, .bedpe, a table, or one variant such as del:chr2:220.3M-222M
stage: null  # default: 2, if the model has it
cell_type: null  # default: the model's first
sample: null  # score only what this VCF sample carries; default: what any carries
filtered: false  # also score records that fail a FILTER
phased: false  # apply the sample's other variants on the same haplotype too
genes: null  # BED or GTF of genes or regions: names those whose contacts change most
fit: null  # a folder that `compartments` wrote: reports the regions and genes that switch state
shifts: [0]  # average over windows moved by these many bases, such as [0,-1000,1000]
controls: 0  # random variants of the same kind and size, for a percentile
top: 5  # how many events get figures
viewpoint: null  # chr:position for the virtual 4C; default: the most changed gene
measured: null  # a table of id and insulation, to compare with the predicted changes
export: null  # windows or chromosomes: write the alleles as FASTA
seed: 0
# split.processes, split.shard, split.shards and split.merge share out the work: see docs/variants.md.
