import json
import logging
import random
import re
import shlex
import threading
import time
import tracemalloc

import numpy as np
import pytest
from bots import Dice, Faulty, First, save_random_network, spread_of_errors
from numba.core.compiler_lock import global_compiler_lock

from uno_env import Game, Record, Rules, UnoError, agents
from uno_env.agents.arena import referee, session
from uno_env.cli import main


@pytest.fixture
def singly(monkeypatch):
    """Makes a call in which games are played one at a time."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patched:
            patched.setattr(session.Contest, "is_batched", lambda *_: False)
            return function(*arguments, **options)

    return call


@pytest.mark.parametrize("players", [2, 4])
def test_the_intervals_of_a_rate_and_a_difference_hold_the_truth_95_times_in_100(players):
    rules, (greedy, plain) = Rules(players=players), map(agents.load, ["greedy", "random"])
    results = [agents.compare(greedy, plain, plain, rules, games=200, seed=n) for n in range(400)]
    rates = [(each.second.win_rate, each.second.interval) for each in results]
    differences = [(each.difference, each.interval) for each in results]
    assert 0.82 < spread_of_errors(rates, 1 / players) < 1.15
    assert 0.82 < spread_of_errors(differences, np.mean([d for d, _ in differences])) < 1.15


@pytest.mark.parametrize(
    ("agent", "players", "wins", "points"),
    [
        ("random", 2, 0.500, 20.7),
        ("greedy", 2, 0.554, 23.6),
        ("random", 6, 0.167, 31.4),
        ("greedy", 6, 0.158, 29.4),
    ],
)
def test_the_baselines_match_the_table_of_chausners_uno_ai(agent, players, wins, points):
    result = agents.evaluate(agent, "random", "simple", players, games=80_000)
    assert result.win_rate == pytest.approx(wins, abs=0.008)
    assert result.mean_points == pytest.approx(points, abs=1)


@pytest.mark.parametrize(
    ("rules", "against", "partner"),
    [
        (Rules(), "random", None),
        (Rules.preset("party", players=5), "random,heuristic", None),
        (Rules.preset("portuguese", players=4, teams=True), "random,greedy", "heuristic"),
        (Rules.preset("spanish_house", players=3, target_score=100), "random", None),
    ],
    ids=str,
)
def test_batches_and_single_games_give_one_result(rules, against, partner, singly):
    batched = agents.evaluate("greedy", against, rules, games=23, partner=partner)
    single = singly(agents.evaluate, "greedy", against, rules, games=23, partner=partner)
    assert batched == single
    assert batched.games == 23


def test_each_deal_is_played_from_every_seat_and_recorded(tmp_path):
    options = {"players": 3, "games": 9, "seed": 5, "out": tmp_path, "records": 6}
    agents.evaluate("greedy", "random,heuristic", **options)
    records = [Record.load(path) for path in sorted(tmp_path.glob("records/*"))]
    assert [record.names.index("greedy") for record in records] == [0, 1, 2, 0, 1, 2]
    assert records[1].names == ["heuristic_v1", "greedy", "random"]
    hands = [record.replay(0).hand(0) for record in records]
    assert hands[0] == hands[1] == hands[2] == Game(seed=5, players=3).hand(0) != hands[3]


def test_workers_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(session.executors, "count_cores", lambda: 2)  # so that two are processes
    network = save_random_network(tmp_path / "net.safetensors")
    for agent, games, counts in [
        (f"{network}:sample=true", 2100, (1, 2)),
        ("heuristic", 4200, (1, 2, 5)),
        (Dice(), 60, (1, 2, 40)),
    ]:
        rules = Rules(players=3, voluntary_draw=False)
        first, *others = (
            agents.evaluate(agent, [agent, "random"], rules, games=games, workers=count)
            for count in counts
        )
        assert all(other == first for other in others)
    assert first.counters["moves"] > 60 and first.other_counters["Dice"]["moves"] > 60


def test_a_long_evaluation_spreads_to_processes_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "_SECONDS_WORTH_PROCESSES", 0)
    monkeypatch.setattr(session.executors, "count_cores", lambda: 2)
    bot = tmp_path / "bot.py"
    bot.write_text(
        "import os\nclass Bot:\n    counters = {}\n    def act(self, view):\n"
        "        self.counters[str(os.getpid())] = self.counters.get(str(os.getpid()), 0) + 1\n"
        "        return view.legal_actions[0]\n"
    )
    spread, alone = (agents.evaluate(bot, games=30, workers=count) for count in (None, 1))
    assert len(spread.counters) > len(alone.counters) == 1
    assert spread.interval == alone.interval


def test_more_workers_than_cores_wait_at_the_same_time():
    everyone = threading.Barrier(40, timeout=60)

    class Waiting(First):
        def reset(self, seed):
            everyone.wait()

    assert agents.evaluate(Waiting(), games=40, workers=40).games == 40


@pytest.mark.parametrize("workers", [2, 5])
def test_a_language_models_client_is_shared_by_seats_and_workers(workers, monkeypatch):
    monkeypatch.setattr(session.executors, "count_cores", lambda: 2)
    monkeypatch.setattr(referee, "RATED_GAMES", 0)

    class Client:
        def __init__(self):
            self.lock, self.calls = threading.Lock(), 0

        def ask(self, prompt):
            with self.lock:
                self.calls += 1
            return "Move: 1"

    talker = agents.TextAgent((client := Client()).ask)
    rules = Rules(players=4, teams=True, hand_size=2)
    result = agents.evaluate(talker, rules=rules, games=6, workers=workers)
    assert result.counters["moves"] == client.calls > 0


def test_an_agent_sees_only_its_own_view_and_global_chance_is_left_alone():
    seen = []

    def spy(view):
        seen.append(view)
        return view.legal_actions[0]

    before = random.getstate(), np.random.get_state()[1].tolist()
    agents.evaluate(spy, games=4)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    assert {view.seat for view in seen} == {0, 1}
    assert all(view.known_cards[1 - view.seat] == [] for view in seen)


@pytest.mark.parametrize("precision", [0.05, 0.01])
def test_precision_plays_just_about_enough(precision):
    result = agents.evaluate("greedy", precision=precision)
    assert 0.8 * precision < (result.interval[1] - result.interval[0]) / 2 <= precision
    assert agents.evaluate("greedy", precision=precision, games=100).games == 100


def test_shared_deals_narrow_a_comparison():
    same = agents.compare("greedy", "greedy", games=1000)
    assert same.difference == 0 and -0.01 < same.interval[0] < 0 < same.interval[1] < 0.01
    assert same.first == agents.evaluate("greedy", games=1000)


def test_truncated_games_that_nobody_stalled_are_nobodys_win(singly):
    none = agents.evaluate("greedy", rules=Rules(max_steps=3), games=100)
    assert (none.truncated, none.games, none.win_rate, none.interval[0]) == (100, 100, 0, 0)
    assert 0.03 < none.interval[1] < 0.1
    some = agents.evaluate("random", rules=Rules(max_steps=45), games=200)
    assert 50 < some.truncated < 150 and some.win_rate < 0.4
    assert singly(agents.evaluate, "random", rules=Rules(max_steps=45), games=200) == some


@pytest.mark.parametrize("games", [1, 2, 3, 10])
def test_few_games_give_a_wide_interval_and_a_warning(games, caplog):
    with caplog.at_level(logging.INFO, "uno_env"):
        low, high = agents.evaluate("heuristic", "uniform", games=games).interval
    assert 0 < low < 0.75 and high == 1
    assert "±" in caplog.text and type(low) is float


def test_memory_is_flat_in_the_number_of_games():
    def peak(games):
        tracemalloc.start()
        agents.evaluate("random", rules=Rules(hand_size=1), games=games, workers=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(2048 * 50) < 1.1 * peak(2048 * 4)


@pytest.mark.parametrize(
    ("how", "flags", "reason"),
    [
        ("raise", "--players 3", r"KeyError: 'raise' \(bots.py, line"),
        ("illegal", "--players 4 --teams --partner greedy", "isn't legal"),
        ("nonsense", "--rules party --no-jump-in", "None"),
        ("exit", "", "SystemExit"),
    ],
)
def test_a_fault_stops_an_evaluation_with_a_command_that_replays_it(how, flags, reason, capsys):
    assert main(["eval", f"bots:Faulty:how={how}", "--workers", "1", *flags.split()]) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert f"'bots:Faulty:how={how}' failed in seat" in message and re.search(reason, message)
    assert main(shlex.split(message.partition("To replay it: uno ")[2])) == 2
    assert capsys.readouterr().err.splitlines()[-1] == message


def test_the_command_that_replays_a_late_move_has_the_limit():
    late = r"longer than the limit of 0\.5 s.* To replay it: uno eval .* --time-limit 0\.5"
    with pytest.raises(agents.AgentError, match=late):
        agents.evaluate("bots:Faulty:how=hang", time_limit=0.5, workers=1)


@pytest.mark.parametrize(
    "play",
    [
        lambda bot: agents.evaluate(bot, "greedy,random", players=3),
        lambda bot: agents.compare(First(), bot, positions=[OPEN, MANY_CARDS]),
        lambda bot: agents.evaluate("greedy", bot, Rules(players=4, teams=True), partner="random"),
    ],
)
def test_the_fault_of_an_agent_in_memory_comes_with_a_call_that_replays_it(play):
    with pytest.raises(agents.AgentError) as first:
        play(Faulty())
    call = str(first.value).partition("To replay it: ")[2]
    assert call.endswith("# bot is 'Faulty'")
    known = {"agents": agents, "Rules": Rules, "bot": Faulty(), "positions": [OPEN, MANY_CARDS]}
    with pytest.raises(agents.AgentError) as again:
        eval(call, known)
    assert (
        str(again.value).partition(" To replay")[0] == str(first.value).partition(" To replay")[0]
    )


def test_a_fault_is_the_same_on_any_worker_and_keeps_its_traceback():
    errors = []
    for workers in (1, 30):
        with pytest.raises(agents.AgentError) as caught:
            agents.evaluate("random", Faulty(), workers=workers)
        errors.append(caught.value)
    assert str(errors[0]) == str(errors[1])
    assert "Traceback" in errors[0].__notes__[0]


def test_the_record_of_a_fault_ends_where_the_agent_failed(tmp_path):
    with pytest.raises(agents.AgentError):
        agents.evaluate(Faulty(), out=tmp_path, records=1000)
    game = Record.load(max(tmp_path.glob("records/*"))).replay()
    assert not game.is_over and len(game.hand(game.current_player)) >= 10


def test_compiling_does_not_count_against_a_time_limit():
    class Compiling(First):
        waited = False

        def reset(self, seed):
            with global_compiler_lock:  # as numba holds it
                time.sleep(0 if self.waited else 1.2)
            self.waited = True

    assert agents.evaluate(Compiling(), games=2, time_limit=1).games == 2


def test_a_faulty_network_is_named():
    always_draws = agents.BatchAgent(lambda rows, masks: np.full(len(rows), 66), name="net")
    with pytest.raises(agents.AgentError, match=r"'net' failed in seat .* isn't legal"):
        agents.evaluate(always_draws, games=50)
    one_row_only = agents.BatchAgent(lambda rows, masks: masks[:1].argmax(axis=1))
    with pytest.raises(agents.AgentError, match="only on a batch"):
        agents.evaluate(one_row_only, games=10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be"),
        ({"games": 10**10}, "games must be"),
        ({"games": 1.5}, "games must be"),
        ({"seed": -1}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"precision": 0.5}, "0.01 for"),
        ({"time_limit": float("nan")}, "time_limit must be"),
        ({"against": "random,greedy"}, "more seats"),
        ({"against": []}, "empty"),
        ({"partner": "greedy"}, "teams"),
        ({"records": 3}, "--out"),
        ({"out": 3}, "folder"),
        ({"worker": 3}, "Did you mean 'workers'"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(UnoError, match=message):
        agents.evaluate("random", **arguments)


def test_the_suite_is_frozen(tmp_path):
    result = agents.evaluate_suite("greedy", games=120, out=tmp_path)
    assert result.suite is None and result.interval[0] < result.win_rate < result.interval[1]
    assert json.loads((tmp_path / "results.json").read_text()) == result.to_dict()
    # If this fails, numbers that people have published no longer compare. Keep the old behaviour.
    points = [round(each.mean_points * 120) for each in result.results]
    assert points[0::3] == [2559, 4002, 2968, 4448, 5947, 2485]
    assert points[1::3] == [1862, 1513, 2235, 2403, 3085, 3306]
    assert points[2::3] == [1219, 2044, 1924, 2797, 3745, 830]


def test_a_users_batched_function_stays_on_one_thread_unless_asked(monkeypatch):
    monkeypatch.setattr(session.executors, "count_cores", lambda: 2)
    threads = set()

    def first_legal(observations, masks):
        threads.add(threading.get_ident())
        return masks.argmax(axis=1)

    agents.evaluate(agents.BatchAgent(first_legal, "planes"), games=5000)
    assert threads == {threading.get_ident()}


def test_playing_to_a_precision_uses_the_cores(monkeypatch):
    monkeypatch.setattr(session.executors, "count_cores", lambda: 2)
    monkeypatch.delattr(session.executors, "here")
    assert agents.evaluate("greedy", precision=0.02).games > 2000


WINS_AT_ONCE = {"hands": [["red 1"], ["blue 3"]], "top": "red 5"}
LOSES_AT_ONCE = {
    **{"hands": [["red 1"], ["blue 3", "blue 4"]], "top": "red 5"},
    **{"current_player": 1, "draw_pile": ["green 9"]},
}
OPEN = {"hands": [["wild", "green 2", "green 4"], ["blue 3", "green 7"]], "top": "green 9"}
MANY_CARDS = {"hands": [["blue 1"] * 2, [f"red {rank}" for rank in range(10)]], "top": "green 9"}


def test_each_position_is_played_in_turn_from_every_seat(tmp_path, singly):
    options = {"positions": [WINS_AT_ONCE, LOSES_AT_ONCE, OPEN], "games": 60, "seed": 4}
    result = agents.evaluate("greedy", "heuristic", **options)
    assert result.to_act.win_rates[:2] == [1, 0] and 0 < result.to_act.win_rates[2] <= 1
    assert result.to_act.win_rate == pytest.approx(np.mean(result.to_act.win_rates))
    single = singly(agents.evaluate, "greedy", "heuristic", **options, out=tmp_path, records=6)
    assert single == result == agents.compare("random", "greedy", "heuristic", **options).second
    records = [Record.load(path) for path in sorted(tmp_path.glob("records/*"))]
    assert [len(each.replay(0).hand(1)) for each in records] == [2, 2, 2, 2, 1, 1]
    with pytest.raises(UnoError, match="another experiment, where positions is"):
        agents.evaluate("greedy", "heuristic", positions=[OPEN], seed=4, out=tmp_path)


def test_positions_get_equal_shares_of_the_games_or_a_warning(caplog):
    assert agents.evaluate("greedy", positions=[WINS_AT_ONCE] * 3).games == 10_002
    assert agents.evaluate("greedy", positions=[OPEN] * 7, precision=0.05).games % 14 == 0
    assert not caplog.text
    few = agents.evaluate("greedy", positions=[WINS_AT_ONCE] * 3, games=4)
    assert few.to_act.win_rates == [1, 1, None] and "only 2 of the 3 positions" in caplog.text


def test_a_fault_in_a_position_can_be_replayed(tmp_path, capsys):
    many = [f"blue {rank}" for rank in range(10)]
    listed = [{"hands": [hand, ["red 1"], ["red 2"]], "top": "red 5"} for hand in (["red 3"], many)]
    (file := tmp_path / "three players.json").write_text(json.dumps(listed))
    flags = ["--positions", str(file), "--games", "40", "--json"]
    assert main(["tournament", "bots:Faulty", "greedy", *flags]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["positions"], result["rules"]["players"]) == (2, 3)
    (fault,) = filter(None, (each["first_fault"] for each in result["standings"]))
    assert main(shlex.split(fault.partition("To replay it: uno ")[2])) == 2
    assert "from position 1" in fault and fault in capsys.readouterr().err


def test_a_deck_is_in_the_log_the_result_and_the_command_that_replays_a_fault(tmp_path, capsys):
    rules = Rules(deck="classic without blue, 0", hand_size=10)
    result = agents.tournament(["bots:Faulty"], rules, games=60, out=tmp_path)
    assert Rules.from_dict(result.to_dict()["rules"]) == rules
    assert "deck=" in str(rules) and str(rules) in (tmp_path / "report.html").read_text()
    fault = result.standings[-1].first_fault or result.standings[0].first_fault
    assert main(shlex.split(fault.partition("To replay it: uno ")[2])) == 2
    assert fault in capsys.readouterr().err
    with pytest.raises(UnoError, match="another experiment, where deck is"):
        agents.tournament(["bots:Faulty"], Rules(hand_size=10), games=60, out=tmp_path)


def test_luck_is_reduced_beside_the_plain_figure_and_goes_on_from_a_log(tmp_path):
    options = {"against": "heuristic", "rules": Rules(hand_size=2), "games": 6}
    plain = agents.compare("greedy", "heuristic", **options)
    agents.compare("greedy", "heuristic", **options | {"games": 3}, reduce_luck=True, out=tmp_path)
    both = agents.compare("greedy", "heuristic", **options, reduce_luck=True, out=tmp_path)
    assert (both.difference, both.interval) == (plain.difference, plain.interval)
    assert both.first == agents.evaluate("greedy", **options, reduce_luck=True)
    assert both.to_dict()["luck_reduced"].keys() == {"value", "interval"}
    with pytest.raises(UnoError, match="reduce_luck is True"):
        agents.compare("greedy", "heuristic", **options, out=tmp_path)
    with pytest.raises(UnoError, match="bias"):
        agents.evaluate("greedy", positions=[OPEN], reduce_luck=True)
