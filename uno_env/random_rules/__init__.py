"""Rule sets drawn from a seed. `TEST_SEEDS` are set aside for the benchmark."""

from uno_env.random_rules.drawing import TEST_SEEDS

__all__ = ["TEST_SEEDS"]
