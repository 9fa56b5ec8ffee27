"""What changing the sequence does to its folding: variants and virtual screens."""
