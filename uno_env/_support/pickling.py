"""Unpickling objects that own compiled code's arrays, or that suit only one version."""

from typing import Any

import numpy as np

import uno_env
from uno_env.errors import UnoError


class OwnsArrays:
    """Copies the arrays that come back read-only, as those that Ray sends to a worker do."""

    __slots__ = ()

    def __setstate__(self, state: Any) -> None:
        # With slots, the state is a pair of dicts, of which the first may be None.
        for attributes in state if isinstance(state, tuple) else [state]:
            for name, value in (attributes or {}).items():
                is_frozen = isinstance(value, np.ndarray) and not value.flags.writeable
                setattr(self, name, value.copy() if is_frozen else value)


class OneVersionOnly(OwnsArrays):
    """An object that only the version that pickled it may unpickle. Call `_stamp` in `__init__`."""

    def _stamp(self) -> None:
        # Attributes are unpickled in order, so this one is checked before those that follow it.
        self._version = _VersionStamp()

    def __setstate__(self, state: Any) -> None:
        if "_version" not in (state[0] if isinstance(state, tuple) else state):
            raise other_version_error("1.0")
        super().__setstate__(state)


class _VersionStamp:
    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return checked_stamp, (uno_env.__version__,)


def checked_stamp(version: str) -> _VersionStamp:
    """Pickles name this function, so every later version must keep it here."""
    if version != uno_env.__version__:
        raise other_version_error(version)
    return _VersionStamp()


def other_version_error(version: str) -> UnoError:
    return UnoError(
        f"This environment was pickled by uno-env {version}, and a pickled environment opens only "
        f"in the version that wrote it, not in {uno_env.__version__}. Make a new environment, or "
        "install that version. To keep a game, store its Record or pickle the Game."
    )
