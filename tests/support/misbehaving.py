"""Agents with each fault that the arena must survive. Child processes import this file too."""

import ctypes
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import ClassVar


class Sound:
    """Thinks for a while, and uses a connection that only its own thread may."""

    def __init__(self, seconds=0.0):
        import sqlite3

        self.database, self.seconds = sqlite3.connect(":memory:"), seconds

    def act(self, view):
        end = time.perf_counter() + self.seconds
        while time.perf_counter() < end:
            pass
        return self.database.execute("select ?", view.legal_actions[:1]).fetchone()[0]


class Bad:
    """Fails at its second move. `marks` is a folder that gets a file for each of its processes."""

    def __init__(self, how, marks=""):
        self.how, self.marks, self.moves = how, marks, 0
        self.mark(os.getpid())

    def mark(self, pid):
        if self.marks:
            Path(self.marks, str(pid)).touch()

    def act(self, view):
        self.moves += 1
        if self.moves % 2 == 0:
            getattr(self, self.how)()
        return view.legal_actions[0]

    def stubborn(self):
        while True:
            try:
                while True:
                    with suppress(BaseException):
                        try:
                            while True:
                                sum(range(1000))
                        except:  # noqa: E722
                            pass
            except:  # noqa: E722
                pass

    def in_c(self):
        self.mark("busy")
        sum(range(10**15))

    def asleep(self):
        self.mark("busy")
        time.sleep(1000)

    def parent(self):
        self.mark(subprocess.Popen([sys.executable, "-c", "while True: pass"]).pid)
        self.asleep()

    def crash(self):
        os.kill(os.getpid(), 9)

    def exit(self):
        sys.exit()

    def hard_exit(self):
        os._exit(0)

    def interrupt(self):
        raise KeyboardInterrupt

    def noisy(self):
        ctypes.CDLL(None).printf(b"from C\n")
        os.write(1, b"from a descriptor\n")

    def wander(self):
        os.chdir(os.sep)


class Counting:
    counters: ClassVar = {"moves": 0, "games": 0}

    def __init__(self, step=1):
        self.step = step

    def reset(self, seed):
        self.counters["games"] += 1

    def act(self, view):
        self.counters["moves"] += self.step
        return view.legal_actions[0]


class Staller:
    """Never plays a card unless it must."""

    def act(self, view):
        return next((a for a in (60, 61) if a in view.legal_actions), view.legal_actions[0])


def exits(observations, masks):
    sys.exit()


def is_running(pid):
    """Whether a process exists, and isn't only waiting for its parent to notice its end."""
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def survivors(marks, patience=20):
    """The marked processes, other than this one, that are still there after a while."""
    pids = [int(path.name) for path in Path(marks).iterdir() if path.name.isdigit()]
    assert pids, "No process left a mark."
    deadline = time.monotonic() + patience
    while (left := [pid for pid in pids if pid != os.getpid() and is_running(pid)]) and (
        time.monotonic() < deadline
    ):
        time.sleep(0.02)
    return left
