"""The build for `NUMBA_DISABLE_JIT=1`: functions run as Python, for debuggers and coverage.

numba widens an int8 to 64 bits before it computes, while NumPy overflows: `1 << card` would be 0.
So here a function sees arrays and records whose integers read as Python's, and wrap when stored.
Floats and uint64 stay NumPy's, which round and wrap as compiled ones do.
"""

import functools
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from uno_env.engine.compiler.wide_bits import WIDE_BITS, as_field, read_bits

_WIDENED = {np.dtype(code).type for code in "?bBhHiIlq"}
_originals: dict[Any, FunctionType] = {}
_rebuilt: dict[FunctionType, FunctionType] = {}


def build(function: Any, is_kernel: bool, nogil: bool = False) -> Any:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return as_compiled(call)(*map(as_compiled, arguments))

    _originals[call] = function
    return call


def as_compiled(value: Any) -> Any:
    """A stand-in for the value that computes as the value does in compiled code."""
    kind = type(value)
    if kind in _WIDENED:
        return value.item()
    if kind is np.ndarray:
        return value.view(_Array)
    if isinstance(value, np.void):
        return read_bits(value) if value.dtype == WIDE_BITS else _Record(value)
    if isinstance(value, tuple):
        return getattr(kind, "_make", tuple)(map(as_compiled, value))
    if kind is FunctionType and value in _originals:
        return _with_compiled_globals(_originals[value])
    if isinstance(value, ModuleType):
        return _Module(value)
    if kind is type and issubclass(value, np.integer):
        return _Cast(value)
    return value


def _with_compiled_globals(function: FunctionType) -> FunctionType:
    """The same code over a copy of its globals. numba also fixes them at the first call."""
    if function not in _rebuilt:
        scope, code = dict(function.__globals__), function.__code__
        _rebuilt[function] = FunctionType(
            code, scope, None, function.__defaults__, function.__closure__
        )
        for name in scope.keys() & set(_names_in(code)):
            scope[name] = as_compiled(scope[name])
    return _rebuilt[function]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _wrapped(number: Any, dtype: np.dtype[Any]) -> Any:
    """The low bits of a number, as the integer type would hold them."""
    return np.uint64(int(number) % 2**64).astype(dtype)


def _store(target: Any, key: Any, value: Any, dtype: np.dtype[Any]) -> None:
    if type(value) is _Record:
        value = value._row
    elif dtype == WIDE_BITS:
        value = as_field(value, dtype)
    elif type(value) is int and not 0 <= value < 128 and dtype.kind in "iu":
        value = _wrapped(value, dtype)
    elif type(value) is np.uint64:
        value = value.astype(dtype)
    target[key] = value


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return as_compiled(np.ndarray.__getitem__(self, index))

    def __setitem__(self, index: Any, value: Any) -> None:
        _store(self.view(np.ndarray), index, value, self.dtype)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


class _Record:
    _row: Any

    def __init__(self, row: np.void) -> None:
        vars(self)["_row"] = row

    def __getattr__(self, name: str) -> Any:
        if name not in self._row.dtype.fields:
            raise AttributeError(name)
        value = as_compiled(self._row[name])
        if type(value) in (_Array, _Record):  # It is a view of the row, so it stays up to date.
            vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        _store(self._row, name, value, self._row.dtype[name])

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __repr__(self) -> str:
        return repr({name: self._row[name] for name in self._row.dtype.names})


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = as_compiled(getattr(self._module, name))
        return value


class _Cast:
    """Stands for `np.int8` and the like."""

    def __init__(self, kind: type[np.integer[Any]]) -> None:
        self.dtype = np.dtype(kind)

    def __call__(self, number: Any) -> Any:
        return as_compiled(_wrapped(number, self.dtype))
