"""Starting the workers of a run and ending them: here, or on several machines under torchrun."""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits
from torch import distributed

from uno_env.agents.arena.execution.packing import pickle_with_code
from uno_env.agents.arena.execution.workers import count_cores
from uno_env.agents.external.user_code import describe
from uno_env.errors import UnoError
from uno_env.train.config import TrainConfig
from uno_env.train.ppo.group import ALONE, WorkerGroup, WorkerLostError
from uno_env.train.ppo.learner import LeaguePPO

MakeLearner = Callable[[WorkerGroup], LeaguePPO]

# With fewer decisions in its part of a minibatch, one more worker gains next to nothing.
_LEAST_USEFUL_SHARE = 256
_POLL_SECONDS = 0.02
_JOB, _STORE = "job.pickle", "store"


def torchrun_group() -> WorkerGroup | None:
    """This process's place, if torchrun started it as one of several."""
    if not distributed.is_torchelastic_launched() or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    return WorkerGroup(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))


def count_workers(config: TrainConfig) -> int:
    useful = min(config.batch_size // _LEAST_USEFUL_SHARE, config.games)
    return config.workers or max(min(count_cores() // config.threads, useful), 1)


@contextmanager
def leading(config: TrainConfig, make_learner: MakeLearner) -> Iterator[LeaguePPO]:
    """Make the learner on every worker, and give the leader's.

    The other workers `follow`, and those on this machine are ended with the block.
    """
    if group := torchrun_group():
        config._check_workers(group.size)
        with _connected(group):
            group.from_leader(_pickled(config, make_learner))
            yield _synchronised(make_learner(group))
    elif (size := count_workers(config)) > 1:
        with _Children(size, _pickled(config, make_learner)) as children:
            learner = make_learner(WorkerGroup(0, size, 0, children.check_alive))
            children.wait_until_ready()
            with _connected(learner.group, children.store):
                yield _synchronised(learner)
    else:
        yield make_learner(ALONE)


@contextmanager
def following(group: WorkerGroup) -> Iterator[LeaguePPO]:
    """Under torchrun: make the learner that the leader describes."""
    with _connected(group):
        config, make_learner = pickle.loads(group.from_leader(b""))
        with using_threads(config.threads):
            yield _synchronised(make_learner(group))


def follow(learner: LeaguePPO) -> Path:
    """Take part in each update that the leader starts. Returns the run's folder once it stops."""
    while (folder := learner.group.from_leader(None)) is None:
        learner.improve()
    return folder


def start_update(group: WorkerGroup) -> None:
    group.from_leader(None)


def stop_workers(group: WorkerGroup, folder: Path) -> None:
    group.from_leader(folder)


def _pickled(config: TrainConfig, make_learner: MakeLearner) -> bytes:
    try:
        return pickle_with_code((config, make_learner))
    except Exception as error:
        raise UnoError(
            f"The config can't be sent to other workers: {describe(error)}. "
            "Name each agent, network and function by its file, like my_bot.py:Bot."
        ) from error


def _synchronised(learner: LeaguePPO) -> LeaguePPO:
    """A user's network may draw its first weights from a generator that the seed doesn't set."""
    learner.group.copy_from_leader(learner.network.module.state_dict().values())
    return learner


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Set torch's threads for the run. NumPy keeps to one, or the two pools would fight."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _connected(group: WorkerGroup, store: "distributed.Store | None" = None) -> Iterator[None]:
    """Join the other workers. With a `store` they are all on this machine, and use loopback."""
    if distributed.is_initialized():
        if store is not None:
            raise UnoError("This process already uses torch.distributed. Set workers to 1.")
        yield
        return
    # Every worker must name the same backends, and only the leader knows the device.
    has_nccl = torch.cuda.is_available() and distributed.is_nccl_available()
    backend = "cpu:gloo,cuda:nccl" if has_nccl else "gloo"
    loopback = [name for _, name in socket.if_nameindex() if name in ("lo", "lo0")]
    names = ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME") if store is not None and loopback else ()
    hook = sys.excepthook
    with _environment(dict.fromkeys(names, loopback[0])):
        try:
            distributed.init_process_group(backend, None, None, group.size, group.rank, store)
        except RuntimeError as error:
            raise WorkerLostError(f"The workers can't connect: {describe(error)}.") from error
        try:
            yield
        finally:
            distributed.destroy_process_group()
            sys.excepthook = hook  # torch replaces it


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


class _Children:
    """The workers of rank 1 and up, as child processes. They meet through a temporary folder."""

    def __init__(self, size: int, job: bytes) -> None:
        self._size, self._job = size, job
        self._processes: dict[int, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "_Children":
        self._folder = Path(tempfile.mkdtemp(prefix="uno-env-"))
        try:
            (self._folder / _JOB).write_bytes(self._job)
            self.store = distributed.FileStore(str(self._folder / _STORE), -1)
            for rank in range(1, self._size):
                self._processes[rank] = self._start(rank)
        except BaseException:
            self._end()
            raise
        return self

    def _start(self, rank: int) -> subprocess.Popen[bytes]:
        arguments = map(str, (self._folder, rank, self._size))
        # Standard output is for results. In a session of its own, a worker gets no Ctrl-C.
        return subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", __name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=2,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,
        )

    def check_alive(self) -> None:
        if any(process.poll() is not None for process in self._processes.values()):
            raise WorkerLostError

    def wait_until_ready(self) -> None:
        """Connecting would wait half an hour for a worker that has failed to start."""
        while not self.store.check([f"ready {rank}" for rank in self._processes]):
            self.check_alive()
            time.sleep(_POLL_SECONDS)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if isinstance(error, WorkerLostError) and (cause := self._cause_of_loss()):
                raise UnoError(cause) from error
        finally:
            self._end()

    def _cause_of_loss(self) -> str | None:
        """Only the worker at fault ends by itself. The others wait for the leader."""
        for _ in range(round(2 / _POLL_SECONDS)):
            for rank, process in self._processes.items():
                if code := process.poll():
                    with suppress(FileNotFoundError):
                        return _fault_file(self._folder, rank).read_text("utf-8")
                    how = f"signal {-code}" if code < 0 else f"exit code {code}"
                    return f"Worker {rank} died ({how}), by a crash or for want of memory."
            time.sleep(_POLL_SECONDS)
        return None

    def _end(self) -> None:
        for process in self._processes.values():
            with process:
                process.kill()
        vars(self).pop("store", None)
        shutil.rmtree(self._folder, ignore_errors=True)


def _fault_file(folder: Path, rank: int) -> Path:
    return folder / f"fault-{rank}.txt"


def _work(folder: Path, rank: int, size: int) -> None:
    """The life of a child process."""
    config, make_learner = pickle.loads((folder / _JOB).read_bytes())
    store = distributed.FileStore(str(folder / _STORE), -1)
    with using_threads(config.threads):
        learner = make_learner(WorkerGroup(rank, size, rank))
        store.set(f"ready {rank}", "")
        with _connected(learner.group, store):
            follow(_synchronised(learner))


def _exit_with_leader(folder: Path) -> None:
    """Only the leader holds the other end of standard input, so that closes when it dies."""
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _main(folder: Path, rank: int, size: int) -> None:
    # A job scheduler signals every process, and the leader needs all to finish the update.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    watcher = threading.Thread(target=_exit_with_leader, args=[folder], daemon=True)
    watcher.start()
    try:
        _work(folder, rank, size)
    except (WorkerLostError, FloatingPointError):
        pass  # The leader meets the same error.
    except BaseException as error:
        is_ours = isinstance(error, UnoError)
        message = str(error) if is_ours else f"Worker {rank} failed with {describe(error)}."
        with suppress(OSError):
            _fault_file(folder, rank).write_text(message, "utf-8", "replace")
        os._exit(1)
    watcher.join()


if __name__ == "__main__":
    _main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
