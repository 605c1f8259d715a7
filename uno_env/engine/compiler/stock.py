"""The fallback build: numba through its documented interface alone."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable

from uno_env.engine.compiler.cache_folder import build_settings, folder_for
from uno_env.engine.compiler.sources import short_hash


def build(function: Callable[..., Any], is_kernel: bool, nogil: bool = False) -> Any:
    if not is_kernel:
        # Unlike `njit`, this doesn't compile a copy for each literal that callers pass.
        return register_jitable(error_model="numpy")(function)
    # numba's cache misses edits to other files, so it gets a folder that changes with them.
    folder, users_folder = folder_for(function), numba.config.CACHE_DIR
    if folder:
        numba.config.CACHE_DIR = str(folder / short_hash(build_settings()))
    try:
        return numba.njit(nogil=nogil, error_model="numpy", cache=folder is not None)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
