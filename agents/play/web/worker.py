"""A thread for slow calls, so that they hold up only whoever waits for them."""

import asyncio
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Runs calls one after another.

    The standard library's pools wait for their threads at exit, so with one of them an agent that
    hangs would keep the server from stopping.
    """

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]
        self._jobs = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        result: Future[T] = Future()
        self._jobs.put((result, partial(function, *arguments)))
        return await asyncio.wrap_future(result)

    def close(self) -> None:
        self._jobs.put(None)

    def _work(self) -> None:
        for result, call in iter(self._jobs.get, None):
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(call())
                except Exception as error:
                    result.set_exception(error)
