"""A disk cache of compiled code that never serves stale code. It uses numba's private parts.

numba's own cache misses an edit to a function or constant in another file, and processes that
compile at once can mix up its numbered files. Here each file is named by a hash of all that went
into it: the sources, the argument types, the versions, numba's settings and the CPU.
"""

import hashlib
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from uno_env.engine.compiler.cache_folder import build_settings, mark_used
from uno_env.engine.compiler.sources import short_hash

_DIGEST_SIZE = hashlib.sha256().digest_size


class DiskCache(NullCache):  # type: ignore[misc]
    """The stored machine code of one function, for each set of argument types."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._function = folder, function

    def _file(self, signature: Any, context: Any) -> Path:
        place = (self._function.__module__, self._function.__code__.co_firstlineno)
        key = short_hash(place, signature, build_settings(), context.codegen().magic_tuple())
        return self._folder / f"{self._function.__name__}-{key}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's own cache readies the whole compiler here, which would double our start.
        rtsys.initialize(context)
        file = self._file(signature, context)
        try:
            content = file.read_bytes()
        except OSError:
            return None
        digest, stored = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
        if hashlib.sha256(stored).digest() != digest:  # Damaged machine code would run unnoticed.
            return None
        mark_used(file)
        return CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses that only this process has.
            return
        draft = self._folder / f"draft-{secrets.token_hex(8)}"
        with suppress(OSError):  # On a full disk, the next process compiles again.
            try:
                self._folder.mkdir(exist_ok=True)
                stored = serialize.dumps(result._reduce())
                draft.write_bytes(hashlib.sha256(stored).digest() + stored)
                draft.replace(self._file(signature, result.target_context))
            finally:
                draft.unlink(missing_ok=True)
