"""A second UNO, written to be read rather than to be fast, that the engine must agree with.

It imports nothing from the package and is built the other way round. The engine is a machine of
phases over counts; this is one story told from top to bottom over lists of card names, which
pauses at `yield` whenever somebody has to decide. It has no chance of its own: whoever makes it
says who deals and how every shuffle comes out.
"""

from collections import Counter, namedtuple
from functools import lru_cache
from statistics import fmean

COLORS = ["red", "green", "blue", "yellow"]
DARK_COLORS = ["pink", "teal", "orange", "purple"]
NUMBERS = list("0123456789")
FACES = [*NUMBERS, "skip", "reverse", "+2"]

# An invented card has the same fields.
Symbol = namedtuple(
    "Symbol",
    "name points draw skip reverse target hands discard_color",
    defaults=[0, 0, False, "next", "stay", False],
)
IN_EVERY_EDITION = [
    *(Symbol(number, int(number)) for number in NUMBERS),
    Symbol("skip", 20, skip=1),
    Symbol("reverse", 20, reverse=True),
    Symbol("+2", 20, draw=2),
    Symbol("blank", 40),
]
EDITIONS = {
    "classic": [Symbol("wild", 50), Symbol("+4", 50, draw=4)],
    "flip": [
        Symbol("+1", 10, draw=1),
        Symbol("+5", 20, draw=5),
        Symbol("skip all", 30, skip="all"),
        Symbol("flip", 20),
        Symbol("wild", 40),
        Symbol("wild +2", 50, draw=2),
        Symbol("wild draw color", 60, draw="to_color"),
    ],
    "no_mercy": [
        Symbol("+4", 20, draw=4),
        Symbol("skip all", 20, skip="all"),
        Symbol("discard all", 20, discard_color=True),
        Symbol("wild reverse +4", 50, draw=4, reverse=True),
        Symbol("wild +6", 50, draw=6),
        Symbol("wild +10", 50, draw=10),
        Symbol("wild roulette", 50, draw="roulette"),
    ],
    "all_wild": [
        Symbol("wild", 20),
        Symbol("wild reverse", 50, reverse=True),
        Symbol("wild skip", 50, skip=1),
        Symbol("wild skip two", 50, skip=2),
        Symbol("wild +2", 50, draw=2),
        Symbol("wild +4", 50, draw=4),
        Symbol("wild target +2", 50, draw=2, target="chosen"),
        Symbol("wild swap", 50, hands="swap"),
    ],
}

DECK = [f"{color} {face}" for color in COLORS for face in FACES + FACES[1:]] + ["wild", "+4"] * 4
ACTIONS = [
    *(
        name
        for color in COLORS
        for name in [*(f"{color} {face}" for face in FACES), f"wild {color}", f"+4 {color}"]
    ),
    *["draw", "pass", "challenge", "uno", "catch"],
    *(f"color {color}" for color in COLORS),
    *(f"blank {color}" for color in COLORS),
    *(f"swap {seats}" for seats in range(1, 10)),
]

# What an ordinary turn hears in place of a move when somebody is fined.
Fine = namedtuple("Fine", "seat ends_turn")


class Face:
    """What one side of a card shows. A wild has no colour."""

    def __init__(self, name, symbols):
        first_word, _, rest = name.partition(" ")
        self.name = name
        self.color = first_word if first_word in COLORS + DARK_COLORS else None
        self.is_wild = self.color is None
        self.symbol = symbol = symbols[name if self.is_wild else rest]
        self.is_number = symbol.name in NUMBERS
        self.is_penalty = symbol.target == "next" and symbol.draw not in (0, "roulette")
        self.can_stack = self.is_penalty and symbol.draw != "to_color"


@lru_cache(maxsize=1)
def faces_by_side(rules):
    """What each card shows on its light side, and on its dark side if it has one."""
    edition = next((name for name in EDITIONS if name in rules.deck), "classic")
    symbols = {
        each.name: each for each in [*IN_EVERY_EDITION, *EDITIONS[edition], *rules.new_cards]
    }
    cards = set(rules.cards)
    light = {card: Face(card.split("/")[0], symbols) for card in cards}
    return light, {card: Face(card.split("/")[1], symbols) for card in cards if "/" in card}


