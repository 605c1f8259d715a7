"""Workers on a Ray cluster. They need uno-env installed, and no disk in common with the caller."""

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any
from urllib.parse import urlsplit

import cloudpickle
import ray
from ray.exceptions import RayError, RayTaskError

from uno_env import __version__
from uno_env.agents.arena.execution.workers import ONE_CORE
from uno_env.errors import UnoError, short_repr

_RETRIES = 5  # of a task whose worker died
_SECONDS_TO_CONNECT = 10

_our_address: str | None = None  # kept open, since a suite holds many sessions
_functions: dict[str, Callable[..., Any]] = {}  # on a worker


def _work(version: str, key: str, parcel: list[Any], *arguments: Any) -> Any:
    if version != __version__:
        raise UnoError(f"A Ray node has uno-env {__version__}. Install {version} on every node.")
    if key not in _functions:
        os.environ.update(ONE_CORE)
        _functions.clear()
        _functions[key] = cloudpickle.loads(ray.get(parcel[0]))
    return _functions[key](*arguments)


def _check_reachable(address: str) -> None:
    """Ray would start a cluster for some words, and retry a wrong port for minutes."""
    try:
        place = urlsplit(address if address.startswith("ray://") else f"//{address}")
        host, port = place.hostname, place.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise UnoError(
            f"A Ray address is HOST:PORT, ray://HOST:PORT or auto, not {short_repr(address)}."
        )
    try:
        socket.create_connection((host, port), _SECONDS_TO_CONNECT).close()
    except OSError as error:
        reason = error.strerror or error
        raise UnoError(f"No Ray cluster answers at {address}: {reason}. Start one.") from None


def _connect(address: str) -> None:
    global _our_address
    if ray.is_initialized() and _our_address in (None, address):
        return  # ours, or one that the user made
    if address != "auto":
        _check_reachable(str(address))
    ray.shutdown()
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")  # or it warns at each start
    try:
        with redirect_stdout(StringIO()):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, RayError) as error:
        raise UnoError(f"Ray couldn't join the cluster at {address}: {error}") from error
    _our_address = address


@contextmanager
def cluster_workers(
    function: Callable[..., Any], count: int | None, address: str
) -> Iterator[tuple[Callable[..., Future[Any]], int]]:
    """A way to have `function` called on the cluster, and how many calls run at once."""
    _connect(address)
    cores = max(1, int(ray.cluster_resources().get("CPU", 0)))
    count = count or cores
    # More workers than cores each reserve a fraction of one.
    share = max(min(1, cores * 1000 // count / 1000), 0.001)
    remote = ray.remote(num_cpus=share, max_retries=_RETRIES)(_work)
    # Inside a list, Ray leaves the parcel in its store until a worker asks for it.
    constant = (__version__, secrets.token_hex(8), [ray.put(cloudpickle.dumps(function))])
    running: dict[Future[Any], Any] = {}

    def submit(*arguments: Any) -> Future[Any]:
        reference = remote.remote(*constant, *arguments)
        running[future := reference.future()] = reference
        future.add_done_callback(running.pop)
        return future

    try:
        yield submit, count
    except RayError as error:
        if isinstance(error, RayTaskError) and isinstance(error.cause, UnoError):
            raise error.cause from None
        raise UnoError(
            f"The Ray cluster failed: {str(error).strip().splitlines()[-1]} "
            "Every node needs uno-env, and the packages that your agents import."
        ) from error
    finally:
        for reference in list(running.values()):
            ray.cancel(reference)
