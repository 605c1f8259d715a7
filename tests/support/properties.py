"""What the property tests share: seeded settings, and values that a careless caller might pass."""

import os
import random

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from random_play import random_rules


def examples(count):
    """The same examples on every run, with no clock: the first may have to compile the engine.

    With UNO_FUZZ=50, as `make fuzz` sets it, there are fifty times as many, and new ones each time.
    """
    factor = int(os.environ.get("UNO_FUZZ", 0))
    return settings(
        max_examples=count * (factor or 1),
        derandomize=not factor,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def rule_sets():
    """Any valid rules. Hypothesis makes each choice, so it can shrink a failure to few options."""
    return st.builds(
        random_rules, st.randoms(use_true_random=False), max_steps=st.sampled_from([150, 1, 2, 40])
    )


def rule_sets_of_any_deck():
    """Half are as above. The others come from a seed, as drawing them takes many tries."""
    seeded = st.integers(0, 2**32).map(random.Random)
    return rule_sets() | st.builds(
        random_rules, seeded, max_steps=st.just(60), any_deck=st.just(True)
    )


def is_one_short_line(error):
    return str(error).isprintable() and len(str(error)) < 1000


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 100),
    st.integers(),
    st.floats(),
    st.text(max_size=20),
    st.binary(max_size=4),
    st.sampled_from([10**400, np.int8(-1), np.uint64(2**64 - 1), np.float32(1), np.True_, 1j]),
    st.sampled_from([np.array(3), np.array([3]), np.array([1, 2]), np.array("draw"), object()]),
)
ANYTHING = st.one_of(
    SCALARS,
    st.lists(SCALARS, max_size=3),
    st.dictionaries(st.text(max_size=3), SCALARS, max_size=2),
)
