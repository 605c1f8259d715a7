import random
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from random_play import play_randomly, random_rules

from uno_env import Game, Rules, UnoError, action_id, agents
from uno_env.agents import TextAgent
from uno_env.agents.text import service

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


def test_the_prompt_for_another_deck_changes_only_with_its_version():
    hands = [["red flip", "blue 1"], ["red 2", "wild +2/pink 2"], ["green 3/pink flip"]]
    game = Game.from_position("flip", hands, "red 3", discards=["green 6/pink 5"])
    game.step("red flip")
    agent = TextAgent(first_listed)
    stored = (PROMPTS / f"version_{agent.prompt_version}_flip.txt").read_text()
    assert agent.prompt(game.view(game.current_player)) + "\n" == stored


def test_the_prompt_tells_nothing_of_the_hidden_cards():
    view, agent = a_view(), TextAgent(first_listed)
    assert agent.prompt(view.sample(1).view(0)) == agent.prompt(view.sample(2).view(0))


@pytest.mark.parametrize("seed", range(24))
def test_a_model_that_copies_a_listed_move_is_understood_under_any_rules(seed):
    rng = random.Random(seed)
    game, choices = Game(random_rules(rng, max_steps=50, any_deck=seed % 3), seed), 0

    def copy_a_line(prompt):
        return re.search(rf"^{number}\. .*", prompt, re.MULTILINE)[0]

    agent = TextAgent(copy_a_line)
    for action in play_randomly(game, rng):
        number = game.legal_actions().index(action) + 1
        choices += len(game.legal_actions()) > 1
        assert agent.act(game.view(game.current_player)) == action
    assert agent.counters == {"moves": choices, "retries": 0, "forfeits": 0, "fallbacks": 0}


def test_it_retries_with_the_reason_and_saves_each_exchange(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    replies = iter([None, "blue 1", "Red 6!"])
    agent = TextAgent(lambda prompt: next(replies), transcript="~/talk.jsonl", seed=7)
    assert agent.act(a_view()) == action_id("red 6")
    assert agent.counters == {"moves": 1, "retries": 2, "forfeits": 0, "fallbacks": 0}

    first, _, last = lines = list(agents.read_transcript(tmp_path / "talk.jsonl"))
    prompt = agent.prompt(a_view())
    assert first["messages"] == [
        {"role": "user", "content": prompt},
        {"role": "assistant", "content": ""},
    ]
    assert (first["agent"], first["seed"], first["seat"], first["game"]) == ("text", 7, 0, None)
    assert [line["move"] for line in lines] == ["", "", "red 6"]
    assert last["messages"][0]["content"].startswith(prompt)
    assert "'blue 1' isn't legal now." in last["messages"][0]["content"]


def test_random_moves_for_it_only_if_that_is_asked_for():
    with pytest.raises(agents.AgentError, match="gave no legal move"):
        TextAgent(lambda prompt: "Hello!").act(a_view())
    agent = TextAgent(lambda prompt: "Hello!", retries=1, fallback="random")
    fallback = agents.load("random")
    for seed in range(10):
        agent.reset(seed)
        fallback.reset(seed)
        assert agent.act(a_view()) == fallback.act(a_view())
    assert agent.counters == {"moves": 10, "retries": 10, "forfeits": 0, "fallbacks": 10}


@pytest.fixture
def waits(monkeypatch):
    """The service's waits, which pass on a clock of their own."""
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=lambda: 1 + sum(waits))
    monkeypatch.setattr(service, "time", clock)
    return waits


def failing(*errors):
    left = list(errors)

    def reply(prompt):
        if left:
            raise left.pop(0)
        return "red 6"

    return reply


def test_a_failure_is_retried_ever_more_slowly_until_patience_ends(waits):
    agent = TextAgent(failing(*[ConnectionError("503")] * 5, KeyError("choices")))
    assert agent.act(a_view()) == action_id("red 6") and agent.counters["retries"] == 0
    assert len(waits) == 6 and waits == sorted(waits)
    waits.clear()
    with pytest.raises(agents.ServiceError, match=r"failed \d+ times: OSError: 503"):
        TextAgent(failing(*[OSError("503")] * 99), patience=30).act(a_view())
    assert sum(waits) == pytest.approx(30)


def test_null_content_that_breaks_the_function_is_retried(waits):
    contents = [None, "red 6 "]
    assert TextAgent(lambda prompt: contents.pop(0).strip()).act(a_view()) == action_id("red 6")


@pytest.mark.parametrize(("key", "shown"), [("sk-1234", "[the key]"), ("none", "none")])
def test_a_short_key_is_masked_unless_it_is_a_mere_word(key, shown, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert service.without_key(f"Wrong key {key}") == f"Wrong key {shown}"


def test_it_waits_as_long_as_the_server_asks(waits):
    error = OSError()
    error.response = SimpleNamespace(status_code=429, headers={"retry-after": "17"})
    TextAgent(failing(error)).act(a_view())
    assert waits == [17]


def test_mistakes_are_reported_at_once(tmp_path, waits):
    with pytest.raises(ZeroDivisionError):
        TextAgent(lambda prompt: 1 / 0).act(a_view())
    with pytest.raises(UnoError, match="must return the reply as text"):
        TextAgent(lambda prompt: {"text": "red 5"}).act(a_view())
    with pytest.raises(UnoError, match="Give a function"):
        TextAgent("a model's name")
    with pytest.raises(UnoError, match=r"talk\.jsonl: No such file"):
        TextAgent(first_listed, transcript=tmp_path / "missing" / "talk.jsonl")
    assert not waits


@pytest.mark.parametrize(("cut", "lines"), [(1, 3), (2, 2), (500, 2), (-5, 2)])
def test_a_torn_line_is_dropped_and_a_whole_one_kept(tmp_path, cut, lines):
    path = tmp_path / "talk.jsonl"
    agent = TextAgent(first_listed, transcript=path)
    agent.act(a_view())
    path.write_bytes((line := path.read_bytes()) + line[:-cut])
    assert len(list(agents.read_transcript(path))) == lines - 1
    agent.act(a_view())
    assert path.read_bytes() == line * lines
