"""A forfeit or a stall loses the game, and tells nothing of how the other agents compare."""

import random

import numpy as np
import pytest
from bots import First
from misbehaving import Staller

from uno_env import Record, Rules, agents
from uno_env.agents.envs.stalling import stallers_in, win_shares_in
from uno_env.agents.scripted.staller import staller
from uno_env.agents.search import luck
from uno_env.cli import main

STALLER = "uno_env.agents.scripted.staller:staller"
# No round can end this soon, so each one is truncated.
SHORT = {"max_steps": 32, "hand_size": 18, "deck": "classic without skip, reverse, +2, +4"}


class Crasher(First):
    def __init__(self, share=1):
        self.share = share

    def reset(self, seed):
        assert random.Random(seed).random() >= self.share


def by_name(result):
    return {standing.name: standing for standing in result.standings}


def test_an_agent_that_always_crashes_changes_nothing_for_the_others():
    field, rules = ["heuristic", "greedy", "uniform", "random"], Rules(players=4, hand_size=3)
    alone = by_name(agents.tournament(field, rules, games=4000))
    beside = by_name(agents.tournament([*field, Crasher()], rules, games=600))
    crasher = beside.pop("Crasher")
    assert crasher.win_rate == 0 and crasher.rating < min(one.rating for one in beside.values())
    for name, one in beside.items():
        assert one.games == crasher.games / 4 and one.beats["Crasher"].share == 1
        assert one.rating == pytest.approx(
            alone[name].rating, abs=1.3 * np.ptp(one.rating_interval)
        )
        assert one.win_rate == pytest.approx(alone[name].win_rate, abs=1.3 * np.ptp(one.interval))
    assert beside["heuristic_v1"].beats["uniform"].share > 0.75


def test_forfeits_cost_their_share_of_the_games(tmp_path):
    field, rules = [First(), Crasher(0.5)], Rules(hand_size=1)
    field[0].version = field[1].version = 1  # So the second anchor only reads the log.
    for anchor in ("First", "Crasher"):
        result = by_name(agents.tournament(field, rules, games=800, anchor=anchor, out=tmp_path))
        assert result["Crasher"].win_rate == pytest.approx(0.25, abs=0.065)
        assert result["First"].win_rate == pytest.approx(1 - result["Crasher"].win_rate)
        lead = result["First"].rating - result["Crasher"].rating
        assert lead == pytest.approx(400 * np.log10(3), abs=65) and result[anchor].rating == 0


def test_an_agent_whose_games_were_all_forfeited_by_another_has_no_win_rate(tmp_path, capsys):
    (bot := tmp_path / "bot.py").write_text("def act(view):\n    raise ValueError\n")
    assert (
        main(["tournament", f"{bot}:act", "--players=3", "--games=3", f"--out={tmp_path}/out"]) == 0
    )
    out = capsys.readouterr().out
    assert "–" in out and "No game of random was played out" in out
    unrated = by_name(agents.tournament([Crasher()], players=3, games=3))["random"]
    assert unrated.win_rate is unrated.rating is None


@pytest.mark.parametrize(
    ("rules", "against", "partner", "rate"),
    [
        ({}, STALLER, None, 1),
        ({"scoring": "collect"}, STALLER, None, 1),
        ({"players": 3}, [STALLER, "greedy"], None, 1 / 2),
        ({"players": 4, "teams": True}, [STALLER, "greedy"], None, 1),
        ({"players": 4, "teams": True}, "greedy", STALLER, 0),
        ({"players": 4, "teams": True}, STALLER, STALLER, 0),
    ],
)
def test_a_truncated_game_is_lost_by_the_side_that_stalled_it(rules, against, partner, rate):
    rules = Rules(**rules, **SHORT)
    result = agents.evaluate("greedy", against, rules, games=8, partner=partner)
    assert (result.truncated, result.win_rate) == (8, pytest.approx(rate))


