"""Variants of every kind as haplotypes, and the formats that they come in."""
