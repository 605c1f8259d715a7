"""A second UNO, written to be read rather than to be fast, that the engine must agree with.

It imports nothing from the package and is built the other way round. The engine is a machine of
phases over counts; this is one story told from top to bottom over lists of card names, which
pauses at `yield` whenever somebody has to decide. It has no chance of its own: whoever makes it
says who deals and how every shuffle comes out.
"""

from collections import Counter
from statistics import fmean

COLORS = ["red", "green", "blue", "yellow"]
NUMBERS = list("0123456789")
FACES = [*NUMBERS, "skip", "reverse", "+2"]
WILDS = ["wild", "+4", "blank"]

COLOR_OF = {f"{color} {face}": color for color in COLORS for face in FACES} | dict.fromkeys(WILDS)
FACE_OF = {card: card.split()[-1] for card in COLOR_OF}
WORTH = {"skip": 20, "reverse": 20, "+2": 20, "wild": 50, "+4": 50, "blank": 40}
WORTH |= {number: int(number) for number in NUMBERS}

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

FINED = "fined"  # What an ordinary turn hears in place of a move when it ends in a fine.


def ways_to_play(cards, colors=COLORS):
    """The actions that put down one of these cards."""
    ways = set()
    for card in cards:
        ways.update([f"{card} {color}" for color in colors] if card in WILDS else [card])
    return ways


def places_by(merits):
    """One more than the number of seats that did strictly better; lower is better."""
    return [1 + sum(other < merit for other in merits) for merit in merits]


