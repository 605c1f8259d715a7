"""The prompt that a language model gets. Any change to its words needs a new version."""

from uno_env.cards import CLASSIC_CATALOG
from uno_env.cards.words import is_unusual
from uno_env.game import words
from uno_env.game.game import View
from uno_env.rules import Rules

PROMPT_VERSION = 1
MAX_RETRIES = 100

_EVENTS_TOLD = 20
_GOAL = "You are playing the card game UNO. Get rid of your cards before your opponents do."
_CLASSIC_CARDS = """\
Play a card that has the colour in force, or the number or symbol of the top card. A wild or a +4 \
goes on any card, and names the next colour. A skip costs the next player their turn, and a \
reverse turns the direction of play. A +2 or a +4 makes the next player draw that many cards and \
lose their turn. Number cards count their number in points, wild and +4 count 50, a blank 40, and \
other cards 20."""
_TWO_SIDES = """\
Each card has a light side ({}) and a dark side ({}). Only one side is in play, and the other is \
the card's back. You see the backs of everybody's cards, and of the draw pile's top card."""
REQUEST = 'Choose one legal move. End your reply with a line that says "Move:" and its name.'
# This takes its place where the server holds the answer to a schema.
JSON_REQUEST = 'Choose one legal move. Answer in JSON, with its name as "move".'


def write_prompt(view: View) -> str:
    """The rules in force, all that the seat knows of the position, and any legal moves it has."""
    names = _names(view)
    sections = [
        [_GOAL, *_cards(view.rules)],
        ["Rules at this table:", view.rules.describe()],
        ["Latest events, oldest first:", *words.account(view.events[-_EVENTS_TOLD:], names)],
        ["The other players, in order of play after you:", *_others(view, names)],
        _position(view),
    ]
    if view.legal_actions:
        status = words.status(view, view.seat, names)
        sections += [[f"{status} Legal moves:", *words.menu(view, names)], [REQUEST]]
    return "\n\n".join(map("\n".join, sections))


def move_names(view: View) -> list[str]:
    """The names of the legal moves, in the order of the prompt's list."""
    return [view.rules.actions[action] for action in view.legal_actions]


def name_in(view: View, action: int) -> str:
    """The name of one of the view's legal actions."""
    return view.rules.actions[action]


def listed_moves(view: View) -> dict[str, str]:
    """Each legal move's name, and its line in the prompt's list, without the number."""
    lines = (line.partition(" ")[2] for line in words.menu(view, _names(view)))
    return dict(zip(move_names(view), lines, strict=True))


def ask_again(prompt: str, fault: str) -> str:
    """The prompt for another try, since the function keeps no conversation."""
    return f"{prompt}\nYour last reply couldn't be used: {fault} Reply with one legal move only."


def _cards(rules: Rules) -> list[str]:
    """How cards match, and what they do and score. The unusual ones are among the rules."""
    if rules._catalog is CLASSIC_CATALOG:
        return [_CLASSIC_CARDS]
    cards, sides = rules._symbols, rules._catalog.colors
    special = [card for card in cards if not card.is_number]
    lines = ["There are no colours, and any card goes on any other."]
    if sides[0]:
        lines = ["Play a card that has the colour in force, or the top card's number or symbol."]
        if wild := ", ".join(card.name for card in cards if card.wild):
            lines.append(f"These wild cards go on any card, and set the next colour: {wild}.")
    if len(sides) == 2:
        lines.append(_TWO_SIDES.format(*map(", ".join, sides)))
    usual = (card for card in special if not is_unusual(card) and card not in rules.new_cards)
    lines += (f"{card.name}: {card.describe()}" for card in usual if card.describe())
    points = [f"{card.name} is worth {card.points}" for card in special]
    points += ["a number card is worth its number"] * (len(special) < len(cards))
    return [*lines, f"In points, {', '.join(points)}."]


def _names(view: View) -> list[str]:
    names = words.checked_names(None, view.rules.players)
    names[view.seat] = words.YOU
    return names


def _others(view: View, names: list[str]) -> list[str]:
    rules, lines = view.rules, []
    for distance in range(1, rules.players):
        seat = (view.seat + distance * view.direction) % rules.players
        size, known = view.hand_sizes[seat], view.known_cards[seat]
        line = names[seat]
        if rules.teams and 2 * distance == rules.players:
            line += ", your partner,"
        line += f" holds {words.count_cards(size)}" if size else " is out"
        if known:
            line += f" (you know of: {', '.join(known)})"
        if rules.scoring != "none":
            line += f" and has {view.scores[seat]} points"
        backs = view.backs[seat]
        lines.append(f"{line}." + (f" Their backs: {', '.join(backs)}." if backs else ""))
    return lines


def _position(view: View) -> list[str]:
    has_colors, hand = bool(view._catalog.colors[0]), view.hand
    if backs := view.backs[view.seat]:
        hand = [f"{face} (back: {back})" for face, back in zip(hand, backs, strict=True)]
    lines = [
        f"You are in seat {view.seat}.",
        f"The draw pile has {words.count_cards(view.draw_pile_size)}."
        + (f" The back of its top card is {view.pile_back}." if view.pile_back else ""),
        f"Top card: {view.top_card}."
        + f" Colour in force: {view.color or 'not named yet'}." * has_colors,
        f"Your hand: {', '.join(hand)}.",
    ]
    if view._catalog.is_two_sided:
        lines.append(f"The {view.side} side is in play.")
    if view.rules.scoring != "none":
        lines.append(f"You have {view.scores[view.seat]} points.")
    if view.penalty:
        lines.append(f"A penalty of {words.count_cards(view.penalty)} is waiting.")
    return lines
