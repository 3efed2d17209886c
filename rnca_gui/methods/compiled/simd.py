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
STRIP = 1024
"""Four rows of this many columns stay in the first-level cache while others stream past."""
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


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
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


_VECTOR = _VectorType()
register_model(_VectorType)(lambda owner, kind: models.PrimitiveModel(owner, kind, _FLOATS))


def _instruction(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable from compiled code. A kind of None is any array."""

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
            return result(*(kind or own for kind, own in zip(kinds, given, strict=True))), generate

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
    type_callable(operation)(lambda _: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(operation, _VECTOR, _VECTOR)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")


def _address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    width = builder.extract_value(matrix.shape, 1)
    return builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])


def _vector_address(builder: Any, *place: Any) -> Any:
    return builder.bitcast(_address(builder, *place), _FLOATS.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    single = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, empty, ir.Constant(_INTS, None))


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    half = LANES // 2
    while half:
        partners = ir.Constant(_INTS, [lane ^ half for lane in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, partners))
        half //= 2
    return builder.extract_element(vector, ir.IntType(32)(0))


splat = _instruction(_VECTOR, types.float32)(_repeat)
minimum = _instruction(_VECTOR, _VECTOR, _VECTOR)(_smaller)


@_instruction(_VECTOR, None, types.intp, types.intp)
def load(builder: Any, *place: Any) -> Any:
    """load(matrix, row, column): the lanes from there on, with no bounds check."""
    return builder.load(_vector_address(builder, *place), align=4)


@_instruction(_VECTOR, None, types.intp, types.intp)
def load_one(builder: Any, *place: Any) -> Any:
    """load_one(matrix, row, column): that element in every lane."""
    return _repeat(builder, builder.load(_address(builder, *place)))


@_instruction(types.void, None, types.intp, types.intp, _VECTOR)
def store(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    builder.store(vector, _vector_address(builder, matrix, row, column), align=4)


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR)
def fma(builder: Any, *operands: Any) -> Any:
    """fma(a, b, c) is a·b + c."""
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    name = f"llvm.fmuladd.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@_instruction(_VECTOR, types.int32, _VECTOR, _VECTOR)
def first(builder: Any, count: Any, head: Any, rest: Any) -> Any:
    """The first `count` lanes of `head`, and the others of `rest`."""
    lanes = ir.Constant(_INTS, list(range(LANES)))
    return builder.select(builder.icmp_signed("<", lanes, _repeat(builder, count)), head, rest)


@_instruction(types.float32, _VECTOR)
def total(builder: Any, vector: Any) -> Any:
    return _fold(builder, vector, builder.fadd)


@_instruction(types.float32, _VECTOR)
def least(builder: Any, vector: Any) -> Any:
    return _fold(builder, vector, lambda a, b: _smaller(builder, a, b))


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def add_to_exponent(builder: Any, vector: Any, powers: Any) -> Any:
    """Multiply by 2 to the integers that lie in the lowest bits of `powers`."""
    shifted = builder.shl(builder.bitcast(powers, _INTS), ir.Constant(_INTS, [23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(vector, _INTS), shifted), _FLOATS)


@_instruction(types.int64, None)
def claim(builder: Any, counter: Any) -> Any:
    """Atomically take the next number from an int64 array of one element."""
    return builder.atomic_rmw("add", counter.data, ir.IntType(64)(1), "monotonic")
