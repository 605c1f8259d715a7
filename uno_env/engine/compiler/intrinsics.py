"""Operations that numba does slowly or not at all, for compiled code and contiguous arrays.

Each is written twice: as machine code, and as the Python that runs when the JIT is off.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from uno_env.engine.compiler.plain import as_compiled
from uno_env.engine.compiler.wide_bits import WideBits

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_LINE = 64


def _compiles_to(machine_code: Callable[..., Any]) -> Callable[[Function], Function]:
    return lambda function: function if numba.config.DISABLE_JIT else intrinsic(machine_code)


def _clear(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, target.data, builder.mul(target.nitems, target.itemsize), 0)
        return context.get_dummy_value()

    return (types.none(array), generate) if array.is_c_contig else None


@_compiles_to(_clear)
def clear(array: NDArray[Any]) -> None:
    """Fill the array with zeros."""
    np.asarray(array)[...] = np.zeros((), array.dtype)


def _as_record(typing_context: Any, array: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(start, context.get_value_type(dtype.dtype))

    return (dtype.dtype(array, dtype), generate) if array.is_c_contig else None


@_compiles_to(_as_record)
def as_record(array: NDArray[Any], dtype: np.dtype[Any]) -> Any:
    """The memory of an array as one record, which must have the array's size."""
    return as_compiled(np.asarray(array).reshape(-1).view(dtype)[0])


def fetch_line(builder: Any, address: Any) -> None:
    """Machine code that has the processor's cache fetch the line at any address."""
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    to_read, keep, data = map(cgutils.int32_t, (0, 3, 1))
    builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), to_read, keep, data])


def _prefetch(typing_context: Any, array: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        start = builder.bitcast(first, cgutils.voidptr_t)
        lines = (cgutils.intp_t(0), arguments[1], cgutils.intp_t(_CACHE_LINE))
        with cgutils.for_range_slice(builder, *lines) as (offset, _):
            fetch_line(builder, builder.gep(start, [offset]))
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@_compiles_to(_prefetch)
def prefetch(array: NDArray[Any], size: int) -> None:
    """Have the processor's cache fetch `size` bytes from the array's start. Any size is safe."""


def _field_or(typing_context: Any, record: Any, name: Any, default: Any) -> Any:
    if not isinstance(name, types.StringLiteral):
        return None
    field = name.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if field not in record.fields:
            return arguments[2]
        return context.get_getattr(record, field)(context, builder, record, arguments[0], field)

    result = record.typeof(field) if field in record.fields else default
    return result(record, name, default), generate


@_compiles_to(_field_or)
def field_or(record: Any, name: str, default: Any) -> Any:
    """A record's field, or the default if its type has none. The two may differ in type."""
    return getattr(record, name, default)


def _bit_count(members: Any, count: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.trunc(count(builder, arguments[0]), context.get_value_type(types.int64))

    return types.int64(members if isinstance(members, WideBits) else types.int64), generate


def _lowest(typing_context: Any, members: Any) -> Any:
    return _bit_count(members, lambda builder, bits: builder.cttz(bits, cgutils.false_bit))


@_compiles_to(_lowest)
def lowest(members: int) -> int:
    """The index of the lowest set bit of an integer. For zero, it is 64 or more."""
    return (members & -members).bit_length() - 1 if members else 64


def _size_of(typing_context: Any, members: Any) -> Any:
    return _bit_count(members, ir.IRBuilder.ctpop)


@_compiles_to(_size_of)
def size_of(members: int) -> int:
    """The number of set bits in an integer. One that is negative has 64 bits."""
    return (members % 2**64 if members < 0 else members).bit_count()
