"""An observation declared by named fields."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Fields = Any  # one observation as compiled code sees it: a record with a Layout's fields


class Field(NamedTuple):
    """One named part of an observation. Its values lie between 0 and `high`."""

    name: str
    shape: tuple[int, ...]
    meaning: str
    high: float = 1.0


class Layout:
    """An encoding that is frozen by `version`: its fields never move or change meaning.

    `slices[name]` is a field's place in the flattened observation, and `shape` the observation's.
    """

    def __init__(
        self, name: str, version: int, *fields: Field, shape: tuple[int, ...] | None = None
    ) -> None:
        self.name, self.version, self.fields = name, version, fields
        sizes = [math.prod(field.shape) for field in fields]
        self.size = sum(sizes)
        self.shape = shape or (self.size,)
        self._starts = [sum(sizes[:index]) for index in range(len(sizes) + 1)]
        self.high: Floats = np.repeat(np.array([f.high for f in fields], np.float32), sizes)
        self.high = self.high.reshape(self.shape)
        self.high.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Layout {self.name}, version {self.version}, shape {self.shape}>"

    @property
    def slices(self) -> Mapping[str, slice]:
        """Where each field lies in the flattened observation."""
        names = (field.name for field in self.fields)
        spans = map(slice, self._starts, self._starts[1:])
        return MappingProxyType(dict(zip(names, spans, strict=True)))

    def split(self, observations: Floats) -> dict[str, Floats]:
        """Each field of one observation or of a batch, in its own shape. These are views."""
        batch = observations.shape[: observations.ndim - len(self.shape)]
        flat, slices = observations.reshape(*batch, self.size), self.slices
        return {f.name: flat[..., slices[f.name]].reshape(batch + f.shape) for f in self.fields}

    def table(self) -> str:
        """Each field's name, slice, shape and meaning, as a Markdown table."""
        rows = ["| field | slice | shape | meaning |", "|---|---|---|---|"]
        for field, span in zip(self.fields, self.slices.values(), strict=True):
            shape = "×".join(map(str, field.shape)) or "1"
            rows.append(
                f"| `{field.name}` | {span.start}:{span.stop} | {shape} | {field.meaning} |"
            )
        return "\n".join(rows)


def record_of(layout: Layout) -> np.dtype[Any]:
    """The layout as a record, through which compiled code writes fields by name."""
    return np.dtype([(field.name, np.float32, field.shape) for field in layout.fields], align=True)
