"""A user's own Stable-Baselines3 model as an agent. `agents.load` leads here."""

import copy
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gymnasium import spaces

from uno_env._support import checks
from uno_env._support.faults import reporting_faults
from uno_env._support.files import as_path, errors_prefixed_with
from uno_env.agents.base import FixedActions
from uno_env.agents.envs.learner_games import SPACE_ORIGIN
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.home_rules import rules_header
from uno_env.agents.neural.network import ARCHITECTURE
from uno_env.agents.neural.numpy_network import NumpyNetwork
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings import CARDS, LAYOUTS
from uno_env.encodings.observe import EncodingLike, built_in_encoder
from uno_env.errors import UnoError, short_repr
from uno_env.train.policy import ColorSharingPolicy
from uno_env.train.sb3.normalization import Normalization, likely_statistics
from uno_env.train.sb3.policy_module import PolicyModule, has_action_values
from uno_env.train.sb3.policy_network import PastNetwork, PolicyNetwork
from uno_env.train.sb3.zip_file import Archive

_logger = logging.getLogger("uno_env")


def model_agent(
    model: Any,
    encoding: str | None = None,
    sample: bool = False,
    seed: int = 0,
    skip_forced: bool | None = None,
) -> NetworkAgent:
    """A model in memory. The agent follows it, and its `VecNormalize`, as it goes on learning."""
    encoding = _encoding_of(model.observation_space, model.action_space, encoding)
    wrapper = model.get_vec_normalize_env()
    network = PolicyNetwork(PolicyModule(model.policy, Normalization.of(wrapper)))
    last = model._last_obs, model._last_original_obs
    remedy = "Load the model with env=VecNormalize.load(FILE, env)."
    _check_observations(network, encoding, last, has_statistics=wrapper is not None, remedy=remedy)
    name = type(model).__name__
    return _agent(network, encoding, skip_forced, name=name, sample=sample, seed=seed)


def load_model(
    path: Path,
    encoding: str | None = None,
    sample: bool = False,
    seed: int = 0,
    skip_forced: bool | None = None,
    vec_normalize: str | None = None,
    trust: bool = False,
) -> NetworkAgent:
    """The model in a file from `model.save`. `vec_normalize` names the file of its statistics.

    Neither file runs any code without `trust`.
    """
    with errors_prefixed_with(path):
        archive = Archive(path, checks.flag("trust", trust))
    statistics = Normalization.load(as_path(vec_normalize), trust) if vec_normalize else None
    with errors_prefixed_with(path), reporting_faults("loading of the model"):
        observations, actions = map(archive.setting, ("observation_space", "action_space"))
        encoding = _encoding_of(observations, actions, encoding)
        network = PolicyNetwork(PolicyModule(archive.policy(), statistics))
        _check_observations(
            network,
            encoding,
            map(archive.setting, ("_last_obs", "_last_original_obs")),
            has_statistics=statistics is not None,
            remedy=f"Add :vec_normalize={likely_statistics(path)} after its path, to name the "
            "file from VecNormalize.save.",
        )
        return _agent(network, encoding, skip_forced, is_fixed=True, sample=sample, seed=seed)


def snapshot(model: Any, encoding: EncodingLike, skip_forced: bool, name: str) -> NetworkAgent:
    """The model as it is now, however it learns on. It draws its moves as the learner does."""
    statistics = copy.deepcopy(Normalization.of(model.get_vec_normalize_env()))
    network = PastNetwork(PolicyModule(model.policy, statistics))
    sample = not has_action_values(model.policy)
    return _agent(network, encoding, skip_forced, is_fixed=True, name=name, sample=sample)


