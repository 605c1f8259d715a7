"""Making threads take turns on an object. Compiled code releases the GIL, so the GIL doesn't."""

import functools
from _thread import RLock
from collections.abc import Callable
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])


class CopyableLock(RLock):  # type: ignore[misc]
    """A re-entrant lock. A deep or pickled copy of its owner gets a new one."""

    __slots__ = ()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return CopyableLock, ()


def holding_the_lock(method: Method) -> Method:
    """Run a method while holding `self._lock`."""

    @functools.wraps(method)
    def locked(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **keywords)

    return locked  # type: ignore[return-value]
