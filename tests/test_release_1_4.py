"""A working folder that release 1.4 (commit 8ea6987) wrote, with a file of each format, opens.

Its `expected/` holds what that release itself gave.
"""

import csv
import io
import json
import pickle
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from promises import FIXTURES, read

from uno_env import Game, Record, Rules, View, action_name, agents
from uno_env.agents.arena.execution import executors
from uno_env.cli import main

STORED = FIXTURES / "release_1_4"
COMMANDS, GAMES, PLAYERS, SHARDS, VIEW = (
    read(STORED / "expected" / f"{name}.json")
    for name in ("commands", "games", "players", "shards", "view")
)


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "work"))
    yield
    for module in ("my_bot", "my_net", "tactics"):
        sys.modules.pop(module, None)


@pytest.fixture
def uno(capfd):
    def run(command):
        status = main([*shlex.split(command), "--json"])
        out, error = capfd.readouterr()
        assert status == 0, error
        return json.loads(out)

    return run


def views():
    positions = read(STORED / "positions.json")["positions"]
    return [Game.from_position("official", **position).view(0) for position in positions]


def assert_plays_as(agent, expected):
    agent.reset(0)
    for view, opinion in zip(views(), expected, strict=True):
        assert agent.probabilities(view) == pytest.approx(opinion["probabilities"], abs=1e-5)
        assert agent.win_estimate(view) == pytest.approx(opinion["win_estimate"], abs=1e-5)
        # Another processor may break a tie between two colours the other way.
        chance = opinion["probabilities"][action_name(agent.act(view))]
        assert chance == pytest.approx(opinion["probabilities"][opinion["action"]], abs=1e-5)


@pytest.mark.parametrize("name", PLAYERS)
def test_a_stored_player_plays_the_same(name):
    assert_plays_as(agents.load(name), PLAYERS[name])


def metrics(run):
    with Path(run, "metrics.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("run", "optimizer"),
    [
        ("finished_run", "soap"),
        ("unfinished_run", "adam"),
        ("own_run", "adam"),
        ("memory_run", "adam"),
    ],
)
def test_a_run_resumes_with_its_settings(run, optimizer):
    from uno_env.train import TrainConfig, resume

    config, before = Path(run, "config.toml"), metrics(run)
    # At so low a rate, the player at the end is still that of the checkpoint.
    text = re.sub(r"learning_rate = .*", "learning_rate = 1e-8", config.read_text())
    # Some of these players stall, so one evaluation will do.
    text = text.replace("eval_games = 20", f"eval_games = {2 * (run == 'finished_run')}")
    config.write_text(text.replace("steps = 700", "steps = 1000"))
    resume(run, progress=False, trust=True)
    after = metrics(run)
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=False))
    assert [int(row["update"]) for row in after] == list(range(1, len(after) + 1))
    assert int(before[-1]["steps"]) < 1000 <= int(after[-1]["steps"])
    settings = TrainConfig.load(config)
    assert (settings.optimizer, settings.gae_lambda) == (optimizer, 0.8)
    assert "heuristic_v1" in settings.opponents
    name = run if run in PLAYERS else f"{run}:trust=true"
    assert_plays_as(agents.load(name), PLAYERS[name])


@pytest.mark.parametrize(("grid", "out"), [("grid.toml", "sweep"), ("own_grid.toml", "own_sweep")])
def test_a_sweep_keeps_its_runs_and_goes_on(uno, grid, out, monkeypatch):
    pytest.importorskip("torch")
    # Each new process would import torch.
    monkeypatch.setattr(executors, "in_processes", lambda function, _: executors.here(function))
    Path(grid).write_text(Path(grid).read_text().replace("[0, 1]", "[0, 1, 2]"))
    rows = uno(f"sweep {grid} --out {out} --workers 1")["rows"]
    # The release kept no copy of a user's code, so its runs aren't pooled with new ones.
    mark, seeds = (" (earlier code)", 2) if out == "own_sweep" else ("", 3)
    kept = [row for row in rows if row["settings"].endswith(mark)]
    for old, new in zip(read(STORED / out / "summary.json")["rows"], kept, strict=True):
        assert (new["settings"], new["seeds"]) == (old["settings"] + mark, seeds)
        assert new["win_rates"][:2] == old["win_rates"]
    assert sum(row["seeds"] for row in rows) == 6
    for weights in Path(STORED, out).rglob("weights.safetensors"):
        assert weights.relative_to(STORED).read_bytes() == weights.read_bytes()


def test_a_sweep_goes_on_with_the_default_sizes_that_it_began_with(uno):
    pytest.importorskip("torch")
    for name, size in {"games": 512, "rollout_size": 16_384, "batch_size": 2048}.items():
        files = dict.fromkeys(Path("sweep").rglob("config.toml"), f"{name} = {size}")
        for file, line in (files | {Path("grid.toml"): ""}).items():
            file.write_text(re.sub(f"(?m)^{name} = .*", line, file.read_text()))
    assert {row["seeds"] for row in uno("sweep grid.toml --out sweep --workers 1")["rows"]} == {2}


def figures(value, path=""):
    """Each number of a result, by its place. Players' names are left out, as they became exact.

    So is the interval with less luck, which that release made too narrow.
    """
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, each in items:
            if key != "version" and f"{path}/{key}" != "/luck_reduced/interval":
                yield from figures(each, f"{path}/{str(key).split('_v')[0]}")
    elif isinstance(value, int | float):
        yield path, value


def assert_same_figures(result, stored):
    found, expected = dict(figures(result)), dict(figures(read(STORED / stored)))
    assert {path: found.get(path) for path in expected} == pytest.approx(expected, abs=1e-3)


