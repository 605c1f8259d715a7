"""Run as a script: kills the child processes that a parent leaves behind, however it ended.

The parent writes `+PID` to standard input as it starts a child, and `-PID` once that has ended. The
system closes the pipe when the parent dies, even by `kill -9`. A child can't watch for that itself,
since it may be any program, or stuck in C code. Only the standard library may be imported here.
"""

import os
import signal
import sys


def kill_with_descendants(pid: int) -> None:
    """Kill a process that leads a group of its own, and all in that group."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        return
    try:
        os.killpg(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return  # The group has no living process left.


def _main() -> None:
    children = set()
    for line in sys.stdin:
        if (pid := int(line)) > 0:
            children.add(pid)
        else:
            children.discard(-pid)
    for pid in children:
        kill_with_descendants(pid)


if __name__ == "__main__":
    _main()
