"""The `uno` command on a real terminal, and a small network for it to consult."""

import os
import signal
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from uno_env.agents.neural.network import layer_shapes
from uno_env.agents.neural.weights_file import save_weights


@contextmanager
def uno_in_terminal(*arguments):
    pexpect = pytest.importorskip("pexpect")
    if os.name != "posix":
        pytest.skip("pexpect needs a Unix terminal.")
    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": ""}
    command = ["-m", "uno_env", *map(str, arguments)]
    with pexpect.spawn(
        sys.executable,
        command,
        env=environment,
        timeout=600,  # for a first compilation
        encoding="utf-8",
        # Tests that a shell runs in the background would pass on that they ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        yield child


def exit_code(child):
    """Wait for the end. What the command printed last is then in `child.before`."""
    child.before = child.read()
    child.close()
    return child.exitstatus


def untrained_weights(folder):
    rng, tensors = np.random.default_rng(0), {}
    for layer, shape in layer_shapes(8, 1).items():
        tensors[f"{layer}.weight"] = rng.normal(0, 0.2, shape).astype(np.float32)
        tensors[f"{layer}.bias"] = np.zeros(shape[0], np.float32)
    save_weights(path := folder / "untrained.safetensors", tensors, "standard", {})
    return path
