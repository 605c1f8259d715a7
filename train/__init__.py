"""Training of players with MaskablePPO. Needs the `train` extra."""