class RoundOver(Exception):
    """Somebody's last card ended the round, or nobody could move."""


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
        self.deck = list(DECK if rules.deck == "classic" else rules.deck)
        self.colors = {COLOR_OF[card] for card in self.deck} - {None}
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
        return sorted(self.hands[seat].cards)

    def known_cards(self, observer, holder):
        if holder == observer:
            return self.hand(holder)
        known = self.hands[holder].known_to.get(observer)
        return sorted(known.elements()) if known else []

    def step(self, action):
        self.decisions += 1
        self._tell(action)
        if not self.is_over and self.decisions >= self.rules.max_steps:
            self.seen["truncation"] += 1
            self.is_over = self.is_truncated = True

    def wrong_card(self):
        self.seen["fine for a wrong card"] += 1
        self._draw(self.player, 2)
        if self.question == "turn":
            self.step(FINED)
            return
        legal = self.legal()
        fallback = [action for action in ["pass", "draw", *ACTIONS] if action in legal]
        self.step(fallback[0])

    def penalize(self, seat):
        self.seen["fine for table talk"] += 1
        self._draw(seat, 2)

    def forfeit(self, offender):
        self.seen["forfeit"] += 1
        self._finish([seat in self._side(offender) for seat in self.seats], forfeited=True)

    def _tell(self, action):
        try:
            # The choices are a function because a fine may change a hand while its owner thinks.
            self.player, self.question, self._choices = self._story.send(action)
        except StopIteration:
            assert self.is_over

    # The table

    def _others(self, seat):
        """Everybody else who is still in, starting with the next in the direction of play."""
        ring = [(seat + self.direction * k) % len(self.seats) for k in self.seats[1:]]
        return [other for other in ring if other not in self.gone_out]

    def _next(self, seat):
        return self._others(seat)[0]

    def _side(self, seat):
        players = self.rules.players
        return {seat, (seat + players // 2) % players} if self.rules.teams else {seat}

    def _opponents(self, seat):
        return [other for other in self._others(seat) if other not in self._side(seat)]

    def _points(self, seats):
        return sum(WORTH[FACE_OF[card]] for seat in seats for card in self.hands[seat].cards)

    def _draw(self, seat, count):
        """Give a seat that many cards, or all there are, and return them."""
        drawn = []
        for _ in range(count):
            if not self.draw_pile and self.discards and self.rules.reshuffle != "never":
                self.seen[f"discards: {self.rules.reshuffle}"] += 1
                flip = self.rules.reshuffle == "flip"
                self.draw_pile = self.discards if flip else self.shuffle(self.discards)
                self.discards = []
            if not self.draw_pile:
                self.seen["nothing left to draw"] += 1
                break
            drawn.append(self.draw_pile.pop(0))
        self.hands[seat].cards += drawn
        return drawn

    # Which cards may be played

    def _matches(self, card):
        return card in WILDS or COLOR_OF[card] == self.color or FACE_OF[card] == FACE_OF[self.top]

    def _is_dishonest(self, seat, card):
        if card != "+4":
            return False
        held = self.hands[seat].cards
        if self.rules.draw_four_test == "no_color":
            return any(COLOR_OF[other] == self.color for other in held)
        return not self.penalty and any(self._matches(other) for other in held if other != "+4")

    def _is_bluff(self, seat, card):
        return self.rules.draw_four == "challenge" and self._is_dishonest(seat, card)

    def _cannot_end_on(self, seat, card):
        if len(self.hands[seat].cards) > 1 or self.rules.last_card == "any":
            return False
        forbidden = (
            card in WILDS if self.rules.last_card == "no_wild" else FACE_OF[card] not in NUMBERS
        )
        self.seen["forbidden last card"] += forbidden
        return forbidden

    def _is_barred(self, seat, card):
        return self._cannot_end_on(seat, card) or (
            card == "+4" and self.rules.draw_four == "enforced" and self._is_dishonest(seat, card)
        )

    def _is_playable(self, seat, card):
        return self._matches(card) and not self._is_barred(seat, card)

    def _cards_that_stack(self):
        stacking = self.rules.stacking
        if self.top == "+4":
            return {"same": ["+4"], "mixed": ["+4", f"{self.color} +2"]}.get(stacking, [])
        twos = [f"{color} +2" for color in COLORS]
        return {"off": [], "mixed": [*twos, "+4"]}.get(stacking, twos)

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
            if self.penalty:
                seat = yield from self._face_penalty(seat)
            else:
                seat = yield from self._turn(seat)

    def _deal(self):
        rules = self.rules
        self.direction = 1 if rules.clockwise else -1
        self.gone_out, self.discards, self.passers = [], [], []
        self.decisions = self.penalty = 0
        self.suspect = None  # Whoever played the +4 on top, for as long as it can be challenged.

        deck = self.shuffle(self.deck + ["blank"] * rules.blank_cards)
        dealt = rules.players * rules.hand_size
        self._deal_out(deck[:dealt], self.dealer)
        self.top, self.draw_pile = deck[dealt], deck[dealt + 1 :]
        self.color = COLOR_OF[self.top]
        assert self.top != "+4", "a +4 may not open a round"

        first, face = self._next(self.dealer), FACE_OF[self.top]
        if face not in NUMBERS:
            self.seen[f"opening {face}"] += 1
        if face == "skip":
            return self._next(first)
        if face == "reverse":
            self.direction = -self.direction
            return self.dealer
        if face == "+2":
            self.penalty = 2
        if face in WILDS:
            action = yield first, "color", lambda: {f"color {color}" for color in self.colors}
            self.color = action.split()[1]
        return first

    def _deal_out(self, cards, dealer):
        receivers = [*self._others(dealer), dealer]
        self.hands = [Hand() for _ in self.seats]
        for position, seat in enumerate(receivers):
            self.hands[seat].cards = cards[position :: len(receivers)]

    def _turn(self, seat):
        """An ordinary turn. Like the other parts of the story, it returns who goes next."""

        def choices():
            cards = [card for card in self.hands[seat].cards if self._is_playable(seat, card)]
            by_choice = self.rules.voluntary_draw and not self._is_used_up()
            may_draw = by_choice or all(self._is_bluff(seat, card) for card in cards)
            return ways_to_play(cards, self.colors) | ({"draw"} if may_draw else set())

        action = yield seat, "turn", choices
        if action == FINED:
            return self._next(seat)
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
            if drawn and self._is_playable(seat, drawn[0]):
                break
            if not drawn or not self.rules.draw_until_playable:
                return self._next(seat)

        def choices():
            if not self._is_playable(seat, drawn[0]):
                return {"pass"}
            may_keep = self.rules.drawn_card == "optional" or self._is_bluff(seat, drawn[0])
            return ways_to_play(drawn, self.colors) | ({"pass"} if may_keep else set())

        action = yield seat, "drawn", choices
        if action == "pass":
            return self._next(seat)
        return (yield from self._play(seat, action, just_drawn=True))

    def _put_down(self, seat, action, just_drawn=False):
        first_word, last_word = action.split()
        card, color = (first_word, last_word) if first_word in WILDS else (action, first_word)
        self.was_bluff = self._is_bluff(seat, card)
        hand = self.hands[seat]
        hand.cards.remove(card)
        self.passers = []
        if not just_drawn:  # All can see that a card fresh from the pile is not one they knew of.
            for known in hand.known_to.values():
                known -= Counter([card])
        self.discards.append(self.top)
        self.top, self.color = card, color
        can_be_challenged = card == "+4" and self.rules.draw_four == "challenge" and hand.cards
        self.suspect = seat if can_be_challenged else None

    def _play(self, seat, action, may_run=False, just_drawn=False):
        were_two = len(self.seats) - len(self.gone_out) == 2
        self._put_down(seat, action, just_drawn)
        if may_run and self.rules.multi_play and FACE_OF[self.top] in NUMBERS:
            yield from self._run(seat)

        if not self.hands[seat].cards:
            self._go_out(seat)
        else:
            hands_moved = yield from self._move_hands(seat)
            if not hands_moved and len(self.hands[seat].cards) == 1:
                yield from self._call_uno(seat)

        if self.rules.jump_in and self.top not in WILDS:
            for other in self._others(seat):
                if self.top in self.hands[other].cards and not self._is_barred(other, self.top):
                    answer = yield other, "jump_in", lambda: {self.top, "pass"}
                    if answer != "pass":
                        self.seen["jump-in"] += 1
                        return (yield from self._play(other, answer))

        face = FACE_OF[self.top]
        if face == "reverse":
            self.direction = -self.direction
        if face in ("+2", "+4"):
            self.penalty += int(face)
        if face == "skip" or (face == "reverse" and were_two):
            return self._next(self._next(seat))
        return self._next(seat)

    def _run(self, seat):
        def same_number():
            return {card for card in self.hands[seat].cards if FACE_OF[card] == FACE_OF[self.top]}

        while same_number():
            action = yield seat, "run", lambda: same_number() | {"pass"}
            if action == "pass":
                return
            self.seen["run"] += 1
            self._put_down(seat, action)

    def _go_out(self, seat):
        self.gone_out.append(seat)
        ends_round = self.rules.ending == "first_out" or len(self._others(seat)) == 1
        if ends_round and FACE_OF[self.top] in ("+2", "+4"):
            self._draw(self._next(seat), self.penalty + int(FACE_OF[self.top]))
        if self.rules.scoring != "lowest":
            for partner in self._side(seat):
                self.scores[partner] += self._points(self._opponents(seat))
        if ends_round:
            raise RoundOver
        self.seen["playing on after going out"] += 1

    def _move_hands(self, seat):
        """Carry out a 7, a 0 or a blank, and say whether any hands moved."""
        rules = self.rules
        if self.top == "blank":
            effect = rules.blank_effect
        elif rules.seven_zero:
            effect = {"7": "swap_hands", "0": "pass_hands"}.get(FACE_OF[self.top])
        else:
            effect = None

        if effect == "swap_hands":
            ring = {
                f"swap {k}": (seat + self.direction * k) % rules.players for k in self.seats[1:]
            }
            targets = {name for name, other in ring.items() if other not in self.gone_out}
            action = yield seat, "swap", lambda: targets
            self._hand_over({seat: ring[action], ring[action]: seat})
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
        if self.suspect is None and not self._cards_that_stack():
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
            held = self.hands[victim].cards
            cards = [card for card in self._cards_that_stack() if card in held]
            cards = [card for card in cards if not self._is_barred(victim, card)]
            return ways_to_play(cards, self.colors) | (
                {"draw"} if self.suspect is None else {"draw", "challenge"}
            )

        action = yield victim, "penalty", choices
        if action == "challenge":
            if self._challenge_succeeds(victim):
                return victim
            self.seen["wrong victim"] += 1
            self.penalty += rules.challenge_penalty
        elif action != "draw":
            self.seen["stack"] += 1
            return (yield from self._play(victim, action))
        return self._take_penalty(victim)

    def _challenge_succeeds(self, challenger):
        suspect, self.suspect = self.suspect, None
        self.hands[suspect].show_to(challenger)
        if self.was_bluff:
            self.seen["bluff caught"] += 1
            self._draw(suspect, self.penalty - 4 + self.rules.bluff_penalty)
            self.penalty = 0
        return self.was_bluff

    def _take_penalty(self, victim):
        self._draw(victim, self.penalty)
        self.penalty, self.suspect = 0, None
        return self._next(victim)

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
