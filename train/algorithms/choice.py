"""Making the algorithm that a config names, with its options."""

from pkgutil import resolve_name
from typing import Any

from uno_env._support.checks import real_number
from uno_env._support.faults import UserCodeError, reporting_faults, unwrapped, wrong_result
from uno_env._support.user_code import Spec, find_code, option_value
from uno_env.errors import UnoError, short_repr, unknown
from uno_env.train.algorithms.base import Algorithm
from uno_env.train.config import ALGORITHMS, TrainConfig
from uno_env.train.league.group import WorkerGroup
from uno_env.train.networks.base import Trainable


def make_algorithm(config: TrainConfig, network: Trainable, group: WorkerGroup) -> Algorithm:
    given = config.algorithm
    spec = Spec.read(given) if isinstance(given, str) else None
    if spec and spec.target in ALGORITHMS:
        kind = resolve_name(f"uno_env.train.algorithms.{spec.target}:{spec.target.upper()}")
    else:
        kind = unwrapped(find_code("algorithm", given))
    if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
        raise UnoError(
            f"The algorithm must be a subclass of uno_env.train.Algorithm or PPO, not "
            f"{short_repr(kind)}."
        )
    options = getattr(given, "keywords", {}) if spec is None else spec.options
    values = {name: _option(kind, name, value) for name, value in options.items()}
    with reporting_faults("algorithm"):
        algorithm = kind(config, network, group)
        vars(algorithm).update(values)
        algorithm.setup()
    return algorithm


def divergence_error(algorithm: Algorithm) -> UserCodeError | None:
    """Names the method of the user's that made the loss, if there is one."""
    for method in (getattr(type(algorithm), name, None) for name in ("loss", "learn")):
        if method and not method.__module__.startswith("uno_env."):
            problem = (
                "gave a loss or a gradient that isn't finite. Check it, or lower learning_rate."
            )
            return wrong_result("algorithm's", method, problem)
    return None


def _option(kind: type[Algorithm], name: str, given: Any) -> Any:
    """An option is a class attribute, and takes values of its default's kind."""
    known = [
        each
        for each in dir(kind)
        if not each.startswith("_") and isinstance(getattr(kind, each), int | float | str | None)
    ]
    if name not in known:
        raise UnoError(unknown("option", name, known, f"{kind.__name__} takes {', '.join(known)}"))
    default = getattr(kind, name)
    value = (
        option_value(given) if isinstance(given, str) and not isinstance(default, str) else given
    )
    if type(default) is float:
        return real_number(name, value, -1e30, 1e30)
    if default is not None and type(value) is not type(default):
        raise UnoError(f"{name} must be a value like {default!r}, not {short_repr(given)}.")
    return value
