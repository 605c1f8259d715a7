"""The engine against its twin, move by move. `benchmarks/twin.py` is the long form of this."""

import ast
import inspect
import random
from collections import Counter

import pytest
import twin
from lockstep import play_in_lockstep
from random_play import REWARDS, random_rules

from uno_env import Rules
from uno_env.rules import EDITIONS, PRESETS

CORNERS = {
    *(f"opening {card}" for card in ["skip", "reverse", "+2", "wild", "blank"]),
    *["run", "jump-in", "stack", "swap_hands", "pass_hands", "shuffle_hands"],
    *["bluff caught", "wrong victim", "wrong bystander", "silence fined", "silence caught"],
    *["discards: shuffle", "discards: flip", "nothing left to draw"],
    *["fine for a wrong card", "fine for table talk", "forfeit"],
    *["playing on after going out", "next round", "truncation"],
    *["blocked", "forbidden last card"],
}
CORNERS_OF_OTHER_DECKS = {
    *["flip", "a wild turned up", "a choice of backs", "the pile's last card was seen"],
    *["mercy", "last one in", "a hand joins the reshuffle", "a colour discarded", "roulette"],
    *["draw to a colour", "target", "all the others draw", "a penalty on its own player"],
}


def test_the_twin_borrows_nothing_from_the_package():
    nodes = ast.walk(ast.parse(inspect.getsource(twin)))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports == [
        "from collections import Counter, namedtuple",
        "from functools import lru_cache",
        "from statistics import fmean",
    ]


def test_they_agree_under_random_rules_in_every_corner():
    rng, reached = random.Random(0), Counter()
    for _ in range(300):
        rules, reluctance = random_rules(rng, max_steps=200), rng.choice([0.05, 0.3])
        reached += play_in_lockstep(rules, rng.choice(REWARDS), rng, reluctance, 0.02)[1]
    assert {corner for corner, count in reached.items() if count >= 5} >= CORNERS


def test_they_agree_on_any_deck_in_every_corner():
    rng, reached = random.Random(0), Counter()
    for _ in range(300):
        rules, reluctance = random_rules(rng, max_steps=100, any_deck=True), rng.choice([0.05, 0.3])
        reached += play_in_lockstep(rules, rng.choice(REWARDS), rng, reluctance, 0.02)[1]
    assert set(reached) >= CORNERS_OF_OTHER_DECKS


@pytest.mark.parametrize("players", [2, 4, 10])
@pytest.mark.parametrize("preset", [*PRESETS, *EDITIONS])
def test_they_agree_under_each_preset_to_the_end(preset, players):
    rng, rules = random.Random(players), Rules.preset(preset, players=players)
    for reward in REWARDS:
        _, reached = play_in_lockstep(rules, reward, rng, reluctance=0.05, mischief=0)
        assert not reached["truncation"]
