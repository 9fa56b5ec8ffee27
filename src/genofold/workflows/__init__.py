"""Whole jobs, from files to files: one typed function for each command."""
