"""Three things that numba does slowly or not at all, for compiled code and contiguous arrays."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_CACHE_LINE = 64


@intrinsic  # type: ignore[untyped-decorator]
def clear(typing_context: Any, array: Any) -> Any:
    """`array.fill(0)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, target.data, builder.mul(target.nitems, target.itemsize), 0)
        return context.get_dummy_value()

    return (types.none(array), generate) if array.is_c_contig else None


@intrinsic  # type: ignore[untyped-decorator]
def as_record(typing_context: Any, array: Any, dtype: Any) -> Any:
    """`array.view(dtype)[0]`, for an array of the record's size."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        return builder.bitcast(start, context.get_value_type(dtype.dtype))

    return (dtype.dtype(array, dtype), generate) if array.is_c_contig else None


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, size: Any) -> Any:
    """Have the processor's cache fetch `size` bytes from the array's start. Any size is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        start = builder.bitcast(first, cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [start.type, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        to_read, keep, data = map(cgutils.int32_t, (0, 3, 1))
        lines = (cgutils.intp_t(0), arguments[1], cgutils.intp_t(_CACHE_LINE))
        with cgutils.for_range_slice(builder, *lines) as (offset, _):
            builder.call(hint, [builder.gep(start, [offset]), to_read, keep, data])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate
