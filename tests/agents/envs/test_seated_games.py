import threading

import numpy as np
import pytest
from bots import Dice, Faulty

from uno_env import Game, Rules, agents
from uno_env.agents.base import agent_seed
from uno_env.agents.envs.play_statistics import PLAY_STATISTICS
from uno_env.agents.envs.seated_games import CALLER, OVER, SeatedGames
from uno_env.agents.scripted.agent import SCRIPTS
from uno_env.envs.pool import LONG_LOG
from uno_env.rules import PRESETS

RULE_SETS = [
    *(Rules.preset(name, players=3, target_score=60) for name in PRESETS),
    Rules(),
    Rules.preset("party", players=4, teams=True, blank_cards=3, blank_effect="swap_hands"),
    Rules(players=10, stacking="mixed", challenger="anyone", uno_call="catch", multi_play=True),
]
MAKERS = [
    *(lambda name=name: agents.load(name) for name in SCRIPTS),
    lambda: agents.BatchAgent(lambda rows, masks: rows[:, :82] - np.arange(82) / 9, sample=True),
    Dice,
]


@pytest.mark.parametrize("rules", RULE_SETS, ids=str)
def test_tables_play_the_games_that_a_loop_over_views_does(rules):
    """Scripts get the whole state in one and a view in the other, so this shows they don't peek."""
    count, chance = 12, np.random.default_rng(0)
    seeds, shifts = chance.integers(2**63, size=count), chance.integers(rules.players, size=count)
    seating = chance.integers(len(MAKERS), size=(count, rules.players))
    seating[::2, 0] = SCRIPTS.index("heuristic")
    tables = SeatedGames([rules], count, [make() for make in MAKERS], keep_statistics=True)
    tables.deal(np.arange(count), seeds, seating, shifts)
    tables.play_on()
    for index in range(count):
        game, seated = Game(rules, seeds[index]), [MAKERS[kind]() for kind in seating[index]]
        for seat, agent in enumerate(seated):
            agent.reset(agent_seed(agent, seeds[index], (seat - shifts[index]) % rules.players))
        moves = [0] * rules.players
        while not game.is_over:
            moves[seat := game.current_player] += 1
            game.step(seated[seat].act(game.view(seat)))
        same = tables.game(index)
        assert (same.scores, same.places, same.discards) == (
            game.scores,
            game.places,
            game.discards,
        )
        assert (
            tables.play_statistics[index, : rules.players, PLAY_STATISTICS.index("moves")].tolist()
            == moves
        )


def test_games_wait_for_the_callers_seat():
    tables, games = SeatedGames([Rules()], 50, [agents.load("greedy")]), np.arange(50)
    tables.deal(games, games, np.tile([0, CALLER], (50, 1)))
    tables.play_on()
    assert set(tables.waiting) <= {CALLER, OVER}
    for index in np.flatnonzero(tables.waiting == CALLER):
        game = tables.game(index)
        assert game.current_player == tables.players[index] == 1 and len(game.legal_actions()) > 1


@pytest.mark.parametrize(
    "agent",
    [
        Faulty("illegal"),
        agents.BatchAgent(lambda rows, masks: np.full(len(rows), -16), name="Faulty"),
    ],
)
def test_a_fault_names_the_agent_and_the_seed(agent):
    tables, games = SeatedGames([Rules()], 20, [agent]), np.arange(20)
    tables.deal(games, games + 700, np.zeros((20, 2), np.int64))
    with pytest.raises(agents.AgentError, match=r"'Faulty' failed in the game with seed 7\d\d"):
        tables.play_on()


def test_an_agent_that_cant_be_copied_is_told_the_remedy():
    agent = Dice()
    agent.lock = threading.Lock()
    with pytest.raises(agents.AgentError, match="Give it a __deepcopy__"):
        SeatedGames([Rules()], 1, [agent]).deal(np.array([0]), np.array([0]), np.array([[0, 0]]))


def test_refusals_count_only_in_the_round_that_is_truncated():
    rules = Rules(scoring="collect", hand_size=1, max_steps=12, target_score=10_000)
    tables, games = SeatedGames([rules], 500, [agents.load("uniform")]), np.arange(500)
    tables.late_refusals[:] = 100
    tables.deal(games, games, np.zeros((500, 2), np.int64))
    assert 0 < tables.late_refusals.sum(axis=1).max() <= rules.max_steps // 2


def test_a_seat_keeps_its_whole_history_however_long_the_others_play():
    rules, random = Rules(scoring="collect", target_score=5000), agents.load("random")
    tables = SeatedGames([rules], 1, [random], long_logs=True)
    tables.deal(np.array([0]), np.array([3]), np.array([[0, 0]]))
    game, seated = Game(rules, 3), [agents.load("random") for _ in range(2)]
    for seat, agent in enumerate(seated):
        agent.reset(agent_seed(agent, 3, seat))
    while not game.is_over:
        game.step(seated[game.current_player].act(game.view(game.current_player)))
    history = tables.view(0, 1).information_state()
    assert history == game.view(1).information_state() and history.count("\n") > LONG_LOG
