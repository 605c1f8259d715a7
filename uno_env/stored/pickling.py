"""Unpickling objects that own compiled code's arrays, or that suit only one version."""

from typing import Any

import numpy as np

import uno_env
from uno_env.stored.pickled_modules import other_version_error


class OwnsArrays:
    """Copies the arrays that come back read-only, as those that Ray sends to a worker do."""

    def __setstate__(self, state: Any) -> None:
        # With slots, the state is a pair of dicts, of which the first may be None.
        for attributes in state if isinstance(state, tuple) else [state]:
            for name, value in (attributes or {}).items():
                is_frozen = isinstance(value, np.ndarray) and not value.flags.writeable
                setattr(self, name, value.copy() if is_frozen else value)


class OneVersionOnly(OwnsArrays):
    """An object that only the version that pickled it may unpickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Arguments are unpickled in order, so the version is checked before any class is named.
        return new_object, (_VersionStamp(), type(self)), self.__getstate__()


class _VersionStamp:
    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return check_version, (uno_env.__version__,)


def check_version(version: str) -> None:
    """Pickles name this function and the next, so every later version must keep them here."""
    if version != uno_env.__version__:
        raise other_version_error(version, uno_env.__version__)


def new_object(stamp: object, kind: type) -> object:
    return object.__new__(kind)
