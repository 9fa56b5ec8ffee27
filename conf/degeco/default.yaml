values: raw  # counts with a bias for each bin, or balanced
biases: weights  # or coverage, for maps too sparse to balance
decay: flexible  # piecewise linear in log distance, or power
cis_shape: symmetric  # diagonal or identity
trans_shape: symmetric  # diagonal, identity or tied
pairs: auto  # cis, trans or both
min_distance: null  # such as 100kb; default: two bins
prior: 1.0  # pseudo-reads for each bin and state
fixed: []  # any of states, cis_weights, trans_weights, decay, beta
spectral_starts: 3
random_starts: 5
keep: 3  # starts that go on to each finer level
coarse: null  # resolutions to fit first, such as [500kb,100kb]; default: from the chromosomes' lengths
tolerance: 1.0e-6  # log-likelihood per read
max_rounds: 50  # of up to 40 L-BFGS iterations, for each start and level
