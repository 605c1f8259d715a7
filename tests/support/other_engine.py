"""Another UNO engine, and a bridge to `uno agent`, written from docs/protocol.md alone.

It imports nothing of ours, and has habits of its own: it reshuffles early, deals a penalty card by
card, shows a challenger no hand, and adds keys that the protocol doesn't have.
"""

import json
from collections import Counter

COLORS = ["red", "green", "blue", "yellow"]
RANKS = [*map(str, range(1, 10)), "skip", "reverse", "+2"]
WILDS = ["wild", "+4"]
DECK = [f"{color} {rank}" for color in COLORS for rank in ["0", *RANKS * 2]] + WILDS * 4


class RefusedError(Exception):
    pass


class Bridge:
    """A seat that `uno agent` plays. `send` takes a line, and `receive` gives one."""

    def __init__(self, send, receive, checked=True):
        self.send, self.receive, self.checked = send, receive, checked

    def start(self, table, seat):
        rules = {"preset": "official", "players": len(table.hands), "hand_size": table.hand_size}
        self.seat, self.events = seat, []
        start = {"type": "start", "rules": rules | {"theme": "dark"}, "seat": seat, "table": 9}
        self.send(json.dumps(start | {"seed": table.rng.getrandbits(32)}))

    def see(self, event):
        self.events.append(event)

    def choose(self, table, decision, moves):
        act = {"type": "act", "events": self.events, "clock": {"left": 30}}
        if self.checked:
            act |= {
                "decision": decision,
                "legal_actions": moves,
                "hand": table.hands[self.seat],
                "hand_sizes": list(map(len, table.hands)),
                "top_card": table.discards[-1],
                "color": table.color,
                "direction": table.direction,
                "draw_pile_size": len(table.pile),
            }
        self.events = []
        self.send(json.dumps(act))
        if (answer := self.receive().strip()) not in moves:
            raise RefusedError(answer)
        return answer


class Clumsy:
    """Draws often, so that the pile runs low."""

    def start(self, table, seat):
        pass

    def see(self, event):
        pass

    def choose(self, table, decision, moves):
        return "draw" if "draw" in moves and table.rng.random() < 0.3 else table.rng.choice(moves)


class Table:
    """One round. It reshuffles whenever the pile is down to `low` cards.

    `timing` is when it looks: `before` or `after` each card that is drawn, or after each `play`.
    """

    def __init__(self, players, rng, hand_size=7):
        self.players, self.rng, self.hand_size = players, rng, hand_size
        self.low = rng.choice([0, 0, 1, 5, 30, 200])
        self.timing = rng.choice(["before", "after", "play"])
        self.tells_each_card = rng.random() < 0.5
        self.pile = rng.sample(DECK, len(DECK))
        self.hands = [[self.pile.pop() for _ in range(hand_size)] for _ in players]
        while self.pile[-1] == "+4":
            rng.shuffle(self.pile)
        self.discards, self.direction, self.color = [self.pile.pop()], 1, None
        self.happened = Counter()

    def play(self):
        """Returns the winner."""
        dealer, top = self.rng.randrange(len(self.players)), self.discards[-1]
        for seat, player in enumerate(self.players):
            player.start(self, seat)
            player.see({"kind": "deal", "seat": dealer, "card": top, "cards": self.hands[seat][:]})
        if top == "wild":
            seat = self.after(dealer)
            self.color = self.ask(seat, "color", [f"color {each}" for each in COLORS]).split()[1]
            self.tell("color", seat, color=self.color)
        elif top.endswith("reverse"):
            self.color, self.direction, seat = top.split()[0], -1, dealer
        else:
            self.color = top.split()[0]
            seat = self.take_effect(dealer)
        while all(self.hands):
            seat = self.turn(seat)
        return self.hands.index([])

    def turn(self, seat):
        """Returns whose turn is next."""
        hand = self.hands[seat]
        move = self.ask(seat, "turn", [*self.moves_with(hand), "draw"])
        if move == "draw":
            if not (moves := self.moves_with(self.draw(seat, "draw", 1))):
                return self.after(seat)
            if (move := self.ask(seat, "drawn", [*moves, "pass"])) == "pass":
                self.players[seat].see({"kind": "pass", "seat": seat})
                return self.after(seat)
        first, second = move.split()
        card, color = (first, second) if first in WILDS else (move, first)
        hand.remove(card)
        is_bluff, self.color = any(each.startswith(self.color) for each in hand), color
        self.discards.append(card)
        self.tell("play", seat, card=card, color=color, direction=self.direction)
        self.check_pile("play")
        return self.take_effect(seat, is_bluff) if hand else seat

    def take_effect(self, seat, is_bluff=False):
        rank = self.discards[-1].split()[-1]
        self.direction *= -1 if rank == "reverse" else 1
        victim = self.after(seat)
        if rank == "+4":
            if self.ask(victim, "penalty", ["draw", "challenge"]) == "draw":
                self.draw(victim, "penalty", 4)
            elif is_bluff:
                self.tell("bluff_caught", victim)
                self.draw(seat, "penalty", 4)
                return victim
            else:
                self.tell("challenge_failed", victim)
                self.draw(victim, "penalty", 6)
        elif rank == "+2":
            self.draw(victim, "penalty", 2)
        elif rank == "skip":
            self.tell("skip", victim)
        elif rank != "reverse" or len(self.players) > 2:
            return victim
        return self.after(victim)

    def draw(self, seat, kind, count):
        drawn = []
        for _ in range(count):
            self.check_pile("before")
            if not self.pile:
                self.reshuffle()
            if self.pile:
                drawn.append(self.pile.pop())
                if self.tells_each_card:
                    self.tell(kind, seat, drawn[-1:], count=1)
            if self.tells_each_card:
                self.check_pile("after")
        if not (self.tells_each_card and drawn):
            self.tell(kind, seat, drawn, count=len(drawn))
        self.check_pile("after")
        self.hands[seat] += drawn
        return drawn

    def check_pile(self, timing):
        if timing == self.timing and len(self.pile) <= self.low:
            self.reshuffle()

    def reshuffle(self):
        self.happened["early reshuffle"] += bool(self.pile and self.discards[1:])
        self.pile += self.discards[:-1]
        del self.discards[:-1]
        self.rng.shuffle(self.pile)
        self.tell("reshuffle", None, pile=len(self.pile))

    def moves_with(self, cards):
        rank, moves = self.discards[-1].split()[-1], set()
        for card in cards:
            if card in WILDS:
                moves |= {f"{card} {color}" for color in COLORS}
            elif card.startswith(self.color) or card.split()[1] == rank:
                moves.add(card)
        return sorted(moves)

    def after(self, seat):
        return (seat + self.direction) % len(self.players)

    def ask(self, seat, decision, moves):
        return self.players[seat].choose(self, decision, moves)

    def tell(self, kind, seat, cards=(), **parts):
        self.happened[kind] += 1
        for watcher, player in enumerate(self.players):
            private = {"cards": cards} if cards and watcher == seat else {}
            player.see({"kind": kind, "seat": seat, **parts, **private, "at": {"ms": 12}})
