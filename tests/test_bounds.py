import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[1] / "benchmarks" / "soak.py"


@pytest.mark.skipif(sys.platform == "win32", reason="It measures memory as Unix does.")
def test_random_play_stays_within_every_array_and_loses_no_card():
    report = subprocess.check_output([sys.executable, SOAK, "--steps", "200000"], text=True)
    assert "No fault and no lost card in 200,704 steps" in report
