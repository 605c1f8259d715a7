import numpy as np
import pytest

from uno_env.cards import NONE
from uno_env.engine.compiler.jit import kernel
from uno_env.envs.threads import run_on_threads
from uno_env.envs.work_stealing import next_row, no_claims


@kernel
def visit(thread, claims, visits):
    row = NONE
    while True:
        row = next_row(claims, thread, len(visits), row)
        if row == NONE:
            return
        visits[row] += 1


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [1, 15, 16, 17, 100, 1_000_003])
def test_every_row_is_visited_once(count, threads):
    run_on_threads(visit, threads, no_claims(threads), visits := np.zeros(count, np.int8))
    assert (visits == 1).all()


def test_a_thread_takes_over_the_rows_of_those_that_are_late():
    claims, (early, late) = no_claims(3), np.zeros((2, 100), np.int8)
    visit(1, claims, early)
    visit(0, claims, late)
    assert (early.tolist(), late.tolist()) == ([1] * 100, [0] * 100)
