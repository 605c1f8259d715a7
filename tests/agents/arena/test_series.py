import json
import shlex
import sys

import numpy as np
import pytest
from bots import Dice, Regular, remembering_network, spread_of_errors

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena import referee, session
from uno_env.agents.arena.played_games import WHOLE_WIN
from uno_env.agents.arena.schedule import Schedule
from uno_env.agents.arena.series import SeriesTally
from uno_env.agents.external import protocol
from uno_env.cli import main

PAIRS = Rules(players=4, teams=True)
SHORT = Rules(hand_size=2, max_steps=100)
NOTING_PROGRAM = """
import json, sys
with open(sys.argv[1], "w", buffering=1) as heard:
    for line in sys.stdin:
        heard.write(line)
        if (message := json.loads(line))["type"] == "act":
            print(message["legal_actions"][0], flush=True)
"""


def test_a_table_keeps_its_seats_and_gets_fresh_cards():
    lineups = np.array([[0, 1, 2]])
    once, thrice = (Schedule(Rules(players=3), 5, lineups, series=n) for n in (1, 3))
    tables, games = once.games(0, 6), thrice.games(0, 18)
    assert (games.seating == tables.seating.repeat(3, axis=0)).all()
    assert (games.seeds[::3] == tables.seeds).all()
    assert len(set(games.seeds.tolist())) == 2 * 3  # Two deals, each played from every seat.
    assert (thrice.games(4, 7).seeds == games.seeds[4:11]).all()


def test_a_network_keeps_its_memory_and_sees_each_end(monkeypatch):
    batched = agents.evaluate(remembering_network(), "greedy", SHORT, games=118, series=3)
    first, *later = (rate.value for rate in batched.series.by_game)
    assert batched.games == 120
    assert first == 0
    assert batched.series.gain == pytest.approx(later[-1])
    assert batched.series.gain_interval[0] > 0
    assert batched.win_rate == pytest.approx(sum(later) / 3)
    monkeypatch.setattr(session.Contest, "is_batched", lambda *_: False)
    assert agents.evaluate(remembering_network(), "greedy", SHORT, games=118, series=3) == batched


def test_next_game_takes_the_place_of_reset_within_a_series():
    result = agents.evaluate(Regular(), "greedy", SHORT, games=60, series=3)
    assert result.counters == {"tables": 20, "ends": 40}
    assert result.series.by_game[0].value == 0 < result.series.by_game[1].value
    assert agents.evaluate(Regular(), "greedy", SHORT, games=6).counters["tables"] == 6
    # One without it is reset for each game, and would otherwise repeat its chance.
    assert agents.evaluate(Dice(), "greedy", SHORT, games=6, series=3).games == 6


def test_a_child_process_plays_the_same():
    here = agents.evaluate("bots:Regular", "greedy", SHORT, games=12, series=3, workers=1)
    assert (
        agents.evaluate("bots:Regular", "greedy", SHORT, games=12, series=3, time_limit=9) == here
    )


def test_a_program_is_told_that_the_table_stays(tmp_path):
    heard = tmp_path / "heard.jsonl"
    (program := tmp_path / "program.py").write_text(NOTING_PROGRAM)
    command = f"exec:{shlex.join(map(str, [sys.executable, program, heard]))}"
    agents.evaluate(command, "greedy", SHORT, games=6, series=3, workers=1)
    starts = [
        each for each in map(json.loads, heard.read_text().splitlines()) if each["type"] == "start"
    ]
    assert [each.get("same_table", False) for each in starts] == [False, True, True] * 2

    class Listening(Regular):
        def act(self, view):
            return view.legal_actions[0]

    with heard.open("rb") as lines:
        assert "error" not in "".join(protocol.answers(listener := Listening(), lines))
    assert listener.counters == {"tables": 2, "ends": 4}


