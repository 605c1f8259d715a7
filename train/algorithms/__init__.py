"""The learning algorithms. Start with `base.py`, which is all that they know of the trainer."""
