import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from uno_env.threads import run_in_parts


@pytest.fixture(autouse=True, params=[1, 64], ids=["sleeping", "spinning"])
def cores(request, monkeypatch):
    monkeypatch.setattr("uno_env.threads._cores", lambda: request.param)


def count_visits(start, stop, visits):
    visits[start:stop] += 1


@pytest.mark.parametrize(("count", "threads"), [(1, 1), (10, 1), (10, 3), (7, 7), (2, 5)])
def test_every_index_is_visited_once(count, threads):
    run_in_parts(count_visits, count, threads, visits := np.zeros(count))
    assert visits.tolist() == [1] * count


def test_the_parts_run_at_the_same_time():
    meeting, names = threading.Barrier(3, timeout=60), set()

    def meet(start, stop):
        meeting.wait()
        names.add(threading.current_thread().name)

    run_in_parts(meet, 3, 3)
    assert len(names) == 3


def test_a_part_that_outlasts_the_spinning_is_waited_for():
    def visit_late(start, stop, visits):
        time.sleep(0.05 * start)
        count_visits(start, stop, visits)

    run_in_parts(visit_late, 2, 2, visits := np.zeros(2))
    assert visits.tolist() == [1, 1]


@pytest.mark.parametrize("failing", [0, 2])
def test_an_error_is_raised_after_every_part_has_ended(failing):
    def fail_once(start, stop, visits):
        count_visits(start, stop, visits)
        if start == failing:
            raise KeyError(start)

    with pytest.raises(KeyError, match=str(failing)):
        run_in_parts(fail_once, 3, 3, visits := np.zeros(3))
    assert visits.tolist() == [1, 1, 1]


def test_several_callers_may_share_the_workers():
    def visit_often(visits):
        for _ in range(50):
            run_in_parts(count_visits, len(visits), 3, visits)
        return visits.tolist()

    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(visit_often, np.zeros((4, 9)))) == [[50] * 9] * 4
