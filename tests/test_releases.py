"""The working folders that releases wrote open. Each `expected/` holds what its release gave.

That of 1.4 (commit 8ea6987) has a file of each format, and a later one has what was new.
"""

import csv
import io
import json
import pickle
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from promises import FIXTURES, read

from uno_env import Game, Record, Rules, View, agents
from uno_env.agents.arena.execution import executors
from uno_env.cli import main
from uno_env.rule_lists import read_rules

RELEASES = ["1_4", "2_0"]
STORED = FIXTURES / "release_1_4"
every_release = pytest.mark.parametrize("release", RELEASES)


def expected(kind):
    return read(Path("expected", f"{kind}.json"))


def each_of(kind, without=""):
    """Runs a test for every release, and every name that it has a result for."""
    files = {each: FIXTURES / f"release_{each}" / "expected" / f"{kind}.json" for each in RELEASES}
    cases = [(each, name) for each in RELEASES for name in read(files[each]) if name != without]
    return pytest.mark.parametrize(("release", "name"), cases)


@pytest.fixture
def release():
    """That of a test that names none."""
    return "1_4"


@pytest.fixture(autouse=True)
def working_folder(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / f"release_{release}", tmp_path / "work"))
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
    positions = read(Path("positions.json"))["positions"]
    rules = "flip" if "side" in positions[0] else "official"
    return [Game.from_position(rules, **position).view(0) for position in positions]


def assert_plays_as(agent, name):
    agent.reset(0)
    for view, opinion in zip(views(), expected("players")[name], strict=True):
        assert agent.probabilities(view) == pytest.approx(opinion["probabilities"], abs=1e-5)
        assert agent.win_estimate(view) == pytest.approx(opinion["win_estimate"], abs=1e-5)
        # Another processor may break a tie between two colours the other way.
        chance = opinion["probabilities"][view.rules.actions[agent.act(view)]]
        assert chance == pytest.approx(opinion["probabilities"][opinion["action"]], abs=1e-5)


@each_of("players")
def test_a_stored_player_plays_the_same(name):
    assert_plays_as(agents.load(name), name)


def metrics(run):
    with Path(run, "metrics.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def resumed(run, eval_games=0):
    """The settings of a run that has gone on from its checkpoint, with no gap in its metrics."""
    from uno_env.train import TrainConfig, resume

    config, before = Path(run, "config.toml"), metrics(run)
    # At so low a rate, the player at the end is still that of the checkpoint.
    text = config.read_text()
    for key, value in {"learning_rate": 1e-8, "steps": 1000, "eval_games": eval_games}.items():
        text = re.sub(f"(?m)^{key} = .*", f"{key} = {value}", text)
    config.write_text(text)
    resume(run, progress=False, trust=True)
    after = metrics(run)
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=False))
    assert [int(row["update"]) for row in after] == list(range(1, len(after) + 1))
    assert int(before[-1]["steps"]) < 1000 <= int(after[-1]["steps"])
    name = run if run in expected("players") else f"{run}:trust=true"
    assert_plays_as(agents.load(name), name)
    return TrainConfig.load(config)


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
    settings = resumed(run, eval_games=2 * (run == "finished_run"))  # The others may stall.
    assert (settings.optimizer, settings.gae_lambda) == (optimizer, 0.8)
    assert "heuristic_v1" in settings.opponents


@pytest.mark.parametrize("release", ["2_0"])
@pytest.mark.parametrize(
    ("run", "algorithm", "series"),
    [("nfsp_run", "nfsp", 1), ("dqn_run", "dqn", 1), ("series_run", "ppo", 2)],
)
def test_a_run_on_other_cards_resumes_with_its_algorithm(run, algorithm, series):
    settings = resumed(run)
    assert (settings.algorithm, settings.series) == (algorithm, series)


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


@pytest.mark.parametrize("release", ["2_0"])
def test_a_sweep_of_algorithms_gives_its_summary_without_training(uno):
    pytest.importorskip("torch")
    summary, checkpoints = read(Path("sweep/summary.json")), sorted(Path("sweep").rglob("checkp*"))
    before = [path.read_bytes() for path in checkpoints]
    assert_same_figures(uno("sweep grid.toml --out sweep --workers 1"), summary)
    assert [path.read_bytes() for path in checkpoints] == before != []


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
    found, wanted = dict(figures(result)), dict(figures(stored))
    assert {path: found.get(path) for path in wanted} == pytest.approx(wanted, abs=1e-3)


def logged_games(folder):
    return Path(folder, "games.jsonl").read_text().splitlines()[1:]


def forfeits_in(tournament):
    return {each["name"]: each["forfeits"] for each in tournament["standings"] if each["forfeits"]}


@each_of("commands")
def test_a_log_gives_its_result_without_playing(uno, name):
    folder = Path("logs", name)
    games, stored = logged_games(folder), read(folder / "results.json")
    result = uno(expected("commands")[name])
    assert logged_games(folder) == games
    if name == "stalled_by_one":  # The games that the opponent stalled are its losses today.
        assert (result["games"], result["truncated"]) == (stored["games"], stored["truncated"])
        gain = result["win_rate"] - stored["win_rate"]
        assert gain == pytest.approx(stored["truncated"] / stored["games"]) and gain > 0
    elif name == "forfeit":  # A forfeit tells of the offender alone today, so the ratings differ.
        assert result["games"] == stored["games"]
        assert forfeits_in(result) == forfeits_in(stored) != {}
    else:
        assert_same_figures(result, stored)


