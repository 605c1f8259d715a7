import os

import pytest

from uno_env.agents.arena.execution import executors
from uno_env.agents.arena.execution.team import ONE_CORE


@pytest.mark.parametrize(
    ("files", "environment", "cores"),
    [
        ({}, {}, 8),
        ({"cpu.max": "max 100000\n"}, {}, 8),
        ({"cpu.max": "250000 100000\n"}, {}, 3),
        ({"cpu.max": "1600000 100000\n"}, {}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, {}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, {}, 1),
        ({}, ONE_CORE, 1),
    ],
)
def test_cores_are_counted_within_every_limit(files, environment, cores, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(executors, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert executors.count_cores() == cores
