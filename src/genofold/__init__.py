"""Genome folding from sequence (Orca), and chromatin states from contact maps (deGeco)."""
