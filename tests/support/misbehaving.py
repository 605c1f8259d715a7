"""Agents with each fault that the arena must survive. Child processes import this file too."""

import ctypes
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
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


class Loaded(Bad):
    """Calls the methods that `needs` names as it loads. It crashes on a 6, and hangs on a 7."""

    def __init__(self, marks, *needs):
        super().__init__("", marks)
        self.think = lambda: None
        for need in needs:
            getattr(self, need)()

    def note(self, name):
        with Path(self.marks, "loads").open("a") as file:
            print(name, file=file)

    def act(self, view):
        self.mark(os.getpid())
        self.think()
        if view.top_card == "red 6":
            os._exit(3)
        time.sleep(1000 * (view.top_card == "red 7"))
        return view.legal_actions[0]

    def log(self):
        self.note("log")
        self.file = Path(self.marks, "log").open("w")  # noqa: SIM115

    def torch(self):
        import torch

        self.note("torch")
        torch.set_num_threads(2)
        self.think = partial(torch.nn.Linear(500, 500), torch.ones(500, 500))
        self.think()

    def thread(self):
        self.note("thread")
        pool = ThreadPoolExecutor(1)
        self.think = lambda: pool.submit(int).result()
        self.think()

    def native(self):
        """A thread that Python doesn't know of, as a C library would start."""
        self.note("native")
        libc = ctypes.CDLL(None)
        libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)

    def child(self):
        self.note("child")
        self.process = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(99)"])
        self.mark(self.process.pid)

    def database(self):
        import sqlite3

        self.note("database")
        self.connection = sqlite3.connect(Path(self.marks, "database"))

    def lazy(self):
        self.note("lazy")
        self.think = cache(lambda: (self.note("model"), time.sleep(0.6)))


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