def places_by(merits):
    """One more than the number of seats that did strictly better; lower is better."""
    return [1 + sum(other < merit for other in merits) for merit in merits]


class RoundOver(Exception):
    """Somebody's last card ended the round, or one player is left, or nobody could move."""


class Hand:
    """Some cards, with what each onlooker knows of them, so that the knowledge travels along."""

    def __init__(self, cards=()):
        self.cards = list(cards)
        self.known_to = {}

    def show_to(self, seat):
        self.known_to[seat] = Counter(self.cards)


class Twin:
    """One game. `shuffle(cards)` must return those cards, the first to be drawn first."""

    def __init__(self, rules, dealer, shuffle, reward):
        self.rules, self.dealer, self.shuffle, self.reward = rules, dealer, shuffle, reward
        self.seats = range(rules.players)
        self.deck = rules.cards
        self.sides = faces_by_side(rules)
        self.scores = [0] * rules.players
        self.rewards = [0.0] * rules.players
        self.places = None
        self.is_over = self.is_truncated = False
        self.seen = Counter()  # Which corners of the rules this game has reached.
        self._story = self._match()
        self._tell(None)

    # What the outside may do

    def legal(self):
        return set() if self.is_over else self._choices()

    def hand(self, seat):
        return self._names(self.hands[seat].cards)

    def backs(self, seat):
        return sorted(self.idle_faces[card].name for card in self.hands[seat].cards if "/" in card)

    def known_cards(self, observer, holder):
        if holder == observer:
            return self.hand(holder)
        known = self.hands[holder].known_to.get(observer)
        return self._names(known.elements()) if known else []

    def step(self, action):
        self.decisions += 1
        self._tell(action)
        if not self.is_over and self.decisions >= self.rules.max_steps:
            self.seen["truncation"] += 1
            self.is_over = self.is_truncated = True

    def wrong_card(self):
        self.seen["fine for a wrong card"] += 1
        if self.question == "turn":
            self.step(Fine(self.player, ends_turn=True))
            return
        self._fine(self.player)
        legal = self.legal()
        self.step(next(name for name in ["pass", "draw", *self.rules.actions] if name in legal))

    def penalize(self, seat):
        self.seen["fine for table talk"] += 1
        if self.question == "turn":
            self._tell(Fine(seat, ends_turn=False))
        else:
            self._fine(seat)

    def forfeit(self, offender):
        self.seen["forfeit"] += 1
        self._finish([seat in self._side(offender) for seat in self.seats], forfeited=True)

    def _fine(self, seat):
        """While a card is being answered, a fine stops short of putting anybody out."""
        self.has_reshuffled = False
        room = self.rules.mercy - 1 - len(self.hands[seat].cards)
        self._draw(seat, min(2, room) if self.rules.mercy else 2)

    def _tell(self, action):
        self.has_reshuffled = False
        try:
            # The choices are a function because a fine may change a hand while its owner thinks.
            self.player, self.question, self._choices = self._story.send(action)
        except StopIteration:
            assert self.is_over

    # The table

    def _others(self, seat):
        """Everybody else who is still in, starting with the next in the direction of play."""
        ring = [(seat + self.direction * k) % len(self.seats) for k in self.seats[1:]]
        return [other for other in ring if self._is_in(other)]

    def _is_in(self, seat):
        return seat not in self.gone_out and seat not in self.put_out

    def _next(self, seat):
        return self._others(seat)[0]

    def _side(self, seat):
        players = self.rules.players
        return {seat, (seat + players // 2) % players} if self.rules.teams else {seat}

    def _opponents(self, seat):
        return [other for other in self._others(seat) if other not in self._side(seat)]

    def _held(self, seat):
        return [self.faces[card] for card in self.hands[seat].cards]

    def _names(self, cards):
        return sorted(self.faces[card].name for card in cards)

    def _in_deck_order(self, cards):
        return sorted(cards, key=self.deck.index)

    def _points(self, seats):
        held = sum(face.symbol.points for seat in seats for face in self._held(seat))
        return held + 250 * sum(seat in self.put_out for seat in seats)

    def _turn_up(self, side):
        self.side = side
        self.faces, self.idle_faces = self.sides if side == "light" else self.sides[::-1]
        self.colors = {face.color for face in self.faces.values()} - {None}

    def _lay_on_top(self, card):
        self.top_card, self.top = card, self.faces[card]
        self.color = self.top.color

    # Drawing

    def _take_card(self):
        """A list of the draw pile's top card, which is empty if there is none to be had."""
        may_reshuffle = self.rules.reshuffle != "never" and not self.has_reshuffled
        if not self.draw_pile and may_reshuffle and (self.discards or any(self.aside.values())):
            self.seen[f"discards: {self.rules.reshuffle}"] += 1
            cards = self.discards
            for seat in sorted(self.aside, reverse=True):
                self.seen["a hand joins the reshuffle"] += 1
                cards += self._in_deck_order(self.aside.pop(seat))[::-1]
            self.draw_pile = cards if self.rules.reshuffle == "flip" else self.shuffle(cards)
            self.discards, self.has_reshuffled, self.bottom_was_seen = [], True, False
        if not self.draw_pile:
            self.seen["nothing left to draw"] += 1
            return []
        return [self.draw_pile.pop(0)]

    def _draw_until(self, seat, is_enough):
        """Give a seat cards until they are enough, or it is out, or none is left. Return them."""
        drawn = []
        while self._is_in(seat) and not is_enough(drawn) and (taken := self._take_card()):
            drawn += taken
            self.hands[seat].cards += taken
            if self.bottom_was_seen and not self.draw_pile:
                self.seen["the pile's last card was seen"] += 1
                self._show_to_all(seat, taken)
            if 0 < self.rules.mercy <= len(self.hands[seat].cards):
                self._put_out(seat)
        return drawn

    def _draw(self, seat, amount):
        """`amount` is a count, or `to_color`."""
        if amount != "to_color":
            return self._draw_until(seat, lambda drawn: len(drawn) >= amount)
        self.seen["draw to a colour"] += 1
        return self._draw_until(
            seat, lambda drawn: drawn and self.faces[drawn[-1]].color == self.color
        )

    def _show_to_all(self, seat, cards):
        for onlooker in self.seats:
            self.hands[seat].known_to.setdefault(onlooker, Counter()).update(cards)

    def _put_out(self, seat):
        self.seen["mercy"] += 1
        self.put_out.append(seat)
        self.suspect = None if self.suspect == seat else self.suspect
        self.aside[seat], self.hands[seat] = self.hands[seat].cards, Hand()
        if len(self._others(seat)) == 1:
            self.seen["last one in"] += 1
            self._win(self._next(seat))
            raise RoundOver

    # Which cards may be played

    def _ways_to_play(self, faces):
        """The actions that put down one of these."""
        return {action for face in faces for action in self._plays_of(face)}

    def _plays_of(self, face):
        """Each action that plays it, with the colour that is then in force."""
        if face.is_wild and self.colors and face.symbol.draw != "roulette":
            return {f"{face.name} {color}": color for color in self.colors}
        return {face.name: face.color}

    def _matches(self, face):
        return face.is_wild or face.color == self.color or face.symbol is self.top.symbol

    def _is_dishonest(self, seat, face):
        if not (face.is_wild and face.is_penalty):
            return False
        held = self._held(seat)
        if self.rules.draw_four_test == "no_color":
            return any(other.color == self.color for other in held if not other.is_wild)
        others = [other for other in held if not (other.is_wild and other.is_penalty)]
        return not self.penalty and any(map(self._matches, others))

    def _is_bluff(self, seat, face):
        return self.rules.draw_four == "challenge" and self._is_dishonest(seat, face)

    def _cannot_end_on(self, seat, face):
        if self.rules.last_card == "any":
            return False
        is_last = len(self.hands[seat].cards) == 1 or (
            face.symbol.discard_color and all(each.color == face.color for each in self._held(seat))
        )
        is_allowed = not face.is_wild if self.rules.last_card == "no_wild" else face.is_number
        self.seen["forbidden last card"] += is_last and not is_allowed
        return is_last and not is_allowed

    def _is_barred(self, seat, face):
        return self._cannot_end_on(seat, face) or (
            self.rules.draw_four == "enforced" and self._is_dishonest(seat, face)
        )

    def _is_playable(self, seat, face):
        return self._matches(face) and not self._is_barred(seat, face)

    def _stacks(self, face):
        """Whether it passes on the penalty of the top card."""
        if not (face.can_stack and self.top.can_stack):
            return False
        is_same = face.symbol is self.top.symbol
        return {
            "off": False,
            "draw_two": is_same and not face.is_wild,
            "same": is_same,
            "mixed": self._matches(face),
            "at_least": face.symbol.draw >= self.top.symbol.draw,
        }[self.rules.stacking]

    # The story

    def _match(self):
        rules = self.rules
        totals = [list(self.scores)]  # The scores at the start, and after each round.
        while True:
            before = list(self.scores)
            try:
                yield from self._round()
            except RoundOver:
                self._score_round(before)
            if rules.scoring == "none":
                self._finish(self._merits_in_round())
                return
            if max(self.scores) >= rules.target_score:
                sign = 1 if rules.scoring == "lowest" else -1
                self._finish([sign * score for score in self.scores])
                return
            totals.append(list(self.scores))
            if len(totals) > 100 and totals[-101] == self.scores:
                self.seen["a match that goes nowhere"] += 1
                self.is_over = self.is_truncated = True
                return
            self.seen["next round"] += 1
            self.dealer = (self.dealer + (1 if rules.clockwise else -1)) % rules.players

    def _round(self):
        seat = yield from self._deal()
        while True:
            if self.is_pending:
                seat = yield from self._face_penalty(seat)
            else:
                seat = yield from self._turn(seat)

    def _deal(self):
        rules = self.rules
        self.direction = 1 if rules.clockwise else -1
        self.gone_out, self.put_out, self.discards, self.passers = [], [], [], []
        self.aside = {}  # The cards of those who were put out, by seat.
        self.decisions = self.penalty = 0
        self.is_pending = False  # A draw to a colour is a penalty with no count.
        self.suspect = None  # Whoever played the top card, for as long as it can be challenged.
        self.bottom_was_seen = False  # as the draw pile's top card, before a Flip
        self._turn_up("light")

        deck = self.shuffle(self.deck)
        dealt = rules.players * rules.hand_size
        self._deal_out(deck[:dealt], self.dealer)
        self._lay_on_top(deck[dealt])
        self.draw_pile = deck[dealt + 1 :]
        assert self._may_open(self.top), f"{self.top.name} may not open a round"

        first, symbol = self._next(self.dealer), self.top.symbol
        if not self.top.is_number:
            self.seen[f"opening {symbol.name}"] += 1
        if symbol.skip:
            return self._after_skipping(self.dealer, symbol.skip)
        if symbol.reverse:
            self.direction = -self.direction
            return self.dealer
        if symbol.draw:
            self._raise_penalty()
        if self.top.is_wild and self.colors:
            yield from self._name_color(first)
        return first

    def _may_open(self, face):
        if face.is_number or self.rules.opening == "number":
            return face.is_number
        symbol = face.symbol
        if symbol.hands != "stay" or symbol.discard_color or symbol.target != "next":
            return False
        room = self.rules.mercy - self.rules.hand_size
        if self.rules.mercy and symbol.draw and (not face.can_stack or symbol.draw >= room):
            return False
        effects = [effect for effect in (symbol.skip, symbol.reverse, symbol.draw) if effect]
        return len(effects) == (0 if face.is_wild else 1)

    def _name_color(self, seat):
        action = yield seat, "color", lambda: {f"color {color}" for color in self.colors}
        self.color = action.split()[1]

    def _deal_out(self, cards, dealer):
        receivers = [*self._others(dealer), dealer]
        self.hands = [Hand() for _ in self.seats]
        for position, seat in enumerate(receivers):
            self.hands[seat].cards = cards[position :: len(receivers)]

    def _turn(self, seat):
        """An ordinary turn. Like the other parts of the story, it returns who goes next."""

        def choices():
            faces = [face for face in self._held(seat) if self._is_playable(seat, face)]
            by_choice = self.rules.voluntary_draw and not self._is_used_up()
            may_draw = by_choice or all(self._is_bluff(seat, face) for face in faces)
            return self._ways_to_play(faces) | ({"draw"} if may_draw else set())

        action = yield seat, "turn", choices
        if isinstance(action, Fine):
            self._draw(action.seat, 2)
            return seat if self._is_in(seat) and not action.ends_turn else self._next(seat)
        if action == "draw":
            return (yield from self._draw_for_turn(seat))
        return (yield from self._play(seat, action, may_run=True))

    def _is_used_up(self):
        return self.rules.reshuffle == "never" and not self.draw_pile

    def _draw_for_turn(self, seat):
        if self._is_used_up():
            self.passers.append(seat)
            if all(other in self.passers for other in self._others(seat)):
                self.seen["blocked"] += 1
                raise RoundOver
        while True:
            drawn = self._draw(seat, 1)
            if not drawn or not self._is_in(seat):
                return self._next(seat)
            face = self.faces[drawn[0]]
            if self._is_playable(seat, face):
                break
            if not self.rules.draw_until_playable:
                return self._next(seat)

        def choices():
            if not self._is_playable(seat, face):
                return {"pass"}
            may_keep = self.rules.drawn_card == "optional" or self._is_bluff(seat, face)
            return self._ways_to_play([face]) | ({"pass"} if may_keep else set())

        action = yield seat, "drawn", choices
        if action == "pass":
            return self._next(seat)
        return (yield from self._play(seat, action, just_drawn=drawn[0]))

    def _card_for(self, seat, action):
        """Of those with that face, the one whose other face is worth most, and then by alphabet."""
        cards = [c for c in self.hands[seat].cards if action in self._plays_of(self.faces[c])]
        if len(set(cards)) == 1:
            return cards[0]
        self.seen["a choice of backs"] += 1
        backs = self.idle_faces
        return min(cards, key=lambda card: (-backs[card].symbol.points, backs[card].name))

    def _put_down(self, seat, action, just_drawn=None):
        card = just_drawn or self._card_for(seat, action)
        hand, face = self.hands[seat], self.faces[card]
        self.was_bluff = self._is_bluff(seat, face)
        hand.cards.remove(card)
        under = []
        if face.symbol.discard_color:
            under = [other for other in hand.cards if self.faces[other].color == face.color]
            hand.cards = [other for other in hand.cards if other not in under]
            self.seen["a colour discarded"] += bool(under)
        # All can see that a card fresh from the pile is not one they knew of, but in Flip.
        for known in hand.known_to.values():
            known -= Counter(under if just_drawn and "/" not in card else [card, *under])
        self.passers = []
        self.discards += [self.top_card, *self._in_deck_order(under)]
        self._lay_on_top(card)
        self.color = self._plays_of(face)[action]
        can_be_challenged = face.is_wild and face.is_penalty and self.rules.draw_four == "challenge"
        self.suspect = seat if can_be_challenged and hand.cards else None

    def _play(self, seat, action, may_run=False, just_drawn=None):
        were_two = len(self._others(seat)) == 1
        self._put_down(seat, action, just_drawn)
        if may_run and self.rules.multi_play and self.top.is_number:
            yield from self._run(seat)

        if not self.hands[seat].cards:
            self._go_out(seat)
        else:
            hands_moved = yield from self._move_hands(seat)
            if not hands_moved and len(self.hands[seat].cards) == 1:
                yield from self._call_uno(seat)

        if self.rules.jump_in and not self.top.is_wild:
            for other in self._others(seat):
                if self.top.name in self.hand(other) and not self._is_barred(other, self.top):
                    answer = yield other, "jump_in", lambda: {self.top.name, "pass"}
                    if answer != "pass":
                        self.seen["jump-in"] += 1
                        return (yield from self._play(other, answer))

        return (yield from self._take_effect(seat, were_two))

    def _take_effect(self, seat, were_two):
        symbol = self.top.symbol
        if symbol.name == "flip":
            yield from self._flip(seat)
            return self._next(seat)
        if symbol.reverse:
            self.direction = -self.direction
        if self.top.is_penalty:
            self._raise_penalty()
        elif symbol.draw == "roulette":
            return (yield from self._roulette(self._next(seat)))
        elif symbol.target == "chosen":
            self.seen["target"] += 1
            self._draw((yield from self._choose_another(seat, "target")), symbol.draw)
        elif symbol.target == "others":
            self.seen["all the others draw"] += 1
            for other in self._others(seat):
                self._draw(other, symbol.draw)

        following = self._after_skipping(seat, symbol.skip or int(symbol.reverse and were_two))
        if following == seat and self.is_pending:
            self.seen["a penalty on its own player"] += 1
            self.suspect = None
        return following

    def _after_skipping(self, seat, count):
        others = self._others(seat)
        if count != "all" and count < len(others):
            return others[count]
        return seat if self._is_in(seat) else others[0]

    def _raise_penalty(self):
        self.is_pending = True
        if self.top.can_stack:
            self.penalty += self.top.symbol.draw

    def _flip(self, seat):
        self.seen["flip"] += 1
        self._turn_up("dark" if self.side == "light" else "light")
        *self.discards, top_card = [*self.discards, self.top_card][::-1]
        self._lay_on_top(top_card)
        self.draw_pile.reverse()
        self.bottom_was_seen = True
        for hand in self.hands:  # Everybody has now seen both faces of these cards.
            for onlooker in self.seats:
                hand.show_to(onlooker)
        if self.top.is_wild:
            self.seen["a wild turned up"] += 1
            yield from self._name_color(seat)

    def _roulette(self, victim):
        self.seen["roulette"] += 1
        yield from self._name_color(victim)
        drawn = self._draw(victim, "to_color")
        if self._is_in(victim):
            self._show_to_all(victim, drawn)
        return self._next(victim)

    def _run(self, seat):
        def same_number():
            return {face.name for face in self._held(seat) if face.symbol is self.top.symbol}

        while same_number():
            action = yield seat, "run", lambda: same_number() | {"pass"}
            if action == "pass":
                return
            self.seen["run"] += 1
            self._put_down(seat, action)

    def _go_out(self, seat):
        ends_round = self.rules.ending == "first_out" or len(self._others(seat)) == 1
        if ends_round and self.top.is_penalty and not self.rules.mercy:
            self._raise_penalty()
            self._pay_penalty(self._next(seat))
        self._win(seat)
        if ends_round:
            raise RoundOver
        self.seen["playing on after going out"] += 1

    def _win(self, seat):
        self.gone_out.append(seat)
        if self.rules.scoring != "lowest":
            for partner in self._side(seat):
                self.scores[partner] += self._points([*self._opponents(seat), *self.put_out])

    def _choose_another(self, seat, word):
        ring = {
            f"{word} {k}": (seat + self.direction * k) % len(self.seats) for k in self.seats[1:]
        }
        actions = {name for name, other in ring.items() if self._is_in(other)}
        return ring[(yield seat, word, lambda: actions)]

    def _move_hands(self, seat):
        """Move the hands as the top card says, and say whether any moved."""
        rules, symbol = self.rules, self.top.symbol
        effect = f"{symbol.hands}_hands"
        if symbol.name == "blank":
            effect = rules.blank_effect
        elif rules.seven_zero:
            effect = {"7": "swap_hands", "0": "pass_hands"}.get(symbol.name, effect)

        if effect == "swap_hands":
            other = yield from self._choose_another(seat, "swap")
            self._hand_over({seat: other, other: seat})
        elif effect == "pass_hands":
            self._hand_over({giver: self._next(giver) for giver in [seat, *self._others(seat)]})
        elif effect == "shuffle_hands":
            self._deal_out(self.shuffle([card for hand in self.hands for card in hand.cards]), seat)
        else:
            return False
        self.seen[effect] += 1
        return True

    def _hand_over(self, receiver_of):
        before = list(self.hands)
        for giver, receiver in receiver_of.items():
            before[giver].show_to(giver)
            self.hands[receiver] = before[giver]

    def _call_uno(self, seat):
        if self.rules.uno_call == "automatic":
            return
        if (yield seat, "uno", lambda: {"uno", "pass"}) == "uno":
            return
        if self.rules.uno_call == "strict":
            self.seen["silence fined"] += 1
            self._draw(seat, 2)
            return
        for opponent in self._opponents(seat):
            if (yield opponent, "catch", lambda: {"catch", "pass"}) == "catch":
                self.seen["silence caught"] += 1
                self._draw(seat, 2)
                return

    def _face_penalty(self, victim):
        rules = self.rules
        if self.suspect is None and not self._stacks(self.top):
            return self._take_penalty(victim)

        if self.suspect is not None and rules.challenger == "anyone":
            for bystander in self._opponents(self.suspect):
                if bystander == victim:
                    continue
                if (yield bystander, "challenge", lambda: {"challenge", "pass"}) == "pass":
                    continue
                if self._challenge_succeeds(bystander):
                    return victim
                self.seen["wrong bystander"] += 1
                self._draw(bystander, rules.challenge_penalty)
                break

        def choices():
            faces = [face for face in self._held(victim) if self._stacks(face)]
            faces = [face for face in faces if not self._is_barred(victim, face)]
            return self._ways_to_play(faces) | (
                {"draw"} if self.suspect is None else {"draw", "challenge"}
            )

        action = yield victim, "penalty", choices
        if action == "challenge":
            if self._challenge_succeeds(victim):
                return victim
            self.seen["wrong victim"] += 1
            return self._take_penalty(victim, rules.challenge_penalty)
        if action != "draw":
            self.seen["stack"] += 1
            return (yield from self._play(victim, action))
        return self._take_penalty(victim)

    def _challenge_succeeds(self, challenger):
        suspect, self.suspect = self.suspect, None
        self.hands[suspect].show_to(challenger)
        if self.was_bluff:
            self.seen["bluff caught"] += 1
            self._pay_penalty(suspect, self.rules.bluff_penalty - 4)
        return self.was_bluff

    def _take_penalty(self, victim, more=0):
        self._pay_penalty(victim, more)
        return self._next(victim)

    def _pay_penalty(self, seat, more=0):
        count = self.penalty + more
        self.penalty, self.is_pending, self.suspect = 0, False, None
        if self.top.symbol.draw == "to_color":
            self._draw(seat, "to_color")
        self._draw(seat, count)

    # The reckoning

    def _score_round(self, before):
        is_lowest = self.rules.scoring == "lowest"
        if is_lowest:
            self.scores = [self.scores[s] + self._points(self._side(s)) for s in self.seats]
        if self.reward == "points":
            gains = [now - then for now, then in zip(self.scores, before, strict=True)]
            scale = -self.rules.target_score if is_lowest else self.rules.target_score
            self._pay([(gain - fmean(gains)) / scale for gain in gains])

    def _merits_in_round(self):
        """Those who went out come in that order, with their partners. The rest go by points."""
        merits = [(1, self._points(self._side(seat))) for seat in self.seats]
        for turn, seat in enumerate(self.gone_out):
            for partner in self._side(seat):
                merits[partner] = (0, turn)
        for turn, seat in enumerate(self.put_out):
            merits[seat] = (2, -turn)
        return merits

    def _finish(self, merits, forfeited=False):
        self.is_over = True
        self.places = places = places_by(merits)
        players, winners = len(places), places.count(1)
        if self.reward == "win":
            if winners < players:
                self._pay([1 if p == 1 else -winners / (players - winners) for p in places])
        elif self.reward == "rank" or forfeited:
            ladder = [1 - 2 * rung / (players - 1) for rung in range(players)]
            self._pay([fmean(ladder[p - 1 : p - 1 + places.count(p)]) for p in places])

    def _pay(self, amounts):
        self.rewards = [paid + amount for paid, amount in zip(self.rewards, amounts, strict=True)]
