"""Shorthand for setting up a position and reading a game, so that a test fits on a few lines."""

from collections import Counter

from twin import DECK

from uno_env import Game, Rules, action_name

RULE_OPTIONS = set(Rules.__dataclass_fields__)

# Hands for the seats that a test is not about: none can play on the red 5 that lies on top.
BLUE = "blue 1, blue 2"
GREEN = "green 1, green 2"
YELLOW = "yellow 1, yellow 2"


def cards(text):
    """`"red 1, wild"` as a list."""
    return text.split(", ") if text else []


def all_but(*texts):
    """The rest of the deck, as one hand: with it on the table no card is left to draw."""
    return ", ".join((Counter(DECK) - Counter(cards(", ".join(texts)))).elements())


def table(*seats, top="red 5", pile="", discards="", preset="official", **settings):
    """A position with seat 0 to play; `settings` mixes rule options and position arguments."""
    options = {name: settings.pop(name) for name in RULE_OPTIONS & set(settings)}
    return Game.from_position(
        Rules.preset(preset, players=len(seats), **options),
        [cards(hand) for hand in seats],
        top,
        draw_pile=cards(pile),
        discards=cards(discards),
        **settings,
    )


def dealt(*seats, top, dealer, **options):
    """A real deal from a stacked deck, so that the top card acts."""
    rules = Rules(players=len(seats), hand_size=len(cards(seats[0])), **options)
    step = 1 if rules.clockwise else -1
    in_turn = [cards(seats[(dealer + step * (k + 1)) % len(seats)]) for k in range(len(seats))]
    order = [*(card for lap in zip(*in_turn, strict=True) for card in lap), top]
    order += (full_deck(rules) - Counter(order)).elements()
    return Game._scripted(rules, dealer, [bytes(map(rules._catalog.card_id, order))])


def play(game, actions):
    for action in cards(actions):
        game.step(action)
    return game


def legal(game):
    return {action_name(action) for action in game.legal_actions()}


def asked(game):
    """Who must decide, and among what."""
    return game.current_player, legal(game)


def in_any_color(card):
    return {f"{card} {color}" for color in ("red", "green", "blue", "yellow")}


def full_deck(rules):
    return Counter(rules.cards)


def hands(game):
    return [game.hand(seat) for seat in range(game.rules.players)]


def draw_pile(game):
    """First drawn first. The public face of a game rightly doesn't show it."""
    pile = game._states["draw_pile"][0, : game.draw_pile_size]
    return [game._catalog.cards[card] for card in pile[::-1]]


def whole_hand(game, seat):
    """With both faces of a card of Flip, and the cards of a seat that was put out."""
    counts = zip(game._catalog.cards, game._states["hands"][0, seat].tolist(), strict=False)
    return Counter({card: count for card, count in counts if count})


def all_cards(game):
    played = game._states["discards"][0, : len(game.discards) + 1]
    piles = Counter([*draw_pile(game), *(game._catalog.cards[card] for card in played)])
    return sum((whole_hand(game, seat) for seat in range(game.rules.players)), piles)


def snapshot(thing):
    """Every public property of a game or a view, and the cards of a game."""
    kind = type(thing)
    names = [name for name in dir(kind) if isinstance(getattr(kind, name), property)]
    facts = {name: getattr(thing, name) for name in names if name != "draws"}
    if kind is Game:
        facts |= {"hands": hands(thing), "pile": draw_pile(thing), "legal": legal(thing)}
    return facts
