"""The two decorators of compiled code."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event, types
from numba.core.types import misc

from uno_env.engine.compiler.cache import cache_for
from uno_env.engine.compiler.linking import Linker

Function = TypeVar("Function", bound=Callable[..., Any])

_SIGNED = (types.int8, types.int16, types.int32, types.int64)
_logger = logging.getLogger("uno_env")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and can't allocate."""
    return _compile(function)


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls. Python must not: it has no entry point."""
    dispatcher: Any = _compile(function, no_cpython_wrapper=True)
    template_for = dispatcher.get_call_template

    def widened(argument: Any) -> Any:
        plain = misc.unliteral(argument)
        return types.int64 if plain in _SIGNED else plain

    # numba would compile a copy for each literal and each width of integer that callers pass.
    dispatcher.get_call_template = lambda arguments, keywords: template_for(
        tuple(map(widened, arguments)), keywords
    )
    return dispatcher


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        pipeline_class=Linker,
        _nrt=False,  # reference counts would cost more than a step of the game
        **options,
    )(function)
    dispatcher._cache = cache_for(function)
    return dispatcher


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Logs once that the wait is a compilation. The command line shows it."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("uno_env.") and not self.given:
            self.given = True
            _logger.info("Compiling the engine. This happens once, and can take half a minute.")

    def on_end(self, compilation: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
