"""The agents that run compiled, chosen by a number so that one kernel serves them all."""

from uno_env.agents.base import SeededAgent, choices_in
from uno_env.agents.scripted.baselines import eager_action, uniform_action
from uno_env.agents.scripted.heuristic import heuristic_action
from uno_env.engine.chance import Stream
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.state import State, States
from uno_env.game.view import View

SCRIPTS = ("random", "greedy", "uniform", "heuristic")
RANDOM, GREEDY, UNIFORM, HEURISTIC = range(len(SCRIPTS))


@compiled
def scripted_action(state: State, script: int, stream: Stream) -> int:
    """A script's choice. It gets the whole state, but may read only what `hide` would leave."""
    if script == HEURISTIC:
        return heuristic_action(state, stream)
    if script == UNIFORM:
        return uniform_action(state, stream)
    return eager_action(state, script == GREEDY, stream)


@kernel
def ask_script(states: States, script: int, stream: Stream) -> int:
    return scripted_action(states[0], script, stream)


class ScriptedAgent(SeededAgent):
    """One of `SCRIPTS`. It chooses alike from a view and inside a batch."""

    def __init__(self, name: str, seed: int | None = 0) -> None:
        super().__init__(name, seed)
        self._script = SCRIPTS.index(name)

    def act(self, view: View) -> int:
        """The script's action."""
        legal = choices_in(view)
        return legal[0] if len(legal) == 1 else ask_script(view._states, self._script, self._stream)
