"""Sixteen float32 values that a kernel treats as one number, in vector registers.

The compiler does not vectorise short loops whose results feed each other, as in a gradient step.
With this type, sixteen independent fits take about the time of one. LLVM splits the vectors to
suit the processor.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from netsuit.network.arrays import Floats

LANES = 16
_VECTOR, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))

Lanes = Any
Emit = Callable[..., ir.Value]


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def aligned_zeros(*shape: int) -> Floats:
    """An array of `shape` + (LANES,), none of whose rows straddles two cache lines."""
    size = math.prod(shape) * LANES
    padded = np.zeros(size + LANES, np.float32)
    start = -padded.ctypes.data // padded.itemsize % LANES
    return padded[start : start + size].reshape(*shape, LANES)


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> ir.Value:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _load(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> ir.Value:
    return builder.load(_address(context, builder, array_type, array, row), align=4)


def _holds_lanes(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """Row `row` of `array`, as if it were reshaped to (-1, LANES)."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        return _load(context, builder, array, *values)

    return (_lanes(array, types.intp), generate) if _holds_lanes(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return (types.void(array, types.intp, _lanes), generate) if _holds_lanes(array) else None


@intrinsic
def transpose(_: Any, source: Any, rows: Any, target: Any) -> Any:
    """Lane i of the LANES rows of `target` gets row `rows[i]` of `source`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        numbers = context.make_array(rows)(context, builder, values[1]).data
        steps = [context.get_constant(types.intp, lane) for lane in range(LANES)]
        chosen = (builder.load(builder.gep(numbers, [step])) for step in steps)
        square = [_load(context, builder, source, values[0], row) for row in chosen]
        for size in 8, 4, 2, 1:  # Swaps the blocks of this size that lie off the diagonal.
            upper = [i + (LANES - size) * bool(i & size) for i in range(LANES)]
            for row in (i for i in range(LANES) if not i & size):
                square[row], square[row + size] = (
                    builder.shuffle_vector(square[row], square[row + size], _INTEGERS(picks))
                    for picks in (upper, [i + size for i in upper])
                )
        for step, row in zip(steps, square, strict=True):
            builder.store(row, _address(context, builder, target, values[2], step), align=4)

    fits = _holds_lanes(source) and _holds_lanes(target) and rows == types.intp[::1]
    return (types.void(source, rows, target), generate) if fits else None


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum over the lanes."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        signature = ir.FunctionType(_VECTOR.element, [_VECTOR.element, _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, [_VECTOR.element(-0.0), *values], fastmath=["reassoc"])

    return types.float32(_lanes), generate


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        return builder.extract_element(*values)

    return types.float32(_lanes, types.intp), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring an element of the flattened `array` into the cache, for writing."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        arguments = [address, *map(ir.IntType(32), (1, 3, 1))]  # Write, keep close, data.
        signature = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, arguments)

    return (types.void(array, types.intp), generate) if array.layout == "C" else None


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> ir.Value:
    if numba_type == _lanes:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    single = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, _INTEGERS(None))


def _elementwise(emit: Emit, *operands: Any) -> Any:
    """Signature and code for an operation on lanes, in which a plain number fills all lanes."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        pairs = zip(values, operands, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return _lanes(*operands), generate


def _unary(emit: Emit) -> Any:
    return intrinsic(lambda _, value: _elementwise(emit, value))


def _binary(emit: Emit) -> Any:
    return intrinsic(lambda _, left, right: _elementwise(emit, left, right))


def _llvm(name: str, element: str = "f32") -> Emit:
    def emit(builder: Any, *values: Any) -> ir.Value:
        signature = ir.FunctionType(values[0].type, [each.type for each in values])
        full_name = f"llvm.{name}.v{LANES}{element}"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return emit


def _sort(builder: Any, values: Any) -> ir.Value:
    """By Batcher's bitonic network. Floats that are not negative sort as their bits do."""
    bits = builder.bitcast(values, _INTEGERS)
    for flip in 1, 3, 1, 7, 2, 1, 15, 4, 2, 1:  # Lane i is compared with lane i ^ flip.
        others = builder.shuffle_vector(bits, bits, _INTEGERS([i ^ flip for i in range(LANES)]))
        lower, higher = (_llvm(name, "i32")(builder, bits, others) for name in ("smin", "smax"))
        picks = [i + LANES * (i > i ^ flip) for i in range(LANES)]
        bits = builder.shuffle_vector(lower, higher, _INTEGERS(picks))
    return builder.bitcast(bits, _VECTOR)


def _overload(operation: Any, compiled: Any) -> None:
    @overload(operation)
    def _(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return compiled(left, right)

        return apply if _lanes in (left, right) else None


filled = _unary(lambda _, value: value)
sqrt = _unary(_llvm("sqrt"))
copysign = _binary(_llvm("copysign"))
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
ascending = _unary(_sort)


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(builder: Any, flags: Any, *values: Any) -> ir.Value:
        return builder.select(builder.fcmp_ordered("!=", flags, _VECTOR(None)), *values)

    return _elementwise(emit, condition, chosen, otherwise)


for _operations, _emit in [
    ((operator.add, operator.iadd), ir.IRBuilder.fadd),
    ((operator.sub, operator.isub), ir.IRBuilder.fsub),
    ((operator.mul, operator.imul), ir.IRBuilder.fmul),
    ((operator.truediv,), ir.IRBuilder.fdiv),
]:
    for _operation in _operations:
        _overload(_operation, _binary(_emit))
