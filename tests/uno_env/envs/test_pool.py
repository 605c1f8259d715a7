import tracemalloc

import pytest

from uno_env import BatchEnv, Game, Rules, UnoError
from uno_env.envs.pool import MAX_GAMES, Pool


def test_a_game_takes_about_two_kilobytes():
    pool = Pool([Rules(players=10)], 100)
    assert pool.states.nbytes + pool.logs.nbytes <= 100 * 2200


@pytest.mark.parametrize(
    ("num_games", "long_logs", "observation_size"),
    [(MAX_GAMES + 1, False, 0), (MAX_GAMES, True, 0), (MAX_GAMES, False, 2000)],
)
def test_too_much_is_refused_before_memory_is_taken(num_games, long_logs, observation_size):
    tracemalloc.start()
    try:
        with pytest.raises(UnoError, match="num_games must be a whole number from 1 to"):
            Pool([Rules()], num_games, None, long_logs, observation_size)
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("encoding", "kept"), [("planes", 32), (lambda view: [0], 4096)])
def test_a_game_keeps_its_latest_events_in_order(encoding, kept):
    batch, game = BatchEnv(num_games=1, seed=4, encoding=encoding), Game(seed=4)
    batch.reset()
    for _ in range(60):
        action = game.legal_actions()[-1]
        game.step(action)
        batch.step([action])
        assert batch.game(0).events == game.events[-kept:]
    assert len(game.events) > 32
