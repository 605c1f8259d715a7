import pytest

from uno_env.agents.arena import move_quality
from uno_env.agents.text import service


@pytest.fixture(autouse=True)
def _quick(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(move_quality, "PLAYOUTS", 8)
    monkeypatch.setattr(service, "_FIRST_WAIT", 1e-3)
