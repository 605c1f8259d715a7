from concurrent.futures import ThreadPoolExecutor

import pytest

from uno_env import Game

CALLS = {
    "step": lambda game: game.step("draw"),
    "penalize": lambda game: game.penalize(0),
    "forfeit": lambda game: game.forfeit(0),
    "view": lambda game: game.view(0),
    "copy": Game.copy,
    "pickle": lambda game: game.__reduce_ex__(4),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_call_waits_for_another_threads_move(call):
    class Watched(Game):
        def _move(self, move):
            if intrusions:
                jobs.append(pool.submit(intrusions.pop(), self))
                with pytest.raises(TimeoutError):
                    jobs[0].result(timeout=0.03)
            return super()._move(move)

    intrusions, jobs = [], []
    game = Watched.from_position("official", [["red 1", "red 2"], ["blue 1"]], "red 5")
    call(game.copy())  # Compiling it now keeps that from passing for the wait.
    intrusions.append(call)
    with ThreadPoolExecutor(1) as pool:
        game.step("red 1")
        jobs[0].result(timeout=60)
