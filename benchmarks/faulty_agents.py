"""A tournament of a sound bot among bots with every fault, under a tight time limit.

It fails if the sound bot is charged with anything or loses to a faulty one, if a fault isn't
charged, or if a process is left.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click

SUPPORT = Path(__file__).parents[1] / "tests" / "support"
sys.path.insert(0, str(SUPPORT))

from misbehaving import survivors  # noqa: E402

PLAYERS = 5
PYTHON_FAULTS = "stubborn in_c asleep parent crash exit hard_exit interrupt"
PROGRAM_FAULTS = "hang parent exit crash mute flood flood_errors illegal number bytes twice"
HARMLESS = {
    "noisy": "Bad:how=noisy",
    "wander": "Bad:how=wander",
    "counting": "Counting",
    "staller": "Staller",
}


@click.command(help=__doc__)
@click.option("--time-limit", default=0.1, show_default=True)
@click.option("--think", default=0.02, show_default=True, help="The sound bot's seconds a move.")
def main(time_limit: float, think: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (marks := Path(folder, "marks")).mkdir()
        bots = SUPPORT / "misbehaving.py"
        program = shlex.join([sys.executable, "-S", str(SUPPORT / "bad_program.py")])
        faulty = {how: f"{bots}:Bad:how={how}:marks={marks}" for how in PYTHON_FAULTS.split()}
        faulty |= {f"exec {how}": f"exec:{program} {how} {marks}" for how in PROGRAM_FAULTS.split()}
        faulty["batched exit"] = f"{bots}:exits:encoding=planes"
        field = {"sound": f"{bots}:Sound:seconds={think}", **faulty}
        field |= {name: f"{bots}:{spec}" for name, spec in HARMLESS.items()}
        command = [sys.executable, "-m", "uno_env", "tournament", "--json", "--anchor=sound"]
        command += ["--games=2", f"--players={PLAYERS}", "--max-steps=100"]
        command += [f"--time-limit={time_limit}"]
        command += ["--workers=1", "--out=out", *(f"{v}:name={k}" for k, v in field.items())]
        done = subprocess.run(command, cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr[-2000:].decode(errors="replace")
        result, left = json.loads(done.stdout), survivors(marks, patience=0)
        standings = {one["name"]: one for one in result["standings"]}
        # A game that another forfeited isn't among an agent's `games`, but all sat equally often.
        games, beats = result["games"] * PLAYERS // len(field), standings["sound"]["beats"]
        print(f"{'agent':18}{'forfeits':11}sound's share  first fault")
        for name, one in standings.items():
            reason = (one["first_fault"] or "").partition(": ")[2].partition(" To replay")[0]
            share = f"{beats[name]['share']:.0%}" if name in beats else ""
            print(f"{name:18}{one['forfeits']:2} of {games:<5}{share:>13}  {reason[:70]!r}")
        started = sum(path.name.isdigit() for path in marks.iterdir())
        print(f"{result['games']} games. Of {started} faulty processes, {len(left)} are left.")
        assert {name for name, one in standings.items() if one["forfeits"]} == faulty.keys()
        assert {beats[name]["share"] for name in faulty if name in beats} == {1}
        assert Path(folder, "out", "report.html").exists() and not left


if __name__ == "__main__":
    main()
