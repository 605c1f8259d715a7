"""Games that look the same from seat 0, though the other hands and the draw pile differ."""

import random
from collections import Counter

from uno_env import Game, Rules, action_name

_OWN = ["red 1", "red 2", "red 3", "red 4", "red 5", "+4"]
_SHOWN, _TOP = "red 8", "red 9"
# Where a drawn card must be played, the top of the pile holds none that fits.
_UNPLAYABLE = [f"{color} {rank}" for color in ("blue", "green") for rank in (6, 7, "skip")] * 2
# These are the cards that bring private offers, so they are dealt far more often than by chance.
_TELLING = ["red 1", "red 2", "red 3", "red 4", "red 8", "blue 8", "green 8"]

EVERY_OFFER = Rules.preset("spanish_house", players=3, jump_in=True, drawn_card="optional")


class Reticent:
    """Plays the one card that it always holds, and else draws or passes."""

    name = "reticent"

    def act(self, view):
        legal = list(map(action_name, view.legal_actions))
        has_played = any(event.kind == "play" and event.seat == view.seat for event in view.events)
        if view.seat == 1 and view.decision == "turn" and not has_played:
            return _SHOWN
        return "pass" if "pass" in legal else "draw" if "draw" in legal else legal[0]


def own_move(legal):
    """Seat 0 plays its cards in order, and wins."""
    if "uno" in legal:
        return "uno"
    return "+4 red" if legal[0] == "red 4" and "+4 red" in legal else legal[0]


def deal(rules, seed):
    rng = random.Random(seed)
    pile = _UNPLAYABLE if rules.drawn_card == "forced" else []
    left = Counter(rules.cards) - Counter([*_OWN, _SHOWN, _TOP, *pile, *_TELLING])
    hidden = [*rng.sample(_TELLING, 3), *rng.sample(list(left.elements()), 6)]
    rng.shuffle(hidden)
    hands = [_OWN, [_SHOWN, *hidden[:4]], hidden[4:]]
    return Game.from_position(rules, hands, _TOP, draw_pile=pile, seed=seed)


def played(rules, seed):
    """The game up to seat 0's last card, after which the hands would be laid open."""
    game = deal(rules, seed)
    while game.current_player or game.decision != "turn" or game.hand_sizes[0] > 1:
        view = game.view(game.current_player)
        legal = list(map(action_name, view.legal_actions))
        game.step(Reticent().act(view) if view.seat else own_move(legal))
    return game


def offers_in(record):
    """What the other seats were asked, move by move."""
    return tuple(game.decision for game, move in record.steps() if move.seat)
