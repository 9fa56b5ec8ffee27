"""Genomes and contact maps with planted, known causes."""
