import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from uno_env.envs.threads import run_on_threads


def visit(start, stop, visits):
    visits[start:stop] += 1


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("rows", [1, 7, 100])
def test_every_row_is_visited_once(threads, rows):
    run_on_threads(visit, threads, rows, visits := np.zeros(rows))
    assert visits.tolist() == [1] * rows


def test_the_shares_run_at_the_same_time():
    meeting, names = threading.Barrier(3, timeout=60), set()

    def meet(start, stop):
        meeting.wait()
        names.add(threading.current_thread().name)

    run_on_threads(meet, 3, 3)
    assert len(names) == 3


@pytest.mark.parametrize("failing", [0, 2])
def test_an_error_is_raised_after_every_share_has_ended(failing):
    def fail_once(start, stop, visits):
        time.sleep(0.02 * (start == 1))
        visit(start, stop, visits)
        if start == failing:
            raise KeyError(start)

    with pytest.raises(KeyError, match=str(failing)):
        run_on_threads(fail_once, 3, 3, visits := np.zeros(3))
    assert visits.tolist() == [1, 1, 1]


def test_several_callers_may_share_the_pool():
    def visit_often(visits):
        for _ in range(50):
            run_on_threads(visit, 3, 3, visits)
        return visits.tolist()

    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(visit_often, np.zeros((4, 3)))) == [[50] * 3] * 4
