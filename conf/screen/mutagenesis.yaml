kind: mutagenesis
design:
  site_size: 10
  rounds: 3  # a site's score is its least impact over these
  spacing_bins: 10  # a multiplexed sequence has one disruption in each stretch of this many bins
method: multiplexed  # single, or both to measure their agreement
min_score: 0.01  # sites above this go into the motif analysis
top_share: 0.005  # of all sites: those tested against annotations, and piled up
motifs: null  # a JASPAR or MEME file
match: 12  # the log-odds, in bits, that count as a match for the fold enrichment
pile_up_match: 10
ctcf:  # sites near CTCF are left out of the motif analysis
  motif: CTCF  # a name in the motif file, or null
  within: 200
  log_odds: 6
  signal: null  # a bigWig of ChIP-seq fold change over control
  fold: 4
compare: {}  # {name: scores.tsv, ...} of other cell types' models, on the same region
