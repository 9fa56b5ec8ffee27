"""The Orca network in plain PyTorch, and predictions from it."""
