"""The `search` agent: it checks a network's choice by playing on in deals that fit its view."""

import numpy as np

from uno_env._support import checks
from uno_env.agents.base import SeededAgent, choices_in, draw_uniforms, memory_size_of
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.scripted.agent import ask_script, script_for
from uno_env.agents.search.leaves import DEPTH, leaf_values
from uno_env.agents.search.playouts import Numbers, can_play_out
from uno_env.agents.search.race import DROPPED, VIEWED, race
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import View
from uno_env.rules import CLASSIC, Rules
from uno_env.stored.players import meanings_under

MAX_SIMULATIONS = 10**8
SEARCH_VERSION = 2  # Raise it whenever the same options and seed would play differently.

# Without a guide, the heuristic's choice starts ahead by this much reward over the whole budget.
_HEAD_START = 80
# With one, an action's score gains its log probability times this much reward: a part that always
# holds, and a part over the whole budget, since fewer playouts are noisier.
_PULL, _PULL_OVER_BUDGET = 0.003, 10
# A log probability counts as at most this far below the best. Lower ones are mostly not searched.
_WIDEST_GAP = 8.0
# The best few of the race are then played on by the network, which runs once for about this many
# simulations. Its values count as much as the playouts' at `_DEALS_FOR_PARITY` deals.
_FINALISTS, _SIMULATIONS_AN_EVALUATION, _DEALS_FOR_PARITY = 3, 3, 96
_MOST_LEAVES = 2**14  # bounds the memory

_USUAL_GUIDE = "default"


class SearchAgent(SeededAgent):
    """Plays at most `simulations` rounds out for a move. `guide` names a network, or is None.

    By default it is `champion` on the classic deck, and `generalist` on any other. `trust` is
    passed on to a guide that needs code of its own.
    """

    def __init__(
        self,
        simulations: int = 4000,
        guide: str | None = _USUAL_GUIDE,
        seed: int | None = 0,
        trust: bool = False,
    ) -> None:
        super().__init__("search", seed)
        self._simulations = checks.whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self._trust = checks.flag("trust", trust)
        self._guide_name, self._guides = guide, dict[str | None, NetworkAgent | None]()
        if guide != _USUAL_GUIDE:
            self._guides[guide] = self._loaded(guide)

    def act(self, view: View) -> int:
        """The action that does best over the deals."""
        legal = np.array(choices_in(view), np.int64)
        if len(legal) == 1:
            return legal.item()
        guide = self._guide_under(view.rules)
        script = script_for("heuristic", [view.rules])
        actions, head_starts = self._candidates(view, legal, guide, script)
        states = np.frombuffer(bytearray(view._states.tobytes() * 3), view._states.dtype)
        scores = np.empty(len(actions))
        race(states, script, actions, head_starts, self._simulations, self._stream, scores)
        if guide is not None and _suits_a_network(view.rules) and can_play_out(guide):
            start = states[VIEWED:][:1]
            scores = self._with_leaves(guide, view, start, actions, scores, head_starts)
        return actions[scores.argmax()].item()

    def __deepcopy__(self, memo: object) -> "SearchAgent":
        """Each seat of a batch gets a copy, and they share the guide's weights."""
        return self._twin()

    def _guide_under(self, rules: Rules) -> NetworkAgent | None:
        name = self._guide_name
        name = meanings_under([rules]).guide if name == _USUAL_GUIDE else name
        if name not in self._guides:
            self._guides[name] = self._loaded(name)
        return self._guides[name]

    def _loaded(self, guide: str | None) -> NetworkAgent | None:
        network = None if guide is None else load(f"{guide}:trust=true" if self._trust else guide)
        if not isinstance(network, NetworkAgent | None) or memory_size_of(network):
            raise UnoError(
                f"guide={short_repr(guide)} is no network, or one with a memory. Name champion, "
                "generalist, a run folder, or none."
            )
        return network

    def _candidates(
        self, view: View, legal: Indices, guide: NetworkAgent | None, script: int
    ) -> tuple[Indices, Numbers]:
        """The actions worth searching, and the reward by which each starts ahead."""
        if guide is None:
            advised = ask_script(view._states, script, self._stream)
            return legal, (legal == advised) * (_HEAD_START / self._simulations)
        shares = np.array([*guide.probabilities(view).values()])
        gaps = -np.log(np.maximum(shares / shares.max(), 1e-30))
        kept = gaps < (_WIDEST_GAP if _may_prune(view.rules) else np.inf)
        pull = _PULL + _PULL_OVER_BUDGET / self._simulations
        return legal[kept], -pull * np.minimum(gaps[kept], _WIDEST_GAP)

    def _with_leaves(
        self,
        guide: NetworkAgent,
        view: View,
        start: States,
        actions: Indices,
        scores: Numbers,
        head_starts: Numbers,
    ) -> Numbers:
        """The scores of the race's finalists, with the network's values mixed in."""
        count = min(_FINALISTS, int(np.count_nonzero(scores != DROPPED)))
        deals = (
            min(self._simulations // (_SIMULATIONS_AN_EVALUATION * DEPTH), _MOST_LEAVES) // count
        )
        if count == 1 or not deals:
            return scores
        finalists, uniform = np.argsort(-scores, kind="stable")[:count], np.empty(1)
        draw_uniforms(self._stream, np.zeros(1, np.int64), uniform)
        seed = int(uniform.item() * 2**53)
        values = leaf_values(guide, view.rules, start, actions[finalists], deals, seed)
        weight = 2 * deals / (deals + _DEALS_FOR_PARITY)
        mixed = np.full(len(actions), DROPPED)
        mixed[finalists] = scores[finalists] + weight * (values + head_starts[finalists])
        return mixed


def _suits_a_network(rules: Rules) -> bool:
    """A match's values aren't on the playouts' scale, and few networks have met another deck."""
    return (
        rules.scoring == "none" and rules.deck == CLASSIC and not (rules.new_cards or rules.mercy)
    )


def _may_prune(rules: Rules) -> bool:
    """Where hands move or change quickly, the best action is often one that a network rules out."""
    is_volatile = (
        rules.seven_zero or rules.blank_cards or rules.multi_play or rules.draw_until_playable
    )
    return _suits_a_network(rules) and not is_volatile