def _agent(
    network: PolicyNetwork,
    encoding: EncodingLike,
    skip_forced: bool | None,
    is_fixed: bool = False,
    **options: Any,
) -> NetworkAgent:
    """With `is_fixed` it has the policy's present weights, and our own then plays without torch."""
    policy, normalization = network.module.policy, network.module.normalization
    if not (has_action_values(policy) or hasattr(policy, "get_distribution")):
        raise UnoError(
            f"{type(policy).__name__} has neither a distribution nor action values. Wrap its "
            "predict in agents.BatchAgent."
        )
    metadata = rules_header(_origin(policy.observation_space))
    if type(policy) is ColorSharingPolicy and normalization.observations is None:
        size = {"width": policy._width, "depth": policy._depth}
        metadata |= {"architecture": ARCHITECTURE, "encoding": encoding, **size}
        has_plain_values = normalization.returns is None and not network.value_problem
        if is_fixed and has_plain_values and not policy._bfloat16:
            return NetworkAgent(NumpyNetwork(network.tensors), encoding, metadata, **options)
    decks = tuple(_origin(policy.observation_space).get("decks", ()))
    actions = None if network.plays_any_deck else FixedActions(int(policy.action_space.n), decks)
    agent = NetworkAgent(network, encoding, metadata, actions=actions, **options)
    if network.memory_size:
        if skip_forced is None:
            skip_forced = _origin(policy.observation_space).get("skip_forced")
        if skip_forced is None:
            _logger.info("Taking skip_forced to have been off. If not, add :skip_forced=true.")
        # Its memory must move on at the same decisions as it did in training.
        agent._sees_forced_moves = not checks.flag("skip_forced", skip_forced or False)
    return agent


def _origin(space: spaces.Space[Any]) -> dict[str, Any]:
    """What our environment noted on its observation space. A wrapper's own space has no note."""
    return getattr(space, SPACE_ORIGIN, {})


def _encoding_of(space: Any, actions: Any, named: str | None) -> str:
    """The encoding that is named, or else the one that the observation space tells."""
    is_discrete = isinstance(actions, spaces.Discrete) and actions.start == 0
    is_ours = is_discrete and isinstance(space, spaces.Box)
    if not (is_ours and (_origin(space) or space.shape == CARDS.shape or actions.n == NUM_ACTIONS)):
        raise UnoError(
            f"This model wasn't trained on Uno-v0: it takes {type(space).__name__} observations "
            f"and {actions} actions. Wrap it in agents.BatchAgent to adapt it."
        )
    if named is None and (origin := _origin(space)):
        named = origin["encoding"]
        if named not in LAYOUTS:
            raise UnoError(
                f"This model reads {short_repr(named) if named else 'a function of the view'}, "
                "which is no built-in encoding. Wrap it in agents.BatchAgent with its own."
            )
    names = list(LAYOUTS) if named is None else [checks.choice("encoding", named, LAYOUTS)]
    fitting = [name for name in names if built_in_encoder(name).shape == space.shape]
    if not fitting:
        raise UnoError(
            f"This model's observations have the shape {space.shape}, which isn't that of "
            f"{' or '.join(names)}. Wrap it in agents.BatchAgent with its own encoding."
        )
    if len(fitting) > 1:
        _logger.info(f"Taking the encoding to be {fitting[0]}. If not, add :encoding={fitting[1]}.")
    return fitting[0]


def _check_observations(
    network: PolicyNetwork,
    encoding: str,
    last: Iterable[Any],
    has_statistics: bool,
    remedy: str,
) -> None:
    """Refuse a model that learned from other observations than it would be given.

    If only its rewards were changed, mark its values as unknown.
    """
    # What the policy saw at the last step, and an earlier step's before any `VecNormalize`.
    seen, original = last  # Either may be None.
    module, encoder = network.module, built_in_encoder(encoding)

    def is_changed(observations: Any) -> bool:
        if observations is None:
            return False
        return not ((encoder.low <= observations) & (observations <= encoder.high)).all()

    statistics = module.normalization.observations
    if is_changed(seen if original is None else original):
        raise UnoError(
            "This model was trained through a wrapper that changes observations. Wrap it in "
            "agents.BatchAgent, with a function that changes them in the same way."
        )
    if statistics is not None:
        had_no_wrapper = seen is not None and original is None
        if had_no_wrapper or statistics.mean.shape != encoder.shape:
            raise UnoError("These statistics aren't this model's. Give its own, or none.")
        return
    # An original observation shows that there was a VecNormalize, but DQN keeps one regardless.
    lacks_statistics = not (has_statistics or original is None or has_action_values(module.policy))
    if is_changed(seen) or (lacks_statistics and seen is None):
        raise UnoError(f"This model needs the VecNormalize statistics of its training. {remedy}")
    if lacks_statistics:
        network.value_problem = f"This model's values need its VecNormalize statistics. {remedy}"
