"""A user's own reply function in evaluations and tournaments."""

import time
from collections import Counter
from pathlib import Path

import pytest

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena import move_quality
from uno_env.agents.arena.log import GameLog

SHORT = Rules.preset("simple", hand_size=3)
MODEL = """
import os
from uno_env import agents

calls = 0

def reply(prompt):
    global calls
    if (calls := calls + 1) > int(os.environ["UP_FOR"]):
        raise ConnectionError("503")
    return "Move: 1"

def model():
    global calls
    calls = 0
    return agents.TextAgent(reply, name="model", patience=0)
"""


def talker(answer="Move: 1", up_for=10**9, **options):
    calls = iter(range(up_for))

    def reply(prompt):
        next(calls)
        return answer

    return agents.TextAgent(reply, patience=0, **options)


def evaluate(agent, **options):
    return agents.evaluate(agent, "random", SHORT, **{"games": 8} | options)


def test_a_model_that_never_answers_loses_every_game():
    result = agents.evaluate(talker(""), games=8, records=1, out="out", reduce_luck=True)
    assert (result.win_rate, result.counters["forfeits"]) == (0, 8)
    assert agents.evaluate("random", talker(""), games=4).win_rate == 1
    assert agents.evaluate(talker("")).games == 100


@pytest.mark.parametrize("limit", [None, 5])
def test_an_outage_costs_no_game_of_a_tournament(limit, monkeypatch):
    def hold(up_for, out):
        monkeypatch.setenv("UP_FOR", str(up_for))
        entrants = ["model.py:model", "random"]
        return agents.tournament(entrants, SHORT, games=8, workers=1, out=out, time_limit=limit)

    Path("model.py").write_text(MODEL)
    with pytest.raises(agents.ServiceError, match=r"503 \(model.py, line 10\).* keeps the \d game"):
        hold(40, "league")
    if limit is None:
        result = hold(10**9, "league")
        assert result == hold(10**9, "unbroken")
        assert [(one.forfeits, bool(one.move_quality)) for one in result.standings] in (
            [(0, True), (0, False)],
            [(0, False), (0, True)],
        )


def test_a_slow_service_is_no_fault():
    slow = agents.TextAgent(lambda prompt: time.sleep(0.003) or "Move: 1")
    assert evaluate(slow, games=1, time_limit=0.001).games == 1


def test_an_object_finishes_what_was_stopped_if_its_function_is_the_same():
    with pytest.raises(agents.ServiceError, match="So far, text wins"):
        evaluate(talker(up_for=40), out="out")
    with pytest.raises(UnoError, match="another experiment"):
        evaluate(talker("Move: 2"), out="out")
    assert evaluate(talker(), out="out") == evaluate(talker())


def test_a_transcript_has_each_exchange_once_with_its_result(monkeypatch):
    def fail_at_game_3(log, played, append=GameLog.append):
        if played.first == 3:
            raise KeyboardInterrupt
        append(log, played)

    whole = evaluate(talker(transcript="talk.jsonl"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(GameLog, "append", fail_at_game_3)
        evaluate(talker(transcript="talk.jsonl"), out="out")
    with Path("talk.jsonl").open("a") as file:
        file.write('{"format": "uno-env transcript", "vers')
    evaluate(talker(transcript="talk.jsonl"), out="out")

    lines, count = list(agents.read_transcript("talk.jsonl")), whole.counters["moves"]
    assert list(Counter(line.pop("experiment") for line in lines).values()) == [count, count]
    assert lines[:count] == lines[count:]
    wins = {line["game"]: line["win"] for line in lines}
    assert len(wins) > 4 and sum(wins.values()) == pytest.approx(8 * whole.win_rate, abs=1)
    assert all(line["place"] == 2 - line["win"] for line in lines)


def test_moves_are_rated_by_the_chance_that_they_give_up(monkeypatch):
    monkeypatch.setattr(move_quality, "PLAYOUTS", 200)
    # The skip wins, and the 1 gives the opponent a chance to go out.
    position = {"hands": [["red 1", "red skip"], ["red 3"]], "top": "red 5"}

    def quality(move):
        agent = agents.TextAgent(lambda prompt: move if f". {move}" in prompt else "1")
        rules = Rules.preset("simple", voluntary_draw=False)
        return agents.evaluate(agent, "random", rules, positions=[position], games=8).move_quality

    good, bad = quality("red skip"), quality("red 1")
    assert (good.moves, good.cost, good.best) == (4, 0, 1)
    assert bad.cost == pytest.approx(2 * bad.uniform_cost) and bad.cost > 0.1
    assert (bad.best, bad.uniform_best) == (0, 0.5)
    assert 0.3 < good.best_interval[0] < 0.7


def test_the_moves_of_one_game_count_as_one_sample():
    rated = [
        move_quality.RatedMoves(game, 0, 50, game % 2 * 5, game % 2 * 50, 0, 0)
        for game in range(20)
    ]
    quality = move_quality.move_quality(rated, 0)
    assert quality.cost_interval == pytest.approx((0.026, 0.074), abs=1e-3)
    assert quality.best_interval == pytest.approx((0.295, 0.705), abs=1e-2)
