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

from uno_env.engine.compiler.intrinsics import fetch_line

LANES = 64
# A product is worked out in tiles whose sums keep the multipliers busy, and fit the registers.
TILE_ROWS, _TILE_COLUMNS = 6, 16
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


def _address(context: Any, builder: Any, row: Any, start: Any, kind: Any = _FLOATS) -> Any:
    array = context.make_array(_ROW)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, _INT64(getattr(kind, "count", 1) - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())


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
    empty, lanes = ir.Constant(vector.type, None), ir.VectorType(_INT32, vector.type.count)
    first = builder.insert_element(empty, scale, _INT32(0))
    scales = builder.shuffle_vector(first, empty, ir.Constant(lanes, None))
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


def _build_add_product(
    context: Any, builder: Any, out: Any, left: Any, right: Any, soon: Any, *sizes: Any
) -> Any:
    (down, across, width), (rows, depth, columns) = (
        cgutils.unpack_tuple(builder, each) for each in sizes
    )
    upcoming = context.make_array(_ROW)(context, builder, soon).data
    kind, one = ir.VectorType(ir.FloatType(), _TILE_COLUMNS), _INT64(1)

    def steps(stop: Any, step: Any) -> Any:
        return cgutils.for_range_slice(builder, _INT64(0), stop, step)

    def vector_at(matrix: Any, row: Any, column: Any) -> Any:
        start = builder.add(builder.mul(row, width), column)
        return _address(context, builder, matrix, start, kind)

    sums = [cgutils.alloca_once(builder, kind) for _ in range(TILE_ROWS)]
    with (
        steps(rows, _INT64(TILE_ROWS)) as (top, _),
        steps(columns, _INT64(kind.count)) as (column, _),
    ):
        # Past the end, the last row is worked out several times.
        tile = [builder.add(top, _INT64(each)) for each in range(TILE_ROWS)]
        last = builder.sub(rows, one)
        tile = [builder.select(builder.icmp_signed("<", row, rows), row, last) for row in tile]
        for total, row in zip(sums, tile, strict=True):
            builder.store(builder.load(vector_at(out, row, column), align=4), total)
            fetch_line(
                builder, builder.gep(upcoming, [builder.add(builder.mul(row, width), column)])
            )
        # LLVM would unroll a loop of steps of 1, and run out of registers.
        with steps(builder.mul(depth, across), across) as (along, term):
            vector = builder.load(vector_at(right, term, column), align=4)
            for total, row in zip(sums, tile, strict=True):
                place = builder.add(builder.mul(row, down), along)
                scale = builder.load(_address(context, builder, left, place, ir.FloatType()))
                added = _build_add_scaled(context, builder, builder.load(total), scale, vector)
                builder.store(added, total)
        for total, row in zip(sums, tile, strict=True):
            builder.store(builder.load(total), vector_at(out, row, column), align=4)
    return context.get_dummy_value()


@_in_llvm(types.none(*[_ROW] * 4, *[types.UniTuple(types.int64, 3)] * 2), _build_add_product)
def add_product(
    out: Vector,
    left: Vector,
    right: Vector,
    soon: Vector,
    strides: tuple[int, ...],
    shape: tuple[int, ...],
) -> None:
    """`out += left @ right`, for matrices in flat arrays. Terms are always added in one order.

    `strides` lead to the next row of `left`, to its next column, and to the next row of the other
    two, whose rows are filled up with zeros to a multiple of LANES. `shape` has the rows of `left`,
    its columns, and those of `right`. Meanwhile the cache fetches as much of `soon` as `out` has.
    """
    (down, across, width), (rows, depth, _) = strides, shape
    factors = left[down * np.arange(rows)[:, None] + across * np.arange(depth)]
    out[: rows * width] += (factors @ right[: depth * width].reshape(depth, width)).ravel()
