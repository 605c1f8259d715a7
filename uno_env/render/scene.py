"""What there is to draw. Text and pictures both start from here, so they show the same things."""

from collections.abc import Sequence
from typing import NamedTuple

from uno_env.errors import UnoError, printable, short_repr
from uno_env.game import words
from uno_env.game.game import Game, View
from uno_env.game.public_state import PublicState

_LONGEST_LABEL = 28
_ORDINALS = ("1st", "2nd", "3rd", *(f"{place}th" for place in range(4, 11)))


class Player(NamedTuple):
    name: str
    shown: list[str]  # the cards that lie face up
    hidden: int  # how many lie face down
    notes: list[str]
    is_acting: bool


class Scene(NamedTuple):
    table: PublicState
    players: list[Player]
    nearest: int  # the seat from which the table is seen
    latest: str
    status: str
    legal: list[int]


def labels(names: Sequence[str] | None, players: int) -> list[str]:
    """Names that are safe to print, short, and different from each other."""
    found = [printable(name) for name in words.checked_names(names, players)]
    found = [_shortened(name, found) for name in found]
    return [f"{name} #{seat}" if found.count(name) > 1 else name for seat, name in enumerate(found)]


def _shortened(name: str, names: Sequence[str]) -> str:
    """A long name's start, and then its end or else the part that tells it from a similar one."""
    if len(name) <= _LONGEST_LABEL:
        return name
    start, end = name[:12], name[-13:]
    alike = [each for each in names if each != name and each[:12] + each[-13:] == start + end]
    if not alike:
        return f"{start}...{end}"
    shared = max(n for n in range(len(name) + 1) if any(each[:n] == name[:n] for each in alike))
    return f"{start[:10]}...{name[shared - 6 : shared + 6]}..."


def scene_of(table: PublicState, names: Sequence[str] | None = None) -> Scene:
    """A game with all hands face up, or a view with only the cards that its seat knows."""
    if isinstance(table, Game):
        nearest, actor, legal = 0, table.current_player, table.legal_actions()
    elif isinstance(table, View):
        nearest, actor, legal = table.seat, table.seat, table.legal_actions
    else:
        raise UnoError(f"Only a Game or a View can be drawn, not {short_repr(table)}.")
    hands = open_cards(table)
    names = labels(names, len(hands))
    players = [
        Player(name, hand, size - len(hand), notes_on(table, seat), bool(legal) and seat == actor)
        for seat, (name, hand, size) in enumerate(zip(names, hands, table.hand_sizes, strict=True))
    ]
    latest = " ".join(words.account(table._events_from(max(table._event_count - 2, 0)), names))
    return Scene(table, players, nearest, latest, words.status(table, actor, names), legal)


def seats_by_side(players: int) -> tuple[int, int]:
    """How many players sit on each of the left and right sides, and how many at the far side."""
    side = 0 if players < 4 else 1 if players < 7 else 2
    return side, players - 1 - 2 * side


def open_cards(table: Game | View) -> list[list[str]]:
    """By seat, the cards that lie face up."""
    if isinstance(table, View):
        return table.known_cards
    return [table.hand(seat) for seat in range(table.rules.players)]


def notes_on(table: PublicState, seat: int) -> list[str]:
    """The size of a seat's hand, and then its pair, score and place, if it has them."""
    rules, size = table.rules, table.hand_sizes[seat]
    notes = [words.count_cards(size) if size else "out"]
    if rules.teams:
        notes.append(f"pair {'ABCDE'[seat % (rules.players // 2)]}")
    if rules.scoring != "none":
        notes.append(f"{table.scores[seat]} points")
    if places := table.places:
        notes.append(_ORDINALS[places[seat] - 1])
    return notes
