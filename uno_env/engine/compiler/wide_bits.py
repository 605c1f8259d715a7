"""Integers of 128 bits as fields of a record, for sets that are too large for an int64.

Compiled code uses them as it does an int64, with the operators that sets need, so one function
serves both. An int64 beside one is widened with its sign, as Python would have it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable
from numba.np.numpy_support import FROM_DTYPE

WIDE_BITS = np.dtype("V16")

_BITS = ir.IntType(128)
_PACKED = ir.LiteralStructType([_BITS], packed=True)


def read_bits(field: Any) -> int:
    """A field of either width as Python's integer."""
    is_wide = isinstance(field, np.void)
    return int.from_bytes(field.tobytes(), "little", signed=True) if is_wide else int(field)


def as_field(bits: int, dtype: np.dtype[Any]) -> Any:
    """The integer as a field of either width takes it."""
    return np.void(bits.to_bytes(16, "little", signed=True)) if dtype == WIDE_BITS else bits


class WideBits(types.EnumMember):  # type: ignore[misc]
    """It never converts to a narrower integer, so code that would lose bits doesn't compile.

    Of the types that numba allows in a record, this base alone brings no arithmetic with it.
    """

    bitwidth = 128

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Integer) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None


# numba finds an integer's dtype by its name.
_wide = FROM_DTYPE[WIDE_BITS] = WideBits(int, types.Integer("V16", bitwidth=128, signed=True))  # type: ignore[index]


@register_model(WideBits)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    """In memory it is packed, because LLVM would take a 128-bit integer to be aligned."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _BITS)

    def get_data_type(self) -> Any:
        return _PACKED

    def load_from_data_pointer(self, builder: Any, pointer: Any, align: Any = None) -> Any:
        return builder.load(builder.bitcast(pointer, _BITS.as_pointer()), align=1)

    def as_data(self, builder: Any, value: Any) -> Any:
        return builder.insert_value(_PACKED(ir.Undefined), value, 0)

    def from_data(self, builder: Any, value: Any) -> Any:
        return builder.extract_value(value, 0)


@lower_cast(types.Integer, WideBits)  # type: ignore[untyped-decorator]
@lower_cast(types.Boolean, WideBits)  # type: ignore[untyped-decorator]
def _widen(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.sext(context.cast(builder, value, source, types.int64), _BITS)


def _define(function: Any, result: Any, instruction: Callable[..., Any], arity: int = 2) -> None:
    """Teach numba an operator, for operands of which at least one is wide."""

    def accepts(*kinds: Any) -> Any:
        are_numbers = all(isinstance(k, WideBits | types.Integer | types.Boolean) for k in kinds)
        return result if are_numbers and _wide in kinds else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return instruction(builder, *(context.cast(builder, *pair, _wide) for pair in pairs))

    typer = (lambda first: accepts(first)) if arity == 1 else (lambda a, b: accepts(a, b))
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *[WideBits] * arity)(generate)
    for other in (types.Integer, types.Boolean) if arity == 2 else ():
        lower_builtin(function, WideBits, other)(generate)
        lower_builtin(function, other, WideBits)(generate)


def _compare(sign: str) -> Callable[..., Any]:
    return lambda builder, first, second=None: builder.icmp_signed(sign, first, second or _BITS(0))


for _functions, _instruction in {
    (operator.and_, operator.iand): ir.IRBuilder.and_,
    (operator.or_, operator.ior): ir.IRBuilder.or_,
    (operator.xor, operator.ixor): ir.IRBuilder.xor,
    (operator.sub,): ir.IRBuilder.sub,
    (operator.lshift,): ir.IRBuilder.shl,
    (operator.rshift,): ir.IRBuilder.ashr,
}.items():
    for _function in _functions:
        _define(_function, _wide, _instruction)
_define(operator.invert, _wide, ir.IRBuilder.not_, arity=1)
_define(operator.eq, types.boolean, _compare("=="))
_define(operator.ne, types.boolean, _compare("!="))
_define(operator.not_, types.boolean, _compare("=="), arity=1)
_define(bool, types.boolean, _compare("!="), arity=1)
