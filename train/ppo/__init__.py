"""The algorithm: playing games into a rollout, and the PPO update that learns from it."""