def logged_games(folder):
    return Path(folder, "games.jsonl").read_text().splitlines()[1:]


def forfeits_in(tournament):
    return {each["name"]: each["forfeits"] for each in tournament["standings"] if each["forfeits"]}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_log_gives_its_result_without_playing(uno, name):
    result, folder = uno(COMMANDS[name]), Path("logs", name)
    assert logged_games(folder) == logged_games(STORED / folder)
    stored = read(STORED / folder / "results.json")
    if name == "stalled_by_one":  # The games that the opponent stalled are its losses today.
        assert (result["games"], result["truncated"]) == (stored["games"], stored["truncated"])
        gain = result["win_rate"] - stored["win_rate"]
        assert gain == pytest.approx(stored["truncated"] / stored["games"]) and gain > 0
    elif name == "forfeit":  # A forfeit tells of the offender alone today, so the ratings differ.
        assert result["games"] == stored["games"]
        assert forfeits_in(result) == forfeits_in(stored) != {}
    else:
        assert_same_figures(result, folder / "results.json")


def test_the_log_of_a_network_in_memory_gives_its_result():
    folder, network = Path("logs", "network_in_memory"), agents.load("finished_run")
    result = agents.evaluate(network, "greedy", games=20, workers=1, out=folder)
    assert logged_games(folder) == logged_games(STORED / folder)
    assert_same_figures(result.to_dict(), folder / "results.json")


@pytest.mark.parametrize("name", ["evaluation", "weights"])
def test_a_log_takes_more_games(uno, name):
    assert uno(f"{COMMANDS[name]} --games 24")["games"] == 24
    stored = logged_games(STORED / "logs" / name)
    assert logged_games(f"logs/{name}")[: len(stored)] == stored


def table_of(game):
    return {
        "hands": [game.hand(seat) for seat in range(game.rules.players)],
        "top_card": game.top_card,
        "scores": game.scores,
        "places": game.places,
        "is_over": game.is_over,
        "events": len(game.events),
    }


def unpickle(name):
    return pickle.loads(Path("pickles", f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", GAMES)
def test_a_pickled_game_plays_on_as_it_would_have(name):
    game = unpickle(name)
    assert table_of(game) == GAMES[name]["stored"]
    while not game.is_over:
        game.step(game.legal_actions()[0])
    assert table_of(game) == GAMES[name]["played_on"]


@pytest.mark.parametrize("name", sorted(GAMES.keys() - {"sampled"}))
def test_a_record_replays_the_pickled_game(name):
    record = Record.load(f"records/{name}.json")
    assert table_of(record.replay()) == GAMES[name]["stored"]
    assert record.moves == Record.from_game(unpickle(name)).moves


def test_pickled_rules_equal_new_ones():
    blanks = {"blank_cards": 2, "blank_effect": "swap_hands"}
    deck = "classic without yellow, 0"
    fresh = Rules(players=3, hand_size=4, deck=deck, last_card="no_wild", **blanks)
    assert {unpickle("rules")} == {fresh}


def test_a_view_shows_what_it_showed():
    for view in (unpickle("view"), View.from_dict(read(STORED / "view.json"))):
        assert (view.hand, view.legal_actions) == (VIEW["hand"], VIEW["legal_actions"])
        assert view.information_state() == VIEW["information_state"]
        assert view.observation().sum() == pytest.approx(VIEW["observation_sum"], abs=0.01)


def test_shards_hold_their_rows():
    [shard] = agents.load_shards("shards")
    for name in ("actions", "returns", "seeds"):
        assert getattr(shard, name).tolist() == SHARDS[name]
    assert shard.observations.sum() == pytest.approx(SHARDS["observation_sum"], abs=0.01)


def test_solved_tables_are_as_strong_as_they_were():
    solution, attack = read(STORED / "solution.json"), read(STORED / "exploitability.json")
    rules = Rules.from_dict(solution["rules"])
    found = agents.exploitability("equilibrium.safetensors", rules)
    assert found == pytest.approx(solution["exploitability"], abs=1e-6)
    assert agents.load("response.safetensors").metadata["reward"] == attack["exploitability"]


def test_a_suite_gives_the_same_figures(uno):
    assert_same_figures(uno("eval greedy --suite --games 12 --workers 1"), "suite.json")


def test_a_played_game_and_its_log_give_their_results(uno):
    assert_same_figures(uno("results played"), "folder_results.json")


def test_a_record_gets_the_same_review(uno):
    review = uno("review records/from_a_position.json --seat 0 --playouts 20")
    assert_same_figures(review, "review.json")


def test_protocol_lines_get_the_same_answers(monkeypatch, capfd):
    lines = io.BytesIO(Path("protocol.jsonl").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(lines))
    assert main(["agent", "greedy"]) == 0
    assert capfd.readouterr().out == Path("protocol_answers.txt").read_text()


def test_a_transcript_is_added_to_and_read_in_one_layout():
    path, game = Path("transcript.jsonl"), Game(seed=0)
    agents.TextAgent(lambda prompt: "draw", transcript=path).act(game.view(game.current_player))
    (old, new), stored = agents.read_transcript(path), read(STORED / path)
    assert json.loads(path.read_text().splitlines()[0]) == stored and old == new
    assert [each["content"] for each in old["messages"]] == [stored["prompt"], stored["reply"]]


def test_an_onnx_model_plays_as_its_run():
    pytest.importorskip("onnxruntime")
    assert_plays_as(agents.load("player.onnx"), PLAYERS["finished_run"])
