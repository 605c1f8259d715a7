"""Trained networks as players, and the files that hold their weights."""
