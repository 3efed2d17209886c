"""A vector of float32 lanes for compiled code, which LLVM maps onto any processor's registers.

Explicit vectors let a loop keep several rows in registers, and fix the order of every sum.
numba does not notice a change to this file: after one, delete `__pycache__` beside it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rnca_gui.arrays import Floats
from rnca_gui.methods.compiled.jit import inner

LANES = 16
NARROW = 8
"""The lanes of a narrow vector, of which twice as many fit in the registers."""
STRIP = 1024
"""Four rows of this many columns stay in the first-level cache while others stream past."""


def padded(length: int, multiple: int = LANES) -> int:
    return -(-length // multiple) * multiple


@inner
def strip_end(start: int, width: int) -> int:
    return start + STRIP if start + STRIP < width else width


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A float32 matrix that starts on a cache line."""
    memory = np.zeros(rows * columns + LANES, np.float32)
    skip = -memory.ctypes.data % (4 * LANES) // 4
    return memory[skip : skip + rows * columns].reshape(rows, columns)


class _VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


def _floats(lanes: int) -> Any:
    return ir.VectorType(ir.FloatType(), lanes)


_VECTOR, _NARROW = _VectorType(LANES), _VectorType(NARROW)
register_model(_VectorType)(
    lambda owner, kind: models.PrimitiveModel(owner, kind, _floats(kind.lanes))
)


def _instruction(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable from compiled code.

    A kind of None is any array or vector. A result of None has the kind of the last argument.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpacked = [
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            emitted = emit(builder, *unpacked)
            return context.get_dummy_value() if result is types.void else emitted

        def typed(*given: Any) -> Any:
            arguments = (kind or own for kind, own in zip(kinds, given, strict=True))
            return (result or given[-1])(*arguments), generate

        # numba reads the number of arguments from the Python signature.
        by_count = (
            lambda context, a: typed(a),
            lambda context, a, b: typed(a, b),
            lambda context, a, b, c: typed(a, b, c),
            lambda context, a, b, c, d: typed(a, b, c, d),
        )
        return intrinsic(by_count[len(kinds) - 1])

    return define


def _operator(operation: Any, instruction: str) -> None:
    type_callable(operation)(
        lambda _: lambda a, b: a if a == b and isinstance(a, _VectorType) else None
    )
    lower_builtin(operation, _VectorType, _VectorType)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")


def _address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    width = builder.extract_value(matrix.shape, 1)
    return builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])


def _indices(values: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), values)


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    single = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, empty, _indices([0] * lanes))


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    half = vector.type.count // 2
    while half:
        partners = _indices([lane ^ half for lane in range(vector.type.count)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
        half //= 2
    return builder.extract_element(vector, ir.IntType(32)(0))


def _constructors(kind: _VectorType) -> tuple[Any, Any, Any]:
    @_instruction(kind, types.float32)
    def splat(builder: Any, value: Any) -> Any:
        return _repeat(builder, value, kind.lanes)

    @_instruction(kind, None, types.intp, types.intp)
    def load(builder: Any, *place: Any) -> Any:
        """load(matrix, row, column): the lanes from there on, with no bounds check."""
        address = builder.bitcast(_address(builder, *place), _floats(kind.lanes).as_pointer())
        return builder.load(address, align=4)

    @_instruction(kind, None, types.intp, types.intp)
    def load_one(builder: Any, *place: Any) -> Any:
        """load_one(matrix, row, column): that element in every lane."""
        return _repeat(builder, builder.load(_address(builder, *place)), kind.lanes)

    return splat, load, load_one


splat, load, load_one = _constructors(_VECTOR)
narrow_splat, narrow_load, narrow_load_one = _constructors(_NARROW)
minimum = _instruction(None, None, None)(_smaller)


@_instruction(types.void, None, types.intp, types.intp, None)
def store(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    address = builder.bitcast(_address(builder, matrix, row, column), vector.type.as_pointer())
    builder.store(vector, address, align=4)


@_instruction(types.void, None, types.intp, types.intp)
def prefetch(builder: Any, *place: Any) -> None:
    """prefetch(matrix, row, column): start reading it into the cache. It may be out of bounds."""
    byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
    address = builder.bitcast(_address(builder, *place), byte)
    builder.call(function, [address, flag(0), flag(2), flag(1)])


@_instruction(None, None, None, None)
def fma(builder: Any, *operands: Any) -> Any:
    """fma(a, b, c) is a·b + c."""
    vector = operands[0].type
    kind, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{vector.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@_instruction(_VECTOR, types.int32, _VECTOR, _VECTOR)
def first(builder: Any, count: Any, head: Any, rest: Any) -> Any:
    """The first `count` lanes of `head`, and the others of `rest`."""
    lanes = _indices(list(range(LANES)))
    return builder.select(
        builder.icmp_signed("<", lanes, _repeat(builder, count, LANES)), head, rest
    )


@_instruction(_VECTOR, types.int32, _VECTOR, _VECTOR)
def replace_lane(builder: Any, lane: Any, new: Any, rest: Any) -> Any:
    """That lane of `new`, if there is such a lane, and the others of `rest`."""
    lanes = _indices(list(range(LANES)))
    return builder.select(
        builder.icmp_signed("==", lanes, _repeat(builder, lane, LANES)), new, rest
    )


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR, _VECTOR)
def where_equal(builder: Any, a: Any, b: Any, equal: Any, unequal: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", a, b), equal, unequal)


@_instruction(types.float32, None)
def total(builder: Any, vector: Any) -> Any:
    return _fold(builder, vector, builder.fadd)


@_instruction(types.float32, None)
def least(builder: Any, vector: Any) -> Any:
    return _fold(builder, vector, lambda a, b: _smaller(builder, a, b))


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def add_to_exponent(builder: Any, vector: Any, powers: Any) -> Any:
    """Multiply by 2 to the integers that lie in the lowest bits of `powers`."""
    places = _indices([23] * LANES)
    shifted = builder.shl(builder.bitcast(powers, places.type), places)
    return builder.bitcast(builder.add(builder.bitcast(vector, places.type), shifted), vector.type)


@_instruction(types.int64, None)
def claim(builder: Any, counter: Any) -> Any:
    """Atomically take the next number from an int64 array of one element."""
    return builder.atomic_rmw("add", counter.data, ir.IntType(64)(1), "monotonic")
