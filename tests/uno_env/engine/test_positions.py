"""Positions with a known outcome, many of them mistakes that other UNO engines have made."""

import json
from pathlib import Path

import pytest
from positions import legal

from uno_env import Game, Rules

LINES = Path(__file__).with_name("positions.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["name"])
def test_position(case):
    options = dict(case["rules"])
    game = Game.from_position(Rules.preset(options.pop("preset"), **options), **case["position"])
    for action in case["actions"]:
        game.step(action)

    for name, expected in case["expect"].items():
        if name == "legal":
            assert legal(game) == set(expected)
        else:
            assert getattr(game, name) == expected, name
