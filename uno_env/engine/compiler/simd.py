"""Vectors of 64 float32 numbers, which compiled code keeps in the processor's registers.

numba would write a running sum back to its array after every term. A loop over these writes it
once. Each operation is defined in NumPy, which runs when the JIT is off, and then in LLVM, which
suits any processor.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 64
Vector = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_FLOATS, None)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
_ROW = types.Array(types.float32, 1, "C")


def _in_llvm(signature: Any, build: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile calls of the decorated function as `build(context, builder, *arguments)`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return build(context, builder, *arguments)

    def decorate(function: Function) -> Function:
        def typed(typing_context: Any, *arguments: Any) -> Any:
            return signature, generate

        # numba matches a call's arguments with this signature.
        code = function.__code__
        names = ("typing_context", *code.co_varnames[: code.co_argcount])
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        typed.__signature__ = inspect.Signature([inspect.Parameter(n, kind) for n in names])  # type: ignore[attr-defined]
        return function if numba.config.DISABLE_JIT else intrinsic(typed)

    return decorate


def _address(context: Any, builder: Any, row: Any, start: Any) -> Any:
    array = context.make_array(_ROW)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _INT64(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), _FLOATS.as_pointer())


@_in_llvm(_VECTOR(), lambda context, builder: _ZEROS)
def zeros() -> Vector:
    return np.zeros(LANES, np.float32)


def _build_load(context: Any, builder: Any, row: Any, start: Any) -> Any:
    return builder.load(_address(context, builder, row, start), align=4)


@_in_llvm(_VECTOR(_ROW.copy(readonly=True), types.int64), _build_load)
def load(row: Vector, start: int) -> Vector:
    return row[start : start + LANES].copy()


def _build_store(context: Any, builder: Any, row: Any, start: Any, vector: Any) -> Any:
    builder.store(vector, _address(context, builder, row, start), align=4)
    return context.get_dummy_value()


@_in_llvm(types.none(_ROW, types.int64, _VECTOR), _build_store)
def store(row: Vector, start: int, vector: Vector) -> None:
    row[start : start + LANES] = vector


def _build_add_scaled(context: Any, builder: Any, total: Any, scale: Any, vector: Any) -> Any:
    first = builder.insert_element(_ZEROS, scale, _INT32(0))
    scales = builder.shuffle_vector(first, _ZEROS, ir.Constant(ir.VectorType(_INT32, LANES), None))
    # With this flag, LLVM makes the two one instruction where the processor has it.
    return builder.fadd(total, builder.fmul(scales, vector, flags=["contract"]), flags=["contract"])


@_in_llvm(_VECTOR(_VECTOR, types.float32, _VECTOR), _build_add_scaled)
def add_scaled(total: Vector, scale: Any, vector: Vector) -> Vector:
    return total + np.float32(scale) * vector


def _build_dot(context: Any, builder: Any, vector: Any, other: Any) -> Any:
    terms, size = builder.fmul(vector, other), LANES
    while size := size // 2:
        kind = ir.VectorType(_INT32, size)
        halves = (ir.Constant(kind, list(range(first, first + size))) for first in (0, size))
        terms = builder.fadd(*[builder.shuffle_vector(terms, terms, half) for half in halves])
    return builder.extract_element(terms, _INT32(0))


@_in_llvm(types.float32(_VECTOR, _VECTOR), _build_dot)
def dot(vector: Vector, other: Vector) -> np.float32:
    return np.float32(vector @ other)


def _build_where_positive(context: Any, builder: Any, test: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<=", test, _ZEROS), _ZEROS, vector)


@_in_llvm(_VECTOR(_VECTOR, _VECTOR), _build_where_positive)
def where_positive(test: Vector, vector: Vector) -> Vector:
    """`vector`, with zeros where `test` is zero or less. A NaN counts as positive."""
    return np.where(test <= 0, np.float32(0), vector)


def _build_nonzero_lanes(context: Any, builder: Any, vector: Any) -> Any:
    return builder.bitcast(builder.fcmp_unordered("!=", vector, _ZEROS), _INT64)


@_in_llvm(types.int64(_VECTOR), _build_nonzero_lanes)
def nonzero_lanes(vector: Vector) -> int:
    """The lanes that aren't zero, as the bits of an integer."""
    return sum(1 << int(lane) for lane in np.flatnonzero(vector))
