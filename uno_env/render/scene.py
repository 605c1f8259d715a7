"""What there is to draw. Text and pictures both start from here, so they show the same things."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from uno_env.errors import UnoError, printable, short_repr
from uno_env.game import words
from uno_env.game.game import Game, View
from uno_env.game.public_state import PublicState
from uno_env.render.looks import Look, looks_of

_LONGEST_LABEL = 28
_ORDINALS = ("1st", "2nd", "3rd", *(f"{place}th" for place in range(4, 11)))


class Seen(NamedTuple):
    """What can be seen of a card."""

    face: Look | None  # the face in play, unless it is hidden
    back: Look | None  # in Flip, the idle face


class Player(NamedTuple):
    name: str
    cards: list[Seen]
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
    names = labels(names, table.rules.players)
    players = [
        Player(name, cards_seen(table, seat), notes_on(table, seat), bool(legal) and seat == actor)
        for seat, name in enumerate(names)
    ]
    latest = " ".join(words.account(table._events_from(max(table._event_count - 2, 0)), names))
    return Scene(table, players, nearest, latest, words.status(table, actor, names), legal)


def seats_by_side(players: int) -> tuple[int, int]:
    """How many players sit on each of the left and right sides, and how many at the far side."""
    side = 0 if players < 4 else 1 if players < 7 else 2
    return side, players - 1 - 2 * side


def look_of(table: PublicState, face: str) -> Look:
    """That of a face on the side in play."""
    return looks_of(table._catalog)[table._side][face]


def pile_top(table: PublicState) -> Seen:
    back = table.pile_back
    return Seen(None, looks_of(table._catalog)[1 - table._side][back] if back else None)


def cards_seen(table: PublicState, seat: int) -> list[Seen]:
    """A hand: the cards that lie face up, in order of name, and then the hidden ones."""
    catalog, side, size = table._catalog, table._side, table.hand_sizes[seat]
    looks, faces = looks_of(catalog), catalog.face_names
    order, _ = catalog.by_name[side]
    known = order.repeat(table._states["hands"][0, seat].take(order)).tolist() if size else []
    if not catalog.is_two_sided:
        shown = [Seen(looks[0][faces[0][card]], None) for card in known]
        return shown + [Seen(None, None)] * (size - len(known))
    idle, backs = looks[1 - side], faces[1 - side]
    shown = [Seen(looks[side][faces[side][card]], idle[backs[card]]) for card in known]
    others = Counter(table._backs_of(seat)) - Counter(backs[card] for card in known)
    return shown + [Seen(None, look) for name, look in idle.items() for _ in range(others[name])]


def knocked_out(table: PublicState) -> list[int]:
    """The seats that `mercy` has put out of this round."""
    if not table.rules.mercy:
        return []
    went_out = [event.seat for event in table.events if event.kind == "out"]
    return [seat for seat, size in enumerate(table.hand_sizes) if not size and seat not in went_out]


def notes_on(table: PublicState, seat: int) -> list[str]:
    """The size of a seat's hand, and then its pair, score and place, if it has them."""
    rules, size = table.rules, table.hand_sizes[seat]
    if size:
        notes = [f"{size}/{rules.mercy} cards" if rules.mercy else words.count_cards(size)]
    else:
        notes = ["knocked out" if seat in knocked_out(table) else "out"]
    if rules.teams:
        notes.append(f"pair {'ABCDE'[seat % (rules.players // 2)]}")
    if rules.scoring != "none":
        notes.append(f"{table.scores[seat]} points")
    if places := table.places:
        notes.append(_ORDINALS[places[seat] - 1])
    return notes
