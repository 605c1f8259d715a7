import csv
import itertools
import json
import math
import shlex
from collections import Counter

import numpy as np
import pytest
from bots import Dice, Faulty, spread_of_errors
from browser import browser, open_page  # noqa: F401

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena.ratings import fit_ratings
from uno_env.agents.arena.schedule import balanced_lineups
from uno_env.cli import main

AWKWARD = ["<script>alert(1)</script>", "=1+1", "[red]x", "\x1b[31m"]
SPACED = "山田\u3000太郎\xa0" + "very long " * 20 + "name"


def by_name(result):
    return {standing.name: standing for standing in result.standings}


@pytest.mark.parametrize(("sides", "copies"), [(2, 3), (4, 1)])
def test_ratings_recover_the_strengths_of_simulated_players(sides, copies):
    """With `copies`, each deal repeats one result, which adds games and no knowledge."""
    truth, chance = np.array([0, -150, 40, 100, 300]), np.random.default_rng(0)
    tables = np.array(balanced_lineups(len(truth), sides)[0])
    strengths = 10 ** (truth[tables] / 400)
    fits = []
    for _ in range(150):
        wins = chance.multinomial(300, strengths / strengths.sum(axis=1, keepdims=True))
        products = copies**2 * wins[:, :, None] * np.eye(sides)
        fits += fit_ratings(tables, copies * wins, products, 300 * len(tables), 0)[1:]
    assert np.reshape([fit.value for fit in fits], (150, -1)).mean(0) == pytest.approx(
        truth[1:], abs=7
    )
    assert 0.83 < spread_of_errors(fits, np.tile(truth[1:], 150)) < 1.17


@pytest.mark.parametrize(("entrants", "sides"), [(5, 2), (7, 4), (4, 4), (3, 10), (20, 6), (64, 3)])
def test_tables_are_balanced(entrants, sides):
    tables, cycle = balanced_lineups(entrants, sides)
    seats = Counter(entrant for table in tables[:cycle] for entrant in table)
    assert len(seats) == entrants and len(set(seats.values())) == 1
    met = Counter(pair for table in tables for pair in itertools.combinations(sorted({*table}), 2))
    if entrants < 64:
        assert len(met) == math.comb(entrants, 2) and max(met.values()) <= 1.15 * min(met.values())
    else:
        assert max(met.values()) == 1


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(players=3), Rules(players=6, teams=True), Rules(players=7)], ids=str
)
def test_a_tournament_ranks_the_baselines(rules):
    result = agents.tournament("uniform,heuristic,greedy", rules, games=1000)
    best, *_, worst = result.standings
    assert (best.name, worst.name, result.anchor) == ("heuristic_v1", "uniform", "random")
    assert by_name(result)["random"].rating_interval == (0, 0)
    assert worst.rating_interval[1] < 0 < best.rating_interval[0]
    assert best.beats["uniform"].share == pytest.approx(1 - worst.beats["heuristic_v1"].share)
    assert len({standing.games for standing in result.standings}) == 1
    wins = sum(standing.win_rate * standing.games for standing in result.standings)
    assert result.games - result.truncated - 0.01 < wins < result.games + 0.01
    honest = by_name(result)["random"].habits
    assert honest["bluffs"] == honest["challenges"] == 0 < worst.habits["bluffs"]
    assert worst.habits["challenges"] == pytest.approx(0.5, abs=0.1)
    assert worst.habits["draws"] > honest["draws"] and best.habits["wilds_held"] > 0


def test_equal_agents_have_equal_ratings_95_times_in_100():
    field, rules = [agents.load("random")] * 2, Rules(players=3, hand_size=3)
    results = (agents.tournament(field, rules, games=150, seed=n) for n in range(200))
    others = [by_name(result)["random (2)"] for result in results]
    assert 0.78 < spread_of_errors([(one.rating, one.rating_interval) for one in others], 0) < 1.2


def test_workers_and_the_way_of_playing_change_nothing():
    field = ["greedy", "heuristic", Dice()]
    one, many = (agents.tournament(field, players=3, games=12, workers=n) for n in (1, 9))
    assert one == many and by_name(one)["Dice"].counters["moves"] > 0
    first_legal = agents.BatchAgent(lambda rows, masks: masks.argmax(axis=1))
    batched, single = (
        agents.tournament([first_legal], games=20, time_limit=t) for t in (None, 600)
    )
    assert batched == single


