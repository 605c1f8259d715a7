"""Starting the workers of a run and ending them: here, or on several machines under torchrun."""

import itertools
import json
import os
import pickle
import signal
import socket
import time
from collections.abc import Iterator
from concurrent.futures import Future, as_completed
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits
from torch import distributed

from uno_env._support.faults import describe
from uno_env.agents.arena.execution.executors import count_cores, in_processes
from uno_env.agents.arena.execution.packing import pickle_with_code
from uno_env.errors import UnoError
from uno_env.train.config import TrainConfig
from uno_env.train.hardware import device_name
from uno_env.train.league.group import ALONE, WorkerGroup, WorkerLostError
from uno_env.train.league.links import Invitation, admit, join
from uno_env.train.learner import Learner
from uno_env.train.run.job import Job

# With fewer decisions in its part of a minibatch, one more worker gains next to nothing.
_LEAST_USEFUL_SHARE = 512
_LOOPBACK = "127.0.0.1"
_SECONDS_TO_REPORT = 5
UPDATE, SAVE, OPTIONS, STOP = range(4)
# A script under torchrun may train several times.
_meetings = itertools.count()


def torchrun_group() -> WorkerGroup | None:
    """This process's place, if torchrun started it as one of several."""
    if not distributed.is_torchelastic_launched() or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    rank, size, local_rank = (int(os.environ[key]) for key in ("RANK", "WORLD_SIZE", "LOCAL_RANK"))
    return WorkerGroup(rank, size, local_rank)


def count_workers(config: TrainConfig) -> int:
    """One process can keep a GPU as busy as several could."""
    if config.workers or device_name(config.device) != "cpu":
        return config.workers or 1
    useful = min(config.batch_size // _LEAST_USEFUL_SHARE, config.games)
    return max(min(count_cores() // config.threads, useful), 1)


@contextmanager
def leading(job: Job) -> Iterator[Learner]:
    """Make the learner on every worker, and give the leader's.

    The other workers `follow`, and those on this machine are ended with the block.
    """
    if group := torchrun_group():
        job.config._check_workers(group.size)
        with _linked(group, _meet_under_torchrun(group)):
            job.send(group)
            yield _synchronised(job.learner(group))
    elif (size := count_workers(job.config)) > 1:
        with socket.create_server((_LOOPBACK, 0)) as server:
            invitation = Invitation.to(server, _LOOPBACK)
            with _children(size, _pickled(job), invitation) as calls:
                group = WorkerGroup(0, size, 0, partial(_check_alive, calls))
                learner = job.learner(group)
                with _linked(group, admit(server, invitation.key, size, group.check_alive)):
                    server.close()
                    yield _synchronised(learner)
    else:
        yield job.learner(ALONE)


@contextmanager
def following(group: WorkerGroup, own: TrainConfig | None, trust: bool) -> Iterator[Learner]:
    """Under torchrun: make the learner that the leader describes."""
    with _linked(group, _meet_under_torchrun(group)):
        job = Job.receive(group, own, trust)
        with using_threads(job.config.threads):
            yield _synchronised(job.learner(group))


def follow(learner: Learner) -> Path:
    """Do as the leader orders. Returns the run's folder once it stops."""
    group = learner.group
    while (order := group.from_leader(None)) != STOP:
        if order == UPDATE:
            learner.improve()
        elif order == SAVE:
            learner.updater.state()
        else:
            learner.updater.optimizer.param_groups[0].update(group.from_leader(None))
    return Path(group.from_leader(None))


def give_order(group: WorkerGroup, order: int) -> None:
    """Have the others join the leader's next UPDATE or SAVE."""
    group.from_leader(order)


def share_options(learner: Learner) -> None:
    """Give every worker the options of the leader's optimiser, which a callback may have set."""
    options = learner.updater.optimizer.param_groups[0]
    give_order(learner.group, OPTIONS)
    learner.group.from_leader({name: options[name] for name in ("betas", "eps", "weight_decay")})


def stop_workers(group: WorkerGroup, folder: Path) -> None:
    give_order(group, STOP)
    group.from_leader(str(folder))


def _pickled(job: Job) -> bytes:
    """A child process gets its job as the arena's do: through a private pipe, with any objects."""
    try:
        return pickle_with_code(job)
    except Exception as error:
        raise UnoError(
            f"The config can't be sent to other workers: {describe(error)}. "
            "Name each agent, network and function by its file, like my_bot.py:Bot."
        ) from error


def _synchronised(learner: Learner) -> Learner:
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
def _linked(group: WorkerGroup, links: list[Connection]) -> Iterator[None]:
    group.links[:] = links
    try:
        yield
    finally:
        for link in links:
            link.close()


def _meet_under_torchrun(group: WorkerGroup) -> list[Connection]:
    """The leader leaves its invitation in torchrun's store."""
    name = f"uno-env/{os.getenv('TORCHELASTIC_RESTART_COUNT')}/{next(_meetings)}"
    is_local = os.getenv("LOCAL_WORLD_SIZE") == str(group.size)
    try:
        store, _, _ = next(distributed.rendezvous("env://"))  # type: ignore[attr-defined]
        if group.rank:
            return [join(Invitation(*json.loads(store.get(name))), group.rank)]
        host = _LOOPBACK if is_local else os.environ["MASTER_ADDR"]
        # Other machines may know the host's name by another address, even of the other family.
        is_dual = not is_local and socket.has_dualstack_ipv6()
        address, family = (host * is_local, 0), socket.AF_INET6 if is_dual else socket.AF_INET
        with socket.create_server(address, family=family, dualstack_ipv6=is_dual) as server:
            store.set(name, json.dumps(invitation := Invitation.to(server, host)))
            deadline = time.monotonic() + store.timeout.total_seconds()
            return admit(server, invitation.key, group.size, partial(_check_in_time, deadline))
    except (RuntimeError, OSError) as error:
        raise WorkerLostError(f"The workers can't connect: {describe(error)}.") from error


def _check_in_time(deadline: float) -> None:
    """Nothing tells the leader of a worker on another machine that fails before it has joined."""
    if time.monotonic() > deadline:
        raise WorkerLostError("Not all workers have joined. See the other machines' messages.")


@contextmanager
def _children(size: int, job: bytes, invitation: Invitation) -> Iterator[list[Future[None]]]:
    """Start the workers of rank 1 and up as child processes."""
    with in_processes(_work, size - 1) as pool:
        calls = [pool.submit(job, invitation, rank, size) for rank in range(1, size)]
        try:
            yield calls
        except WorkerLostError:
            _raise_first_cause(calls)
            raise


def _check_alive(calls: list[Future[None]]) -> None:
    if any(call.done() for call in calls):
        raise WorkerLostError


def _raise_first_cause(calls: list[Future[None]]) -> None:
    """When one worker fails, the others only know that they have lost it."""
    with suppress(TimeoutError):
        for call in as_completed(calls, _SECONDS_TO_REPORT):
            if (error := call.exception()) and not isinstance(error, WorkerLostError):
                raise error from None


def _work(pickled_job: bytes, invitation: Invitation, rank: int, size: int) -> None:
    """The life of a child process."""
    # A job scheduler signals every process, and the leader needs all to finish the update.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    job, group = pickle.loads(pickled_job), WorkerGroup(rank, size, rank)
    with using_threads(job.config.threads):
        learner = job.learner(group)
        with _linked(group, [join(invitation, rank)]):
            follow(_synchronised(learner))
