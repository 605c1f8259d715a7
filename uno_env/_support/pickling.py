"""Unpickling for objects whose arrays compiled code writes to."""

from typing import Any

import numpy as np


class OwnsArrays:
    """Copies the arrays that come back read-only, as those that Ray sends to a worker do."""

    __slots__ = ()

    def __setstate__(self, state: Any) -> None:
        # With slots, the state is a pair of dicts, of which the first may be None.
        for attributes in state if isinstance(state, tuple) else [state]:
            for name, value in (attributes or {}).items():
                is_frozen = isinstance(value, np.ndarray) and not value.flags.writeable
                setattr(self, name, value.copy() if is_frozen else value)
