"""Coordinates, sequences and annotations."""
