"""`llm:MODEL`, against a stand-in server."""

import dataclasses
import itertools
import pickle
from pathlib import Path

import pytest
from chat_server import KEY, MISHAPS, at_random, chat_server

from uno_env import Game, Rules, UnoError, action_name, agents
from uno_env.cli import main

pytest.importorskip("openai")

SHORT = Rules.preset("simple", hand_size=3)


def ask(options=""):
    view = Game.from_position("official", [["red 5", "blue 1"], ["wild"]], "red 7").view(0)
    agent = agents.load(f"llm:org/small:7b{options}")
    return action_name(agent.act(view)), agent


def evaluate(options="", games=8, **more):
    return agents.evaluate(f"llm:small{options}", "random", SHORT, games=games, **more)


def without_counters(result):
    return dataclasses.replace(result, counters={})


def test_it_asks_by_a_schema_and_keeps_the_reasoning_apart():
    with chat_server() as server:
        move, agent = ask(":temperature=0:max_tokens=64:transcript=talk.jsonl")
    (request,), (line,) = server.requests, agents.read_transcript("talk.jsonl")
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["move"]["enum"] == ["red 5", "draw"] and move == "red 5"
    assert (request["model"], request["temperature"], request["max_tokens"]) == (
        "org/small:7b",
        0,
        64,
    )
    assert line["messages"] == [
        *request["messages"],
        {"role": "assistant", "content": '{"move": "red 5"}'},
    ]
    assert line["reasoning"] == "Move: draw"
    assert (agent.counters["input_tokens"], agent.counters["output_tokens"]) == (500, 10)


@pytest.mark.parametrize(("form", "refusals"), [("tool", 1), ("text", 2)])
def test_it_finds_once_how_the_server_can_be_asked(form, refusals):
    with chat_server(forms=[form]) as server:
        counters = evaluate(games=2, workers=1).counters
    assert len(server.requests) - refusals == counters["moves"] > 1


def test_a_tool_call_may_come_parsed():
    with chat_server(lambda *_: {"tool_calls": [{"function": {"arguments": {"move": "draw"}}}]}):
        assert ask()[0] == "draw"


def test_a_failing_server_gives_the_result_of_a_sound_one():
    with chat_server():
        sound = evaluate(games=6, workers=1)
    with chat_server(at_random(0.4)) as server:
        result = evaluate(":timeout=0.3", games=6, workers=6)
    assert all(server.mishaps[each] for each in MISHAPS)
    assert without_counters(result) == without_counters(sound) and not result.counters["retries"]


def test_an_outage_stops_the_command_and_the_same_one_goes_on(capfd):
    command = ["eval", "llm:small:patience=0", "--hand-size", "3", "--games", "6", "--workers", "2"]
    with chat_server() as server:
        assert main(command) == 0
    whole, asked = capfd.readouterr().out, server.requests
    assert "the best move" in whole and not list(Path().iterdir())
    mishaps = itertools.cycle(["503", "null content"])
    with chat_server(lambda number, _: next(mishaps) if number > len(asked) * 0.7 else None):
        assert main(command) != 0
    assert "the same command goes on" in capfd.readouterr().err
    (transcript,) = Path().glob("unfinished-*/transcript.jsonl")
    paid = [line["messages"][:1] for line in agents.read_transcript(transcript)]
    with chat_server() as server:
        assert main(command) == 0
    assert capfd.readouterr().out == whole and not list(Path().iterdir())
    assert paid and len(server.requests) == len(asked) - len(paid)


def test_a_budget_stops_between_games_and_can_be_raised():
    with chat_server() as server:
        whole = evaluate(games=8)
        budget, server.tokens = (needed := server.tokens) * 2 // 3, 0
        for _ in range(2):
            with pytest.raises(agents.ServiceError, match=r"Raise :budget=.* So far, llm:small w"):
                evaluate(f":budget={budget}", 8, out="out", workers=32)
            assert 0 < server.tokens <= budget
        assert evaluate(":budget=2e6", 8, out="out") == whole
    assert (
        server.tokens == needed == whole.counters["input_tokens"] + whole.counters["output_tokens"]
    )


def test_a_budget_holds_within_a_game_and_over_several_tables():
    with chat_server() as server, pytest.raises(agents.ServiceError, match="budget of 600"):
        agents.evaluate("llm:small:budget=600")
    assert len(server.requests) == 2 and not list(Path().iterdir())
    with chat_server() as server:
        tables = [SHORT, dataclasses.replace(SHORT, players=3)]
        agents.evaluate_tables("llm:small", "random", tables, games=2)
        budget, server.tokens = server.tokens - 1000, 0
        for _ in range(2):  # The second time, the first table's tokens are only in its log.
            with pytest.raises(agents.ServiceError, match="budget"):
                agents.evaluate_tables(f"llm:small:budget={budget}", "random", tables, games=2)


@pytest.mark.parametrize("message", [{"content": ""}, {"refusal": "No."}, "cut off"])
def test_a_model_that_gives_no_move_forfeits(message):
    with chat_server(lambda *_: message):
        result = evaluate(games=2)
    assert (result.win_rate, result.counters["forfeits"], result.move_quality) == (0, 2, None)


@pytest.mark.parametrize("status", ["401", "404", "307"])
def test_a_refusal_is_reported_at_once_and_without_the_key(status):
    with chat_server(lambda *_: status) as server, pytest.raises(agents.ServiceError) as error:
        evaluate(workers=1)
    assert f"{status}, No, Bearer [the key]" in str(error.value) and len(server.requests) == 1


def test_the_key_reaches_no_file_and_no_pickle():
    with chat_server(lambda *_: {"content": f"Move: {KEY}", "reasoning": KEY}):
        evaluate(games=1, out="out", records=1)
        assert KEY.encode() not in pickle.dumps(agents.load("llm:small"))
    written = "".join(path.read_text() for path in Path("out").rglob("*.json*"))
    assert "[the key]" in written and KEY[:8] not in written


def test_it_picks_no_address_by_itself(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(UnoError, match="Set OPENAI_BASE_URL"):
        agents.load("llm:small")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("llm:", "Name the model"),
        ("llm:budget=5", "Name the model"),
        ("llm:small:budgt=5", "Did you mean 'budget'"),
        ("llm:small:budget=lots", "budget, in tokens, must be"),
        ("llm:small:answer=json", "Unknown answer"),
    ],
)
def test_bad_options_are_refused(text, message):
    with chat_server(), pytest.raises(UnoError, match=message):
        agents.load(text)
