"""Other hands that would have led to the very same game, each as often as it is truly likely.

This needs opponents whose policy is known exactly. A Metropolis chain swaps a card of theirs for
one that is still in the draw pile, and plays the game again from the deal. It starts from the true
cards, which are themselves a sample, so every state of it is exact and none is thrown away.
"""

from collections.abc import Sequence

import numpy as np

from uno_env.agents.scripted.agent import scripted_probabilities
from uno_env.agents.search.playouts import Numbers
from uno_env.cards import DRAW_FOUR, NONE, NUM_ACTIONS
from uno_env.engine.chance import Stream, random_below, random_fraction, scramble, seed_stream
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.deal import deal
from uno_env.engine.legal import forced_action, is_legal
from uno_env.engine.sets import lowest
from uno_env.engine.state import State, States, blank_state
from uno_env.engine.step import step_in_round
from uno_env.envs.pool import Indices
from uno_env.game.game import Game

_SAMPLES, _PROPOSALS_A_SAMPLE = 64, 64
_BLANK, _CURRENT, _PROPOSED = range(3)  # rows of the chain's states


@compiled
def _mixed(digest: int, value: int) -> int:
    return np.int64(scramble(np.uint64(digest + value + 1)))  # type: ignore[return-value]


@compiled
def _digest(state: State, seat: int) -> int:
    """A hash of all that `seat` can tell of this moment, beyond the moves that led to it."""
    digest = _mixed(_mixed(_mixed(0, state.player), state.phase), state.top)
    digest = _mixed(_mixed(digest, state.draw_size), state.event_count)
    for other in range(state.rules.players):
        digest = _mixed(_mixed(digest, state.hand_sizes[other]), state.scores[other])
    cards = state.hand_sets[seat]
    while cards:
        digest = _mixed(_mixed(digest, lowest(cards)), state.hands[seat, lowest(cards)])
        cards &= cards - 1
    return digest


@compiled
def _likelihood(
    state: State,
    order: Indices,
    dealer: int,
    moves: Indices,
    scripts: Indices,
    seat: int,
    digests: Indices,
    is_true: bool,
    policy: Numbers,
) -> float:
    """Play the moves on a deck in this order, and return how likely that is, up to a constant.

    The true order writes `digests`. Any other that differs from them has no chance, and neither
    has one in which a hand is shown.
    """
    opening, openers = len(order) - 1 - state.rules.players * state.rules.hand_size, 0
    for index in range(len(order)):
        state.order[index] = order[index]
        openers += index <= opening and order[index] != DRAW_FOUR
    if order[opening] == DRAW_FOUR:
        return 0.0
    state.supplied_size = len(order)
    deal(state, dealer)
    # A +4 is never turned up, so the card that was is one of fewer when the hands have none.
    likelihood = 1 / openers
    for index in range(len(moves) + 1):
        if is_true:
            digests[index] = _digest(state, seat)
        if state.known_cards or digests[index] != _digest(state, seat):
            return 0.0
        if index == len(moves):
            break
        if not is_legal(state, moves[index]):
            return 0.0
        if state.player != seat and forced_action(state) == NONE:
            scripted_probabilities(state, scripts[state.player], policy)
            likelihood *= policy[moves[index]]
            if likelihood == 0:
                return 0.0
        step_in_round(state, moves[index])
    return likelihood


@compiled
def _is_held_by_another(state: State, seat: int, card: int) -> bool:
    for holder in range(state.rules.players):
        if holder != seat and state.hands[holder, card]:
            return True
    return False


@kernel
def _run_chain(
    chain: States,
    order: Indices,
    dealer: int,
    moves: Indices,
    scripts: Indices,
    seat: int,
    seed: int,
    stream: Stream,
    digests: Indices,
    policy: Numbers,
    out: States,
) -> bool:
    """Fill `out` with states of the chain. False if the true game has no chain."""
    seed_stream(stream, seed)
    chain[_CURRENT] = chain[_BLANK]
    state = chain[_CURRENT]
    current = _likelihood(state, order, dealer, moves, scripts, seat, digests, True, policy)
    undrawn = state.draw_size  # The pile is drawn from its end.
    if current == 0 or undrawn == 0:
        return False
    for sample in range(len(out)):
        for _ in range(_PROPOSALS_A_SAMPLE):
            drawn = undrawn + random_below(stream, len(order) - undrawn)
            spare = random_below(stream, undrawn)
            if not _is_held_by_another(state, seat, order[drawn]):
                continue  # Playing the game again would refuse it too.
            order[drawn], order[spare] = order[spare], order[drawn]
            chain[_PROPOSED] = chain[_BLANK]
            proposed = _likelihood(
                chain[_PROPOSED], order, dealer, moves, scripts, seat, digests, False, policy
            )
            if random_fraction(stream) * current < proposed:
                chain[_CURRENT], current = chain[_PROPOSED], proposed
            else:
                order[drawn], order[spare] = order[spare], order[drawn]
        out[sample] = state
    return True


def likely_states(game: Game, scripts: Sequence[int], seed: int) -> States:
    """States that the seat to act can't tell from the game's, given each other seat's script.

    Once cards have been shown or shuffled again, or after a fine, there is only the true state.
    So it is with other decks and openings, as `_likelihood` knows the classic deal alone.
    """
    moves = np.array(game._moves, np.int64)
    is_dealt_once = isinstance(game._origin, int) and len(game._orders) == 1
    is_classic = game.rules._fits_classic and game.rules.opening == "any"
    if not (is_dealt_once and is_classic) or (moves >= NUM_ACTIONS).any():
        return game._states
    blank = blank_state(game.rules, None)
    chain, out = (np.frombuffer(bytearray(blank.tobytes() * n), blank.dtype) for n in (3, _SAMPLES))
    has_chain = _run_chain(
        chain,
        np.array(list(game._orders[0][::-1]), np.int64),
        game._origin,  # type: ignore[arg-type]
        moves,
        np.array(scripts, np.int64),
        game.current_player,
        seed,
        np.zeros(1, np.uint64),
        np.empty(len(moves) + 1, np.int64),
        np.empty(NUM_ACTIONS),
        out,
    )
    return out if has_chain else game._states
