"""For stock Stable-Baselines3: its VecEnv, self-play, and its models as agents."""