def test_the_log_of_a_network_in_memory_gives_its_result():
    folder, network = Path("logs", "network_in_memory"), agents.load("finished_run")
    result = agents.evaluate(network, "greedy", games=20, workers=1, out=folder)
    assert logged_games(folder) == logged_games(STORED / folder)
    assert_same_figures(result.to_dict(), read(STORED / folder / "results.json"))


@pytest.mark.parametrize("name", ["evaluation", "weights"])
def test_a_log_takes_more_games(uno, name):
    assert uno(f"{expected('commands')[name]} --games 24")["games"] == 24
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


@each_of("games")
def test_a_pickled_game_plays_on_as_it_would_have(name):
    game = unpickle(name)
    assert table_of(game) == expected("games")[name]["stored"]
    while not game.is_over:
        game.step(game.legal_actions()[0])
    assert table_of(game) == expected("games")[name]["played_on"]


@each_of("games", without="sampled")
def test_a_record_replays_the_pickled_game(name):
    record = Record.load(f"records/{name}.json")
    assert table_of(record.replay()) == expected("games")[name]["stored"]
    assert record.moves == Record.from_game(unpickle(name)).moves


@pytest.mark.parametrize("release", ["2_0"])
def test_a_record_keeps_its_players_and_rules_their_invented_cards():
    record = Record.load("records/invented.json")
    assert (record.identities[0], record.movers[3]) == ("person 1", "heuristic_v2")
    assert (
        unpickle("rules")
        == read_rules("cards.toml", {})
        == replace(record.rules, players=2, max_steps=10_000)
    )


def test_pickled_rules_equal_new_ones():
    blanks = {"blank_cards": 2, "blank_effect": "swap_hands"}
    deck = "classic without yellow, 0"
    fresh = Rules(players=3, hand_size=4, deck=deck, last_card="no_wild", **blanks)
    assert {unpickle("rules")} == {fresh}


@every_release
def test_a_view_shows_what_it_showed():
    shown = expected("view")
    for view in (unpickle("view"), View.from_dict(read(Path("view.json")))):
        assert (view.hand, view.legal_actions) == (shown["hand"], shown["legal_actions"])
        assert view.information_state() == shown["information_state"]
        assert view.observation().sum() == pytest.approx(shown["observation_sum"], abs=0.01)


@every_release
def test_shards_hold_their_rows():
    [shard], rows = agents.load_shards("shards"), expected("shards")
    for name in ("actions", "returns", "seeds"):
        assert getattr(shard, name).tolist() == rows[name]
    assert shard.observations.sum() == pytest.approx(rows["observation_sum"], abs=0.01)


def test_solved_tables_are_as_strong_as_they_were():
    solution, attack = read(STORED / "solution.json"), read(STORED / "exploitability.json")
    rules = Rules.from_dict(solution["rules"])
    found = agents.exploitability("equilibrium.safetensors", rules)
    assert found == pytest.approx(solution["exploitability"], abs=1e-6)
    assert agents.load("response.safetensors").metadata["reward"] == attack["exploitability"]


def test_a_suite_gives_the_same_figures(uno):
    assert_same_figures(
        uno("eval greedy --suite --games 12 --workers 1"), read(STORED / "suite.json")
    )


def test_a_played_game_and_its_log_give_their_results(uno):
    assert_same_figures(uno("results played"), read(STORED / "folder_results.json"))


def test_a_record_gets_the_same_review(uno):
    review = uno("review records/from_a_position.json --seat 0 --playouts 20")
    assert_same_figures(review, read(STORED / "review.json"))


@every_release
def test_protocol_lines_get_the_same_answers(monkeypatch, capfd):
    lines = io.BytesIO(Path("protocol.jsonl").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(lines))
    assert main(["agent", "greedy"]) == 0
    assert capfd.readouterr().out == Path("protocol_answers.txt").read_text()


@pytest.mark.parametrize("release", ["2_0"])
def test_a_transcript_in_chat_format_keeps_all_its_keys():
    lines = Path("transcript.jsonl").read_text("utf-8").splitlines()
    for stored, found in zip(lines, agents.read_transcript("transcript.jsonl"), strict=True):
        assert (json.loads(stored) | {"version": found["version"]}).items() <= found.items()


def test_a_transcript_is_added_to_and_read_in_one_layout():
    path, game = Path("transcript.jsonl"), Game(seed=0)
    agents.TextAgent(lambda prompt: "draw", transcript=path).act(game.view(game.current_player))
    (old, new), stored = agents.read_transcript(path), read(STORED / path)
    assert json.loads(path.read_text().splitlines()[0]) == stored and old == new
    assert [each["content"] for each in old["messages"]] == [stored["prompt"], stored["reply"]]


@pytest.mark.parametrize(("release", "run"), [("1_4", "finished_run"), ("2_0", "series_run")])
def test_an_onnx_model_plays_as_its_run(run):
    pytest.importorskip("onnxruntime")
    assert_plays_as(agents.load("player.onnx"), run)
