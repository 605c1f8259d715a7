import json
import random
import re
from pathlib import Path

import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, Rules, UnoError, action_id, agents
from uno_env.agents import TextAgent

PROMPTS = Path(__file__).parents[2] / "fixtures" / "prompts"


def a_view():
    return Game.from_position("official", [["red 5", "red 6", "blue 1"], ["wild"]], "red 7").view(0)


def first_listed(prompt):
    return "I think so.\nMove: " + re.search(r"^1\. (.*)", prompt, re.MULTILINE)[1]


def test_the_prompt_changes_only_with_its_version():
    rules = Rules.preset("party", players=4, teams=True, scoring="collect")
    hands = [["red 7", "blue 1"], ["red +2", "wild"], ["green 3"], ["blue +2", "red 2"]]
    game = Game.from_position(rules, hands, "red 3", draw_pile=["blue 9"] * 2, direction=-1)
    for action in ("red 7", "swap 1", "draw", "draw", "red +2"):
        game.step(action)
    agent = TextAgent(first_listed)
    stored = (PROMPTS / f"version_{agent.prompt_version}.txt").read_text()
    assert agent.prompt(game.view(game.current_player)) + "\n" == stored


def test_the_prompt_tells_nothing_of_the_hidden_cards():
    view, agent = a_view(), TextAgent(first_listed)
    assert agent.prompt(view.sample(1).view(0)) == agent.prompt(view.sample(2).view(0))


@pytest.mark.parametrize("seed", range(10))
def test_a_model_that_copies_a_listed_move_is_understood_under_any_rules(seed):
    rng = random.Random(seed)
    game, choices = Game(random_rules(rng, max_steps=80), seed), 0

    def copy_a_line(prompt):
        return re.search(rf"^{number}\. .*", prompt, re.MULTILINE)[0]

    agent = TextAgent(copy_a_line)
    for action in play_randomly(game, rng):
        number = game.legal_actions().index(action) + 1
        choices += len(game.legal_actions()) > 1
        assert agent.act(game.view(game.current_player)) == action
    assert agent.counters == {"moves": choices, "retries": 0, "fallbacks": 0}


def test_it_retries_with_the_reason_and_saves_each_exchange(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    replies, path = iter([None, "blue 1", "Red 6!"]), tmp_path / "talk.jsonl"
    agent = TextAgent(lambda prompt: next(replies), transcript="~/talk.jsonl", seed=7)
    assert agent.act(a_view()) == action_id("red 6")
    assert agent.counters == {"moves": 1, "retries": 2, "fallbacks": 0}

    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert lines[0] == {
        "format": "uno-env transcript",
        "version": 1,
        "prompt_version": 1,
        "agent": "text",
        "seed": 7,
        "seat": 0,
        "attempt": 0,
        "prompt": agent.prompt(a_view()),
        "reply": "",
        "move": None,
        "fault": "It named no move.",
    }
    assert [line["move"] for line in lines] == [None, None, "red 6"]
    assert lines[2]["prompt"].startswith(lines[0]["prompt"])
    assert "'blue 1' isn't legal now." in lines[2]["prompt"]


def test_it_falls_back_on_random():
    agent, fallback = TextAgent(lambda prompt: "Hello!", retries=1), agents.load("random")
    for seed in range(10):
        agent.reset(seed)
        fallback.reset(seed)
        assert agent.act(a_view()) == fallback.act(a_view())
    assert agent.counters == {"moves": 10, "retries": 10, "fallbacks": 10}


def test_results_show_how_often_it_fell_back():
    agent = TextAgent(lambda prompt: "Hello!", retries=0)
    counters = agents.evaluate(agent, "random", games=2, workers=1).counters
    assert counters["fallbacks"] == counters["moves"] > 0


def test_faults_of_the_function_are_not_taken_for_bad_play(tmp_path):
    with pytest.raises(ZeroDivisionError):
        TextAgent(lambda prompt: 1 / 0).act(a_view())
    with pytest.raises(UnoError, match="must return the reply as text"):
        TextAgent(lambda prompt: {"text": "red 5"}).act(a_view())
    with pytest.raises(UnoError, match="Give a function"):
        TextAgent("a model's name")
    with pytest.raises(UnoError, match=r"talk\.jsonl: No such file"):
        TextAgent(first_listed, transcript=tmp_path / "missing" / "talk.jsonl")
