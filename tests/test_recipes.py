"""The recipes of docs/architecture.md, followed on a copy of the package.

The copy gains a rule with a new decision, two actions and an event, an encoding and an agent.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from uno_env import Card, Rules
from uno_env.cards import NUM_ACTIONS
from uno_env.cards.card import MAX_NEW_CARDS
from uno_env.engine.faces import WIDE_ROOM
from uno_env.engine.single import WRONG_CARD
from uno_env.engine.state import DECISIONS, WAITING
from uno_env.events import EVENT_KINDS, SEAT_BIT

ROOT = Path(__file__).parents[1]
GAME_OF_THE_FIRST_RELEASE = ROOT / "tests" / "fixtures" / "pickles" / "match.pickle"

# Each edit is a file, a piece of its text, and the code that goes before that piece.
RULE = [
    (
        "rules.py",
        "    clockwise: bool = setting(",
        '    gifts: bool = setting(False, "Whether a 1 may give a card.", says={True: "Gifts."})\n',
    ),
    ("cards/ids.py", ')\n"""The names of the classic deck\'s 82', '    "give", "spare",\n'),
    ("cards/catalog.py", "\n    def cards_named", '        yield from ("give", "spare")\n'),
    ("engine/faces.py", '"first_swap", "first_target")', '"give", '),
    ("engine/faces.py", '    row["first_target"] = ', '    row["give"] = ids["give"]\n'),
    ("events.py", ')\n"""The kinds of', '    "gift",\n'),
    ("events.py", ") = range(len(EVENT_KINDS))", "    GIFT,\n"),
    ("engine/state.py", ")\n(\n    ASK_TURN,", '    "gift",\n'),
    ("engine/state.py", ") = range(len(DECISIONS))", "    ASK_GIFT,\n"),
    (
        "engine/legal.py",
        "    elif phase == engine.ASK_COLOR:",
        "    elif phase == engine.ASK_GIFT:\n        options = 0b11 << (faces.give - faces.draw)\n",
    ),
    (
        "engine/turn.py",
        "    else:\n        end_turn(state, seat)\n    return DONE",
        "    elif state.rules.gifts and faces_of(state).symbol[state.top] == 1:\n"
        "        ask(state, seat, engine.ASK_GIFT)\n",
    ),
    (
        "engine/turn.py",
        "    elif phase == engine.ASK_COLOR:",
        "    elif phase == engine.ASK_GIFT:\n"
        "        announce(state, events.GIFT, seat, NONE)\n"
        "        if action == faces.give:\n"
        "            punish(state, next_seat(state, seat), 1, events.PENALTY)\n"
        "        end_turn(state, seat)\n",
    ),
    ("game/words.py", '    "deal": "{Seat} dealt', '    "gift": "{Seat} thought of a gift.",\n'),
    ("game/words.py", '    "turn": "play or draw"', '    "gift": "give a card, or not",\n'),
]
ENCODING_MODULE = """
from uno_env.encodings.layout import Field, Layout, record_of
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.state import ASK_GIFT

GIFTS = Layout("gifts", 1, Field("asked", (), "A gift is asked"), Field("cards", (), "Held", 112))
GIFTS_RECORD = record_of(GIFTS)

@compiled
def write_gifts(state, seat, out):
    out.asked = state.player == seat and state.phase == ASK_GIFT
    out.cards = state.hand_sizes[seat]
"""
ENCODING = [
    (
        "encodings/observe.py",
        "from uno_env.encodings.history",
        "from uno_env.encodings.gifts import GIFTS, GIFTS_RECORD, write_gifts\n",
    ),
    ("encodings/observe.py", ')}\n"""The `Layout`', ", GIFTS"),
    ("encodings/observe.py", "_CUSTOM = range", "_GIFTS, "),
    (
        "encodings/observe.py",
        "    elif code == _PLANES:",
        "    elif code == _GIFTS:\n"
        "        write_gifts(state, seat, as_record(out, GIFTS_RECORD))\n",
    ),
]
AGENT = [
    ("agents/scripted/agent.py", ")\nRANDOM, ", ', "last"'),
    ("agents/scripted/agent.py", " = range(len(FROZEN_SCRIPTS))", ", LAST"),
    (
        "agents/scripted/agent.py",
        "    if script == UNIFORM:\n        return",
        "    if script == LAST:\n"
        "        action = 255\n"
        "        while not is_legal(state, action):\n"
        "            action -= 1\n"
        "        return action\n",
    ),
]

