"""The decorators of compiled code, and the choice among the three builds behind them."""

import logging
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from uno_env.engine.compiler import plain, stock
from uno_env.engine.compiler.cache_folder import prune

Function = TypeVar("Function", bound=Callable[..., Any])

_logger = logging.getLogger("uno_env")


def _choose_build() -> Callable[..., Any]:
    if numba.config.DISABLE_JIT:
        return plain.build
    try:
        from uno_env.engine.compiler import tuned

        tuned.check()
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        warnings.warn(
            f"numba {numba.__version__} has changed in a part that uno-env relies on ({cause}). "
            "The games are the same, but compile and run more slowly. For full speed, upgrade "
            "uno-env, or install the numba that its constraints.txt names.",
            RuntimeWarning,
            stacklevel=1,
        )
        return stock.build
    return tuned.build


_build = _choose_build()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and can't allocate."""
    return _build(function, is_kernel=True, nogil=True)


def atomic_kernel(function: Function) -> Function:
    """As `kernel`, for brief work. It keeps the GIL, so no other thread sees it half done."""
    return _build(function, is_kernel=True, nogil=False)


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls. Python must not: it has no entry point."""
    return _build(function, is_kernel=False)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Prunes the cache, and logs that the wait is a compilation. The command line shows that."""

    seen = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("uno_env.") and not self.seen:
            self.seen = True
            _logger.info("Compiling the engine. This happens once, and can take half a minute.")
            prune()

    def on_end(self, compilation: Any) -> None:
        """Nothing is left to do."""


event.register("numba:compile", _FirstCompilation())
