"""Train a player by self-play with plain Stable-Baselines3: python examples/ppo.py [DECISIONS]"""

import sys

from sb3_contrib import MaskablePPO

from uno_env import agents
from uno_env.train import ColorSharingPolicy, SelfPlayCallback, UnoVecEnv

DECISIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000

env = UnoVecEnv("simple", num_envs=512, opponents=["heuristic", "self"], skip_forced=True)
model = MaskablePPO(
    ColorSharingPolicy,
    env,
    n_steps=32,
    batch_size=1024,
    n_epochs=1,
    gamma=1.0,  # a late win is worth as much as an early one
    gae_lambda=0.8,
    learning_rate=lambda remaining: 2e-3 * remaining,
    ent_coef=0.01,
    seed=0,
    verbose=1,
)

print("Before:", agents.evaluate(model, "random", rules="simple", games=10_000, seed=1))
model.learn(DECISIONS, callback=SelfPlayCallback(), log_interval=10)
model.policy.save_weights("ppo.safetensors")  # for `uno eval`, `uno play` and `agents.load`
print("After:", agents.evaluate(model, "random", rules="simple", games=10_000, seed=1))