def test_a_staller_loses_comparisons_and_estimates_with_less_luck(monkeypatch):
    monkeypatch.setattr(luck.LuckRemover.__init__, "__defaults__", ("heuristic", 8))
    rules = Rules(**SHORT)
    result = agents.compare("greedy", Staller(), Staller(), rules, games=6, reduce_luck=True)
    assert (result.difference, result.second.win_rate, result.second.stalled) == (1, 0, 6)
    assert result.luck_reduced.value == result.first.luck_reduced.value == 1


@pytest.mark.parametrize("players", [2, 3])
def test_a_staller_comes_last_in_a_tournament(players, tmp_path):
    field, rules = [staller(), "heuristic", "greedy"], Rules(players=players, max_steps=80)
    result = agents.tournament(field, rules, games=100, out=tmp_path)
    last = result.standings[-1]
    assert (last.name, last.win_rate) == ("staller", 0) and last.stalled > 0
    assert all(matchup.share < 0.1 for matchup in last.beats.values())
    assert agents.tournament(field, rules, games=100, out=tmp_path) == result


def test_the_terminal_names_who_stalled(capsys):
    assert main(["eval", "greedy", "--against", STALLER, "--max-steps=60", "--games=30"]) == 0
    out = capsys.readouterr().out
    assert "staller stalled" in out and "greedy stalled" not in out


def test_batches_and_single_games_find_the_same_stalls():
    batched, single = (
        agents.evaluate("greedy", staller(), Rules(max_steps=40), games=40, time_limit=limit)
        for limit in (None, 600)
    )
    assert batched == single and batched.others_stalled == {"staller": batched.truncated}


@pytest.mark.parametrize("max_steps", [60, 150, 400])
def test_holding_cards_back_is_excused_beside_a_player_who_only_draws(max_steps):
    rules = Rules.preset("party", players=2, max_steps=max_steps)
    result = agents.evaluate("heuristic", staller(), rules, games=200)
    assert result.others_stalled["staller"] == result.truncated > 30 and result.win_rate > 0.88


def test_a_record_tells_who_stalled_as_the_arena_does(tmp_path):
    rules = Rules.preset("party", players=2, max_steps=60)
    result = agents.evaluate("heuristic", staller(), rules, games=20, out=tmp_path, records=20)
    records = [Record.load(path) for path in tmp_path.glob("records/*")]
    truncated = [each for each in records if each.replay().is_truncated]
    named = [each.names[seat] for each in truncated for seat in stallers_in(each)]
    assert named.count("staller") == result.others_stalled["staller"] > 0
    assert named.count("heuristic_v1") == result.stalled
    rate = np.mean([win_shares_in(each)[each.names.index("heuristic_v1")] for each in records])
    assert rate == result.win_rate


def test_records_of_stalled_games_give_the_victim_its_wins_with_less_luck(tmp_path, monkeypatch):
    monkeypatch.setattr(luck, "_PLAYOUTS", 8)
    agents.evaluate("heuristic", Staller(), Rules(**SHORT), games=4, out=tmp_path, records=4)
    assert agents.reduce_luck(tmp_path / "records", "heuristic").value == 1


def test_a_first_place_isnt_lost_when_the_others_stall_the_rest(tmp_path):
    rules = Rules.preset("spanish", players=4, hand_size=3, max_steps=300)
    table, options = [staller(), staller(), "uniform"], {"games": 12, "out": tmp_path}
    result = agents.evaluate("heuristic", table, rules, records=12, **options)
    records = [Record.load(path) for path in tmp_path.glob("records/*")]
    rate = np.mean([win_shares_in(each)[each.names.index("heuristic_v1")] for each in records])
    assert result.truncated > 4 and result.win_rate == rate > 0.4
    assert agents.evaluate("heuristic", table, rules, **options).win_rate == rate


def test_the_records_of_a_batched_function_are_the_games_that_count(tmp_path):
    noisy = agents.BatchAgent(
        lambda rows, masks: np.random.random(masks.shape) - np.arange(82) / 30
    )
    result = agents.evaluate(noisy, games=8, out=tmp_path, records=8)
    records = [Record.load(path) for path in tmp_path.glob("records/*")]
    points = [each.replay().scores[each.names.index(noisy.name)] for each in records]
    assert np.mean(points) == result.mean_points