@pytest.mark.parametrize("flags", ["--players 2", "--players 3", "--players 6 --teams"])
def test_a_fault_is_a_forfeit_that_can_be_replayed(flags, capsys):
    assert (
        main(["tournament", "bots:Faulty", "greedy", "--games=30", "--json", *flags.split()]) == 0
    )
    standings = {each["name"]: each for each in json.loads(capsys.readouterr().out)["standings"]}
    faulty = standings.pop("bots:Faulty")
    assert 0 < faulty["forfeits"] < faulty["games"]
    assert all(each["forfeits"] == 0 and not each["first_fault"] for each in standings.values())
    assert main(shlex.split(faulty["first_fault"].partition("To replay it: uno ")[2])) == 2
    assert faulty["first_fault"] in capsys.readouterr().err


def test_agents_that_always_fail_lose_every_game_and_keep_finite_ratings():
    broken = agents.BatchAgent(lambda rows, masks: 1 / 0, name="broken")
    result = agents.tournament([broken, Faulty("illegal")], games=10)
    last = result.standings[-1]
    assert last.name == "broken" and last.forfeits >= 18 and "ZeroDivisionError" in last.first_fault
    assert -2000 < last.rating_interval[0] < last.rating_interval[1] < 0


def test_a_tournament_of_truncated_games_claims_nothing(tmp_path):
    result = agents.tournament("greedy", Rules(max_steps=1), games=10, out=tmp_path)
    assert result.truncated == result.games == 10
    assert all(one.rating == one.win_rate == 0 and not one.beats for one in result.standings)


def test_the_anchor_can_be_chosen():
    for field, anchor in [("heuristic", "heuristic_v1"), ("heuristic:name=Hal", "Hal")]:
        result = agents.tournament(["greedy", field], games=2, anchor="heuristic")
        assert by_name(result).keys() == {"greedy", anchor} and result.anchor == anchor
    for field, anchor, message in [
        ("greedy,heuristic", "gredy", "Did you mean 'greedy'"),
        ("random", "random", "at least two"),
        (["random"] * 65, "random", "at most 64"),
    ]:
        with pytest.raises(UnoError, match=message):
            agents.tournament(field, anchor=anchor)


@pytest.fixture
def awkward(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "120")
    field = [f"bots:Faulty:name={name}" for name in AWKWARD]
    assert main(["tournament", *field, "--games", "6", "--out", str(tmp_path)]) == 0
    return capsys.readouterr().out


def test_names_stay_text_in_the_terminal_and_in_csv(awkward, tmp_path):
    assert all(f". {name} " in awkward for name in AWKWARD[:3]) and "\x1b[31m" not in awkward
    for name in ("leaderboard.csv", "head_to_head.csv"):
        rows = list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        expected = {AWKWARD[0], "'=1+1", "[red]x", r"\x1b[31m", "random"}
        assert {row["agent"] for row in rows} == expected


def test_names_stay_text_in_the_report(awkward, tmp_path, open_page):  # noqa: F811
    page = open_page(tmp_path / "report.html")
    assert page.locator("script").count() == 0
    for table in ("leaderboard", "heat-map", "habits"):
        names = page.locator(f"#{table} th[scope=row]").all_inner_texts()
        assert set(names) == {*AWKWARD[:3], r"\x1b[31m", "random"}
    assert "ailed in seat" in page.locator("li").first.inner_text()
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.locator(".scroll").first.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)")
    assert page.locator("th[scope=row]").first.bounding_box()["x"] > 0


def test_a_long_name_with_unusual_spaces_stays_whole(tmp_path, open_page):  # noqa: F811
    agents.tournament([f"greedy:name={SPACED}"], games=2, out=tmp_path)
    for name in ("leaderboard.csv", "head_to_head.csv"):
        assert f'"{SPACED}"' in (tmp_path / name).read_text(encoding="utf-8")
    cells = open_page(tmp_path / "report.html").locator("th", has_text="very long")
    assert cells.all_text_contents() == [SPACED] * 4
    assert cells.evaluate_all("cells => cells.every(cell => cell.scrollWidth <= cell.clientWidth)")
