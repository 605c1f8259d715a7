"""Workers on a Ray cluster. They need uno-env installed, and no disk in common with the caller."""

import logging
import os
import secrets
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO
from typing import Any
from urllib.parse import urlsplit

import cloudpickle
import ray
from ray.exceptions import RayError, RayTaskError

from uno_env import __version__
from uno_env.agents.arena.execution.team import ONE_CORE, Workers
from uno_env.errors import UnoError, short_repr

_RETRIES = 5  # of a task whose worker died
_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_COUNTS = 5

_our_connection: tuple[str, str] | None = None  # kept open, since a suite holds many sessions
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


def _connection() -> tuple[str, str]:
    """The address that this process is connected to, and its job there."""
    context, client = ray.get_runtime_context(), ray.util.client.ray
    if client.is_connected():
        return f"ray://{client.get_context().client_worker._conn_str}", context.get_job_id()
    return context.gcs_address, context.get_job_id()


def _is_same_place(asked: str, connected: str) -> bool:
    def place(address: str) -> tuple[str, str]:
        host, _, port = address.removeprefix("ray://").rpartition(":")
        with suppress(OSError, UnicodeError):
            host = socket.gethostbyname(host)
        return host, port

    (host, port), (our_host, our_port) = place(asked), place(connected)
    if port != our_port or host == our_host:
        return port == our_port
    # Ray knows a cluster on this machine by the machine's address, even if it was given loopback.
    is_direct = not connected.startswith("ray://")
    return is_direct and host == "127.0.0.1" and our_host == ray.util.get_node_ip_address()


def _connect(address: str) -> None:
    global _our_connection
    if ray.is_initialized():
        connected, _ = connection = _connection()
        if address == "auto" or _is_same_place(str(address), connected):
            return
        if connection != _our_connection:
            raise UnoError(
                f"This process is connected to the Ray cluster at {connected}, not to "
                f"{short_repr(address)}. Give that address or auto, or call ray.shutdown() first."
            )
    if address != "auto":
        _check_reachable(str(address))
    ray.shutdown()
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")  # or it warns at each start
    try:
        with redirect_stdout(StringIO()):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, RayError) as error:
        raise UnoError(f"Ray couldn't join the cluster at {address}: {error}") from error
    _our_connection = _connection()


def _capacity() -> int:
    """More tasks than today's cores: a cluster that scales itself grows for those that wait."""
    return 2 * max(1, int(ray.cluster_resources().get("CPU", 0)))


@contextmanager
def cluster_workers(
    function: Callable[..., Any], count: int | None, address: str
) -> Iterator[Workers]:
    """Tasks of one core each, and at most `count` at once."""
    _connect(address)
    remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_work)
    # Inside a list, Ray leaves the parcel in its store until a worker asks for it.
    constant = (__version__, secrets.token_hex(8), [ray.put(cloudpickle.dumps(function))])
    running: dict[Future[Any], Any] = {}
    counted_at = time.monotonic()

    def submit(*arguments: Any) -> Future[Any]:
        nonlocal counted_at
        if count is None and time.monotonic() - counted_at > _SECONDS_BETWEEN_COUNTS:
            team.capacity, counted_at = _capacity(), time.monotonic()
        reference = remote.remote(*constant, *arguments)
        running[future := reference.future()] = reference
        future.add_done_callback(running.pop)
        return future

    team = Workers(submit, count or _capacity())
    try:
        yield team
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
