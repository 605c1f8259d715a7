"""Training data from agents' games: generating it, and storing it in shards."""
