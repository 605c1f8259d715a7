"""`uno sweep`: a grid of training runs, and their summary."""