def test_intervals_allow_for_games_that_depend_on_each_other():
    chance, gains, rates = np.random.default_rng(0), [], []
    for _ in range(400):
        # Each table has a form of its own, and its last game is won 10 points more often.
        odds = chance.choice([0.05, 0.85], (200, 1)) + np.array([0, 0.05, 0.1])
        wins, tally = WHOLE_WIN * (chance.random(odds.shape) < odds).ravel(), SeriesTally(3)
        tally.add(np.arange(600) // 6, wins, np.full(600, WHOLE_WIN))
        gains.append((tally.results().gain, tally.results().gain_interval))
        rates.append(tally.results().by_game[1])
    assert spread_of_errors(gains, 0.1) == pytest.approx(1, abs=0.15)
    assert spread_of_errors(rates, 0.5) == pytest.approx(1, abs=0.15)


def test_a_log_goes_on_and_workers_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(referee, "BATCH_GAMES", 8)

    def play(games, series=3, **where):
        agent = remembering_network()
        return agents.evaluate(agent, "greedy", SHORT, games=games, series=series, **where)

    play(30, out=tmp_path, records=2)
    assert play(120, out=tmp_path, workers=2) == play(120, workers=1)
    with pytest.raises(UnoError, match="series is 3, not 4"):
        play(120, 4, out=tmp_path)


class FailingLate(Regular):
    version = 1

    def __init__(self, at_end):
        super().__init__()
        self.at_end = at_end

    def next_game(self, view, seed):
        super().next_game(view, seed)
        assert self.counters["ends"] != self.at_end


def test_a_fault_leaves_whole_series_in_the_log_and_says_how_to_replay_it(tmp_path):
    def play(agent, **where):
        return agents.evaluate(agent, "greedy", SHORT, games=12, series=3, **where)

    with pytest.raises(agents.AgentError, match=r"games=6, seed=\d+, series=3"):
        play(FailingLate(4), out=tmp_path)
    assert play(FailingLate(None), out=tmp_path) == play(FailingLate(None))


def test_an_agent_that_forfeits_begins_afresh():
    result = agents.tournament([FailingLate(1), "random"], SHORT, games=6, series=3)
    (faulty,) = (each for each in result.standings if each.forfeits)
    assert (faulty.forfeits, faulty.counters) == (1, {"tables": 3, "ends": 3})


def test_a_tournament_has_each_agents_gain():
    entrants = [remembering_network(), "random"]
    result = agents.tournament(entrants, Rules(hand_size=2), games=200, series=2)
    gains = {each.name: each.series.gain for each in result.standings}
    assert gains["remembering"] == pytest.approx(-gains["random"])
    assert gains["remembering"] > 0.15
    assert "id=&quot;series&quot;" in result._repr_html_()


def test_partners_take_the_deals_in_turn():
    def play(**who):
        return agents.evaluate("heuristic", "greedy", PAIRS, games=4000, **who)

    result = play(partners="uniform, Self")
    assert result.partner == "uniform, self"
    poor, good = (rate.value for rate in result.by_partner.values())
    assert result.win_rate == pytest.approx((poor + good) / 2)
    assert poor == pytest.approx(play(partner="uniform").win_rate, abs=0.06)
    assert good == pytest.approx(play().win_rate, abs=0.06)
    assert good > poor + 0.1
    assert play(partners="self") == play()
    assert agents.evaluate("greedy", rules=PAIRS, games=1, partners="random,self").games == 8


def test_a_comparison_gives_both_agents_the_same_partners_and_series():
    given = {"games": 48, "partners": ["uniform", "self"], "series": 3}
    both = agents.compare("heuristic", "greedy", "random", PAIRS, **given)
    assert both.second == agents.evaluate("greedy", "random", PAIRS, **given)


def test_cross_play_has_every_pair_against_the_same_opponents(tmp_path):
    names = ["heuristic_v1", "uniform"]
    result = agents.tournament(names, PAIRS, games=3000, cross_play=True, out=tmp_path)
    matrix = result.cross_play
    assert list(matrix.pairs) == names  # The anchor that joined is left out.
    assert matrix.pairs[names[0]][names[1]] == matrix.pairs[names[1]][names[0]]
    assert matrix.with_others[names[0]] == matrix.pairs[names[0]][names[1]]
    for name, row in matrix.pairs.items():
        for partner, rate in row.items():
            apart = [
                agents.evaluate(name, each, PAIRS, None, 1500, partner=partner) for each in names
            ]
            assert rate.value == pytest.approx(np.mean([r.win_rate for r in apart]), abs=0.05)
    stored = json.loads((tmp_path / "results.json").read_text())
    assert stored["cross_play"]["pairs"]["uniform"]["uniform"]["value"] == rate.value
    assert len((tmp_path / "cross_play.csv").read_text().splitlines()) == 5
    assert 'id="cross-play"' in (tmp_path / "report.html").read_text()
    assert agents.tournament(names, PAIRS, games=3000, cross_play=True, out=tmp_path) == result


def test_cross_play_deals_no_cards_that_its_players_have_seen():
    seeds = []

    class Noting(Dice):
        def reset(self, seed):
            super().reset(seed)
            seeds.append(seed)

    agents.tournament([Noting(), "random"], PAIRS, games=8, cross_play=True)
    assert len(set(seeds)) == len(seeds) > 16


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("eval greedy --series 2 --games 8", "\nlast less first "),
        ("eval greedy --series 2 --games 8 --players 2,3", "last game less first"),
        ("eval greedy --players 4 --teams --partners random,self --games 8", "greedy  random"),
        ("tournament greedy random --series 2 --games 8", "In a series of 2 games"),
        ("tournament greedy random --players 6 --teams --cross-play --games 8", "with others"),
        ("eval greedy --series 0", "series must be"),
        ("eval greedy --series 2 --reduce-luck", "Leave out --reduce-luck or --series"),
        ("eval greedy --partners self", "needs rules with teams"),
        ("tournament greedy random --cross-play", "needs rules with teams"),
        ("tournament greedy --players 4 --teams --cross-play", "from 2 to 16 agents"),
    ],
)
def test_the_commands(command, expected, capsys):
    main(command.split())
    assert expected in "".join(capsys.readouterr())


def test_positions_are_refused():
    with pytest.raises(UnoError, match="fresh deals"):
        agents.evaluate("greedy", series=2, positions=[{"hands": [["red 1"]] * 2, "top": "red 5"}])
