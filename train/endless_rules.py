"""`random` among a run's rules: not one rule set, but as many as training cares to draw."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from uno_env._support import checks
from uno_env.errors import UnoError
from uno_env.random_rules.drawing import VARIED
from uno_env.random_rules.naming import RANDOM, read_random_name
from uno_env.rules import Rules

# The benchmark's seeds lie below this, and so do those of a run's own evaluation.
FIRST_TRAINING_SEED = 2**32
SAMPLES = 3
_TRIES = 64


@dataclass(frozen=True)
class EndlessRules:
    """`Rules.random` of any seed that suits the `options`, with those changed."""

    vary: str
    options: Mapping[str, Any] = field(hash=False)
    _fits_classic = False

    @functools.cached_property
    def samples(self) -> list[Rules]:
        """Those of the lowest seeds, which stand for all in an evaluation."""
        return list(islice(self._of_seeds(range(_TRIES)), SAMPLES))

    @property
    def players(self) -> int:
        return self.samples[0].players

    @property
    def teams(self) -> bool:
        return self.samples[0].teams

    @property
    def scoring(self) -> str:
        return self.samples[0].scoring

    def draw(self, random: np.random.Generator) -> Rules:
        first = int(random.integers(FIRST_TRAINING_SEED, checks.MAX_SEED // 2))
        return next(self._of_seeds(range(first, first + 100 * _TRIES)))

    def to_dict(self) -> dict[str, Any]:
        return {"preset": RANDOM + f":vary={self.vary}" * (self.vary != "all"), **self.options}

    def _of_seeds(self, seeds: range) -> Iterator[Rules]:
        """It raises the cause if the options suit none of them."""
        errors = []
        for seed in seeds:
            name = f"{RANDOM}:seed={seed}:vary={self.vary}"
            try:
                yield Rules.from_dict({"preset": name, **self.options})
            except UnoError as error:
                errors.append(error)
        if len(errors) == len(seeds):
            raise errors[0]

    def __str__(self) -> str:
        name, *options = self.to_dict().items()
        return ", ".join([name[1], *(f"{key}={value}" for key, value in options)])


def read_rule_set(table: Mapping[str, Any]) -> Rules | EndlessRules:
    """As `Rules.from_dict`, but `random` needs no seed."""
    given = read_random_name(table.get("preset"))
    if given is None or "seed" in given:
        return Rules.from_dict(table)
    vary = checks.choice("value of vary", given.get("vary", "all"), VARIED)
    options = {key: value for key, value in table.items() if key != "preset"}
    as_read = EndlessRules(vary, options).samples[0].to_dict()
    return EndlessRules(vary, {key: as_read[key] for key in ("players", *options)})


def count_endless(rule_sets: Iterable[Rules | EndlessRules]) -> int:
    return sum(isinstance(each, EndlessRules) for each in rule_sets)


def samples_of(rule_sets: Iterable[Rules | EndlessRules]) -> list[Rules]:
    """The rule sets, with a few samples in place of each endless one."""
    nested = (each.samples if isinstance(each, EndlessRules) else [each] for each in rule_sets)
    return [rules for each in nested for rules in each]
