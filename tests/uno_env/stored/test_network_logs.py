"""Release 1.4 logged a network in memory by its class, and had a class for each kind."""

import shutil

import pytest
from promises import FIXTURES

from uno_env import agents

STORED = FIXTURES / "release_1_4"


@pytest.mark.parametrize("kind", ["CustomAgent", "_ModelAgent", "_OnnxAgent"])
def test_the_log_of_any_network_in_memory_is_that_of_a_network_agent(kind, tmp_path):
    folder = shutil.copytree(STORED / "logs" / "network_in_memory", tmp_path / "log")
    text = (log := folder / "games.jsonl").read_text("utf-8")
    assert "object of NetworkAgent" in text
    log.write_text(text := text.replace("object of NetworkAgent", f"object of {kind}"), "utf-8")

    agents.evaluate(agents.load(STORED / "finished_run"), "greedy", games=20, workers=1, out=folder)

    assert log.read_text("utf-8") == text
