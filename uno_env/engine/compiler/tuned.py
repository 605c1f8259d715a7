"""The usual build: numba with our linking and our cache, which makes games 1.5 times as fast.

It overrides private parts of numba, so `jit.py` uses it only if it imports and `check` passes.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.compiler import Compiler, CompileResult, Flags
from numba.core.dispatcher import Dispatcher
from numba.core.types import misc

from uno_env.engine.compiler.cache import DiskCache
from uno_env.engine.compiler.cache_folder import folder_for
from uno_env.engine.compiler.linking import Linker

_SIGNED = (types.int8, types.int16, types.int32, types.int64)
# What we override or call. If numba renames a method, our override would silently go unused.
_PRIVATE_PARTS = {
    JITCodeLibrary: "_optimize_functions _optimize_final_module _finalize_dynamic_globals "
    "_get_module_for_linking enable_object_caching has_dynamic_globals",
    JITCPUCodegen: "_pass_builder _module_pass_manager magic_tuple",
    Compiler: "compile_extra",
    CompileResult: "_reduce _rebuild",
    Dispatcher: "get_call_template",
    Flags: "noalias no_cpython_wrapper",
    NullCache: "load_overload save_overload",
}


def build(function: Callable[..., Any], is_kernel: bool, nogil: bool = False) -> Any:
    dispatcher = numba.njit(
        nogil=nogil,
        error_model="numpy",
        no_cpython_wrapper=not is_kernel,
        no_cfunc_wrapper=True,
        pipeline_class=Linker,
        _nrt=False,  # Counting references would cost more than a step of the game.
    )(function)
    if not isinstance(dispatcher._cache, NullCache):
        raise TypeError("Dispatcher._cache is no longer a NullCache at first")
    if folder := folder_for(function):
        dispatcher._cache = DiskCache(folder, function)
    if not is_kernel:
        _share_one_copy(dispatcher)
    return dispatcher


def _share_one_copy(dispatcher: Any) -> None:
    """Pass all integers as int64, or numba would compile a copy for each literal and width."""
    template_for = dispatcher.get_call_template

    def widened(argument: Any) -> Any:
        plain = misc.unliteral(argument)
        return types.int64 if plain in _SIGNED else plain

    dispatcher.get_call_template = lambda arguments, keywords: template_for(
        tuple(map(widened, arguments)), keywords
    )


def check() -> None:
    """Raise an exception unless this numba still works as the build assumes."""
    for owner, names in _PRIVATE_PARTS.items():
        for name in names.split():
            getattr(owner, name)
    # If the first trial has to compile, the second loads what the first stored.
    for _ in range(2):
        numbers = np.arange(3, dtype=np.int8)
        if build(_trial, is_kernel=True)(numbers) != 7:
            raise ArithmeticError("a trial function gave the wrong result")


def _add(first: int, second: int) -> int:
    return first + second


_compiled_add = build(_add, is_kernel=False)


def _trial(numbers: Any) -> int:
    return _compiled_add(numbers[2], 5)
