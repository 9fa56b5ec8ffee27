# The model and schedule of Kariti, Feld and Kaplan. Their 20 starts were all random.
defaults:
  - default

values: balanced
decay: power
min_distance: 0
prior: 0.0
spectral_starts: 4
random_starts: 16
keep: 5
coarse: [500kb, 100kb]