OLD_GAMES = """
import hashlib, pickle
import numpy as np
from uno_env import BatchEnv, Rules

def old_games(pickled):
    digest, rules = hashlib.sha256(), [Rules(hand_size=2), Rules.preset("party", hand_size=2)]
    for encoding in ("standard", "standard_no_rules", "planes", "history"):
        batch = BatchEnv(rules, 2, 0, encoding=encoding)
        step = batch.reset()
        for _ in range(12):
            step = batch.step(step.action_mask.argmax(axis=1))
            for array in (step.observation, step.action_mask[:, :82], batch.state()):
                digest.update(array.tobytes())
    with open(pickled, "rb") as file:
        game = pickle.load(file)
    for _ in range(12):
        game.step(game.legal_actions()[0])
        digest.update(game.view(0).observation().tobytes())
    return digest.hexdigest()
"""
NEW_GAMES = """
import json, sys
import gymnasium
from uno_env import Game, Record, UnoError, action_name, agents, encodings
from uno_env.game.words import menu

rules = Rules(gifts=True)
position = {"hands": [["red 1", "blue 2", "blue 3"], ["green 4", "green 5"]], "top": "red 5"}
game = Game.from_position(rules, **position)
game.step("red 1")
view = game.view(0)
batch = BatchEnv(rules, 1, 0, positions=[position], encoding="gifts")
step = batch.step(batch.reset().action_mask.argmax(axis=1))
fields = [encodings.STATE.split(batch.state())] + [
    encodings.LAYOUTS[name].split(view.observation(name)) for name in ("standard", "history")
]
found = {
    "old games": old_games(sys.argv[1]),
    "decision": view.decision,
    "mask": [step.action_mask.shape[1], *np.flatnonzero(step.action_mask[0]).tolist()],
    "menu": menu(view, ["Ann", "Bob"]),
    "old decision fields": [float(each["decision"].sum()) for each in fields],
    "new encoding": [step.observation[0].tolist(), view.observation("gifts").tolist()],
    "choices": {
        name: action_name(agents.load(name).act(view))
        for name in ("random", "greedy", "heuristic_v1", "heuristic_v2", "last")
    },
    "described": "Gifts." in rules.describe() and "Gifts." not in Rules().describe(),
}
try:
    agents.load("champion_v1")
except UnoError as error:
    found["old network"] = str(error)
game.step("give")
Record.from_game(game).save("game.json")
found["replayed"] = Record.load("game.json").replay().hand_sizes
found["events"] = [event.kind for event in game.last_events]

other = Game.from_position(Rules(gifts=True, deck="no_mercy"), **position)
other.step("red 1")
found["another deck"] = list(map(action_name, other.legal_actions()))

env = gymnasium.make("uno_env:Uno-v0", rules=rules, opponents="last").unwrapped
hands = [["red 7", "blue 2"], ["red 4", "red 6"]]
env.reset(seed=0, options={"position": {"hands": hands, "top": "red 5"}})
env.step("red 7")
found["new agent in a batch"] = [event.kind for event in env.game.events][:2]
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """What the changed copy does. With the JIT off, every index is checked and nothing compiles."""
    package = tmp_path_factory.mktemp("grown") / "uno_env"
    skipped = shutil.ignore_patterns("__pycache__", "agents", "train")
    shutil.copytree(ROOT / "uno_env", package, ignore=skipped)
    shutil.copytree(ROOT / "agents", package / "agents", ignore=skipped)
    (package / "encodings" / "gifts.py").write_text(ENCODING_MODULE)
    for name, place, code in RULE + ENCODING + AGENT:
        source = (package / name).read_text("utf-8")
        assert source.count(place) == 1, f"{name} has changed: is its recipe still right?"
        (package / name).write_text(source.replace(place, code + place), "utf-8")
    done = subprocess.run(
        [sys.executable, "-c", OLD_GAMES + NEW_GAMES, GAME_OF_THE_FIRST_RELEASE],
        cwd=package.parent,
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_old_rules_and_old_pickles_give_the_same_observations(grown):
    exec(OLD_GAMES, here := {})
    assert grown["old games"] == here["old_games"](GAME_OF_THE_FIRST_RELEASE)


def test_a_new_rule_is_asked_played_described_and_recorded(grown):
    assert grown["decision"] == "gift" and grown["described"]
    assert grown["mask"] == [NUM_ACTIONS + 2, NUM_ACTIONS, NUM_ACTIONS + 1]
    assert grown["another deck"] == ["give", "spare"]
    assert grown["menu"] == ["1. give", "2. spare"]
    assert (grown["events"], grown["replayed"]) == (["gift", "penalty"], [2, 3])


def test_a_new_decision_shows_in_a_new_encoding_alone(grown):
    assert grown["old decision fields"] == [0, 0, 0]
    assert grown["new encoding"] == [[1, 2], [1, 2]]


def test_old_scripts_answer_a_new_decision_legally(grown):
    assert set(grown["choices"].values()) <= {"give", "spare"}


def test_an_old_network_is_refused(grown):
    assert "chooses among 82 actions, and this release has 84" in grown["old network"]


def test_a_new_agent_plays_through_views_and_in_a_batch(grown):
    assert grown["choices"]["last"] == "spare"
    assert grown["new agent in a batch"] == ["play", "draw"]


def test_the_numbers_fit_where_the_engine_keeps_them():
    cards = [Card(f"gale {k}", draw=1, target="chosen") for k in range(MAX_NEW_CARDS)]
    largest = Rules(deck="no_mercy", blank_cards=1, new_cards=cards)
    for rules in (Rules(), Rules(deck="flip"), largest):
        # `options` has a bit for each action from `draw` on.
        room = min(rules.actions.index("draw") + 63, WIDE_ROOM.actions, WRONG_CARD)
        assert len(rules.actions) <= room and len(set(rules.cards)) <= WIDE_ROOM.cards
    assert len(DECISIONS) <= WAITING
    assert len(EVENT_KINDS) < 1 << SEAT_BIT
