import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from uno_env.envs.threads import run_on_threads


@pytest.fixture(autouse=True, params=[1, 64], ids=["sleeping", "spinning"])
def cores(request, monkeypatch):
    monkeypatch.setattr("uno_env.envs.threads._cores", lambda: request.param)


def count_visits(thread, visits):
    visits[thread] += 1


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_every_thread_runs_once(threads):
    run_on_threads(count_visits, threads, visits := np.zeros(threads))
    assert visits.tolist() == [1] * threads


def test_the_parts_run_at_the_same_time():
    meeting, names = threading.Barrier(3, timeout=60), set()

    def meet(thread):
        meeting.wait()
        names.add(threading.current_thread().name)

    run_on_threads(meet, 3)
    assert len(names) == 3


def test_a_part_that_outlasts_the_spinning_is_waited_for():
    def visit_late(thread, visits):
        time.sleep(0.05 * thread)
        count_visits(thread, visits)

    run_on_threads(visit_late, 2, visits := np.zeros(2))
    assert visits.tolist() == [1, 1]


@pytest.mark.parametrize("failing", [0, 2])
def test_an_error_is_raised_after_every_part_has_ended(failing):
    def fail_once(thread, visits):
        count_visits(thread, visits)
        if thread == failing:
            raise KeyError(thread)

    with pytest.raises(KeyError, match=str(failing)):
        run_on_threads(fail_once, 3, visits := np.zeros(3))
    assert visits.tolist() == [1, 1, 1]


def test_several_callers_may_share_the_workers():
    def visit_often(visits):
        for _ in range(50):
            run_on_threads(count_visits, 3, visits)
        return visits.tolist()

    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(visit_often, np.zeros((4, 3)))) == [[50] * 3] * 4
