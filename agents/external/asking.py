"""Resetting an agent, asking it for a move, and checking its answer.

Everything that seats agents goes through here, so a fault reads the same wherever it happens.
Functions that take `game_seed` only use it to name the game in that message.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.faults import describe
from uno_env.agents.base import Agent, AgentError, SeededAgent, name_of
from uno_env.engine.single import allows
from uno_env.errors import IllegalActionError, UnoError, short_repr
from uno_env.game.game import View, refusal
from uno_env.rules import Rules


class ServiceError(AgentError):
    """The service behind an agent has failed, or its budget is spent.

    That is no move and no loss. The arena stops, and keeps the games that are finished.
    """


class NoMoveError(AgentError):
    """A language model gave no legal move. In the arena it forfeits, and play goes on."""


def reset_agent(
    agent: Agent, seed: int, game_seed: int | None = None, ending: View | None = None
) -> None:
    """As `begin_game`, with whatever it raises as the agent's fault."""
    with as_fault_of(agent, game_seed):
        begin_game(agent, seed, ending)


def begin_game(agent: Any, seed: int, ending: View | None) -> None:
    """Tell an agent that a game begins. `seed` is its seat's.

    Within a series, `ending` is its view of the game before.
    """
    has_reset = getattr(agent, "reset", None) is not None
    if ending is not None and hasattr(agent, "next_game"):
        if not has_reset:
            raise UnoError("It has next_game, so it needs a reset(seed) too, for each new table")
        agent.next_game(ending, seed)
    elif has_reset:
        agent.reset(seed)


def ask_agent(agent: Agent, view: View, game_seed: int | None = None) -> int:
    """The id of the legal action that the agent chooses. Anything else raises `AgentError`."""
    # This runs for every move, and entering `as_fault_of` would cost a tenth of a quick one.
    try:
        if allows(view._states, action := view._rules._catalog.action_id(agent.act(view))):
            return action
        raise IllegalActionError(refusal(view.rules, action, view.seat, view.legal_actions))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise _fault(agent, error, game_seed) from error


def has_probabilities(agent: Agent) -> bool:
    """Those that a subclass inherits from one of our agents aren't the odds of its own `act`."""
    if isinstance(agent, SeededAgent):
        for owner in (agent, *type(agent).__mro__):
            if defined := {"act", "probabilities"} & vars(owner).keys():
                return "probabilities" in defined
    return callable(getattr(agent, "probabilities", None))


def ask_probabilities(
    agent: Any, view: View, rounding: float, game_seed: int | None = None
) -> NDArray[np.float64]:
    """The agent's probability for each legal action. They may be off by `rounding`."""
    with as_fault_of(agent, game_seed):
        answer, legal = agent.probabilities(view), view.legal_actions
        if not isinstance(answer, Mapping):
            raise UnoError(
                "probabilities(view) must return a dict like {'draw': 0.25, 'challenge': 0.75}, "
                f"not {short_repr(answer)}"
            )
        found = np.zeros(len(legal))
        for action, given in answer.items():
            probability = checks.real_number("A probability", float(given), 0, 1 + rounding)
            if probability > rounding or (probability and view._catalog.action_id(action) in legal):
                found[legal.index(checked_action(view.rules, action, view.seat, legal))] += (
                    probability
                )
        if abs((total := found.sum()) - 1) > rounding:
            raise UnoError(f"probabilities(view) must add up to 1, not {total:g}")
        return found / total


def end_game(agent: Agent, view_of: Callable[[int], View], seat: int) -> None:
    """Give the result of a game to an agent that passes it on to another program."""
    if (tell := getattr(type(agent), "_end_game", None)) is not None:
        tell(agent, view_of(seat))


def checked_action(rules: Rules, answer: object, seat: int, legal: Sequence[int]) -> int:
    """The id of the action that an answer names, or `IllegalActionError` if it isn't legal."""
    action = rules._catalog.action_id(answer)
    if action not in legal:
        raise IllegalActionError(refusal(rules, action, seat, legal))
    return action


@contextmanager
def as_fault_of(agent: Agent, game_seed: int | None = None) -> Iterator[None]:
    """Turn all that the block raises, even by `sys.exit()`, into an `AgentError` with that cause.

    Only Ctrl-C passes through.
    """
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise _fault(agent, error, game_seed) from error


def _fault(agent: Agent, error: BaseException, game_seed: int | None) -> AgentError:
    place = "" if game_seed is None else f" in the game with seed {game_seed}"
    return AgentError(f"The agent {name_of(agent)!r} failed{place}: {describe(error)}.")
