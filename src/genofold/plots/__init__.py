"""Figures and reports. They draw results and compute none."""
