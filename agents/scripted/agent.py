"""The agents that run compiled, chosen by a number so that one kernel serves them all."""

from collections.abc import Sequence

import numpy as np

from uno_env.agents.base import SeededAgent, choices_in
from uno_env.agents.scripted.baselines import (
    Probabilities,
    add_eager_probabilities,
    eager_action,
    uniform_action,
)
from uno_env.agents.scripted.heuristic_v1.policy import (
    add_heuristic_v1_probabilities,
    heuristic_v1_action,
)
from uno_env.agents.scripted.heuristic_v2.policy import (
    add_heuristic_v2_probabilities,
    heuristic_v2_action,
)
from uno_env.agents.scripted.heuristic_v2.weights import WEIGHTS
from uno_env.agents.scripted.styles import STYLE_NAMES, STYLE_WEIGHTS
from uno_env.engine.chance import Stream
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.legal import count_legal, is_legal
from uno_env.engine.state import State, States
from uno_env.game.game import View
from uno_env.rules import Rules
from uno_env.stored.players import meanings_under

# These never change how they play. A better script gets a new name.
FROZEN_SCRIPTS = ("random", "greedy", "uniform", "heuristic_v1", "heuristic_v2")
RANDOM, GREEDY, UNIFORM, HEURISTIC_V1, HEURISTIC_V2 = range(len(FROZEN_SCRIPTS))
# A name without a version has no code of its own: it stands for the best version for the deck.
SCRIPTS = (*FROZEN_SCRIPTS, "heuristic")
FIRST_STYLE = 100  # The script of style K has the number FIRST_STYLE + K.
_WEIGHTS = np.stack([*STYLE_WEIGHTS, WEIGHTS])  # `heuristic_v2` has the row -1.


def script_for(name: str, rule_sets: Sequence[Rules]) -> int:
    """The number of the script that one of `SCRIPTS` or `STYLE_NAMES` is under these rules."""
    if name in STYLE_NAMES:
        return FIRST_STYLE + STYLE_NAMES.index(name)
    meanings = meanings_under(rule_sets)
    meanings.check_can_play(name)
    return FROZEN_SCRIPTS.index(meanings.heuristic if name == "heuristic" else name)


@compiled
def scripted_action(state: State, script: int, stream: Stream) -> int:
    """A script's choice. It gets the whole state, but may read only what `hide` would leave."""
    if script == HEURISTIC_V1:
        return heuristic_v1_action(state, stream)
    if script == HEURISTIC_V2 or script >= FIRST_STYLE:
        return heuristic_v2_action(state, _WEIGHTS[max(script - FIRST_STYLE, -1)], stream)
    if script == UNIFORM:
        return uniform_action(state, stream)
    return eager_action(state, script == GREEDY, stream)


@compiled
def scripted_probabilities(state: State, script: int, out: Probabilities) -> None:
    """Write the exact probability with which `scripted_action` takes each action."""
    clear(out)
    if script == HEURISTIC_V1:
        add_heuristic_v1_probabilities(state, out)
    elif script == HEURISTIC_V2 or script >= FIRST_STYLE:
        add_heuristic_v2_probabilities(state, _WEIGHTS[max(script - FIRST_STYLE, -1)], out)
    elif script == UNIFORM:
        for action in range(len(out)):
            out[action] = is_legal(state, action) / count_legal(state)
    else:
        add_eager_probabilities(state, script == GREEDY, 1.0, out)


@kernel
def _ask_probabilities(states: States, script: int, out: Probabilities) -> None:
    scripted_probabilities(states[0], script, out)


@kernel
def ask_script(states: States, script: int, stream: Stream) -> int:
    return scripted_action(states[0], script, stream)


class ScriptedAgent(SeededAgent):
    """One of `SCRIPTS` or `STYLE_NAMES`. It chooses alike from a view and inside a batch."""

    def __init__(self, name: str, seed: int | None = 0) -> None:
        super().__init__(name, seed)
        self._script_name = name
        self._classic_script = script_for(name, ())

    def _script_under(self, *rule_sets: Rules) -> int:
        if len(rule_sets) == 1 and rule_sets[0]._fits_classic:  # Every `act` asks, so be quick.
            return self._classic_script
        return script_for(self._script_name, rule_sets)

    def act(self, view: View) -> int:
        legal, script = choices_in(view), self._script_under(view.rules)
        return legal[0] if len(legal) == 1 else ask_script(view._states, script, self._stream)

    def probabilities(self, view: View) -> dict[str, float]:
        """The exact probability with which it takes each legal action, by name."""
        legal, out = choices_in(view), np.empty(len(view.rules.actions))
        _ask_probabilities(view._states, self._script_under(view.rules), out)
        return {view.rules.actions[action]: float(out[action]) for action in legal}
