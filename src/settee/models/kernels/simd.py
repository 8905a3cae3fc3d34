"""SIMD intrinsics for the kernels, on the fixed-width rows of `layout.as_vectors` arrays.

LLVM maps each vector to the machine's registers, so nothing here names an instruction set.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_FUSED, _ANY_ORDER = ("contract",), ("reassoc", "nsz")


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any, width: int) -> None:
        self.number, self.width = number, width
        super().__init__(f"Vector({number} x {width})")

    @classmethod
    def within(cls, array: Any) -> "Vector":
        lanes = array.dtype.typeof("lanes")
        return cls(lanes.dtype, *lanes.shape)


@register_model(Vector)
class _InRegisters(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        number = manager.lookup(vector.number).get_value_type()
        super().__init__(manager, vector, ir.VectorType(number, vector.width))


_intrinsic: Callable[[Any], Any] = intrinsic  # which numba leaves untyped


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.uintp)
    vector = context.get_value_type(Vector.within(array))
    return builder.bitcast(builder.gep(data, [row]), vector.as_pointer()), vector


@_intrinsic
def zero(_: Any, array: Any) -> Any:
    """A vector of zeros, as wide as those in `array`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return Vector.within(array)(array), emit


@_intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """`array[row]`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vector = _address(context, builder, signature, arguments)
        return builder.load(address, typ=vector, align=4)

    return Vector.within(array)(array, row), emit


@_intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """`array[row] = vector`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments)[0], align=4)

    return types.none(array, row, vector), emit


@_intrinsic
def axpy(_: Any, a: Any, x: Any, y: Any) -> Any:
    """`a * x + y`, for a number `a`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, first, second = arguments
        lanes = ir.Constant(ir.VectorType(ir.IntType(32), x.width), None)
        one = builder.insert_element(first, number, ir.IntType(32)(0))
        broadcast = builder.shuffle_vector(one, one, lanes)
        return builder.fadd(builder.fmul(broadcast, first, flags=_FUSED), second, flags=_FUSED)

    return x(x.number, x, y), emit


@_intrinsic
def add(_: Any, x: Any, y: Any) -> Any:
    """`x + y`, in the type of `y`, for unsigned integers `x`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second = arguments
        if x == y:
            return builder.add(first, second)
        return builder.fadd(builder.uitofp(first, second.type), second)

    return y(x, y), emit


@_intrinsic
def dot(_: Any, x: Any, y: Any) -> Any:
    """`x @ y`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = builder.fmul(*arguments, flags=_FUSED)
        number = products.type.element
        name = f"llvm.vector.reduce.fadd.v{x.width}f{x.number.bitwidth}"
        kind = ir.FunctionType(number, [number, products.type])
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(total, [number(0), products], fastmath=_FUSED + _ANY_ORDER)

    return x.number(x, y), emit


@_intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start bringing `array[place]` into the cache. Harmless beyond the array's end."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[read.type] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, read, keep, as_data])

    return types.none(array, types.uintp), emit
