"""SIMD for kernels: eight float32 values, the *lanes*, that are worked on as one value.

LLVM's own vectoriser takes 32 columns at a time and the rest one by one, which for 50 topics is
most of the time. It also makes code that is slow to compile. So kernels say themselves how they
vectorise, with ``+ - * /`` and the functions at the end of this file.

Each of those functions is defined twice. Its body is plain NumPy, which runs when numba is switched
off and is the tests' oracle. Its decorator gives the instruction or two that it becomes in a
kernel, which LLVM fits to the processor's registers.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from gensim_ot.core.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., Any])
Lanes: TypeAlias = Any  # an LLVM vector in a kernel, and a NumPy array outside one

LANES = 8

# The layout of a float32.
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_ROOT_HALF_BITS = int(np.float32(np.sqrt(0.5)).view(np.int32))  # √½, read as an integer

# LLVM's types.
_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)
_INT_VECTOR = ir.VectorType(_INT, LANES)

_FAST_MATH = ("reassoc", "contract")  # as in `jit`


# Teaching numba about lanes.


class _LanesType(types.Type):
    """numba's type for lanes."""

    def __init__(self) -> None:
        super().__init__("gensim_ot.lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Tells numba to hold lanes in an LLVM vector."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


class _NumpyLanes(np.ndarray):
    """Lanes outside a kernel. As inside one, ``+=`` changes no other name's value."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__


_RETURNS_LANES = _LanesType()
_ONE_VECTOR = (_LanesType,)
_TWO_VECTORS = _ONE_VECTOR * 2
_FOUR_VECTORS = _ONE_VECTOR * 4
_PLACE = (types.Array, types.Integer)  # an array and a position in it


def _compiled(
    result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]
) -> Callable[[Function], Function]:
    """Return a decorator that lets kernels call a function.

    `result` is numba's type of what it returns, and `kinds` are the classes of its arguments'
    types. `emit` takes LLVM's builder and the arguments, and writes the instructions. If the
    arguments start with a `_PLACE`, it gets one address for those two.
    """

    def result_type(*arguments: Any) -> Any:
        fits = len(arguments) == len(kinds) and all(map(isinstance, arguments, kinds))
        return result if fits else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arguments = list(arguments)
        if kinds[:2] == _PLACE:
            array, position = arguments[:2]
            arguments[:2] = [_address(context, builder, signature.args, array, position)]
        value = emit(builder, *arguments)
        return context.get_dummy_value() if result is types.none else value

    # numba reads a typer's signature, so each number of arguments has to be spelled out.
    typers: dict[int, Any] = {
        1: lambda a: result_type(a),
        2: lambda a, b: result_type(a, b),
        3: lambda a, b, c: result_type(a, b, c),
        4: lambda a, b, c, d: result_type(a, b, c, d),
        6: lambda a, b, c, d, e, f: result_type(a, b, c, d, e, f),
    }

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: typers[len(kinds)])
        lower_builtin(function, *kinds)(lower)
        return function

    return register


def _compile_arithmetic(plain: Any, in_place: Any, instruction: Callable[..., Any]) -> None:
    """Let kernels use an operator on lanes, such as ``+`` and ``+=``."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return instruction(builder, left, right, flags=_FAST_MATH)

    register = _compiled(_RETURNS_LANES, _TWO_VECTORS, emit)
    register(plain)
    register(in_place)


_compile_arithmetic(operator.add, operator.iadd, ir.IRBuilder.fadd)
_compile_arithmetic(operator.sub, operator.isub, ir.IRBuilder.fsub)
_compile_arithmetic(operator.mul, operator.imul, ir.IRBuilder.fmul)
_compile_arithmetic(operator.truediv, operator.itruediv, ir.IRBuilder.fdiv)


# The instructions. Each function here writes LLVM's code through `builder`.


def _address(context: Any, builder: Any, kinds: Any, array: Any, position: Any) -> Any:
    """Point to the lanes that start at a position in an array."""
    table = context.make_array(kinds[0])(context, builder, array)
    position = context.cast(builder, position, kinds[1], types.intp)
    if context.enable_boundscheck:
        for lane in (0, LANES - 1):
            touched = builder.add(position, position.type(lane))
            cgutils.do_boundscheck(context, builder, touched, table.nitems)
    return builder.bitcast(builder.gep(table.data, [position]), _VECTOR.as_pointer())


def _load(builder: Any, address: Any) -> Any:
    return builder.load(address, align=4)


def _store(builder: Any, address: Any, values: Any) -> None:
    builder.store(values, address, align=4)


def _prefetch(builder: Any, address: Any) -> None:
    byte = builder.bitcast(address, ir.IntType(8).as_pointer())
    signature = ir.FunctionType(ir.VoidType(), [byte.type, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch", [byte.type], signature)
    builder.call(function, [byte, _INT(0), _INT(3), _INT(1)])  # to read, soon, as data


def _shuffle(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    """Pick lanes by number, where those of `right` follow those of `left`."""
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(order))(order))


def _splat(builder: Any, value: Any) -> Any:
    if value.type != _FLOAT:
        value = builder.fptrunc(value, _FLOAT)
    in_first_lane = builder.insert_element(_VECTOR(ir.Undefined), value, _INT(0))
    return _shuffle(builder, in_first_lane, in_first_lane, [0] * LANES)


def _pair_sums(builder: Any, left: Any, right: Any) -> Any:
    """Add neighbouring lanes, within each half of two vectors."""
    even = _shuffle(builder, left, right, [0, 2, 8, 10, 4, 6, 12, 14])
    odd = _shuffle(builder, left, right, [1, 3, 9, 11, 5, 7, 13, 15])
    return builder.fadd(even, odd)


def _four_totals(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Put the sums of four vectors into both halves of one."""
    halves = _pair_sums(builder, _pair_sums(builder, a, b), _pair_sums(builder, c, d))
    swapped = _shuffle(builder, halves, halves, [4, 5, 6, 7, 0, 1, 2, 3])
    return builder.fadd(halves, swapped)


def _store_totals(builder: Any, address: Any, a: Any, b: Any, c: Any, d: Any) -> None:
    _store(builder, address, _four_totals(builder, a, b, c, d))


def _total(builder: Any, values: Any) -> Any:
    totals = _four_totals(builder, values, values, values, values)
    return builder.extract_element(totals, _INT(0))


def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _minimum(builder: Any, left: Any, right: Any) -> Any:
    return _where_less(builder, left, right, yes=left, no=right)


def _where_positive(builder: Any, tests: Any, values: Any) -> Any:
    zeros = _VECTOR(None)
    return builder.select(builder.fcmp_ordered(">", tests, zeros), values, zeros)


def _where_less(builder: Any, left: Any, right: Any, yes: Any, no: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), yes, no)


def _any_less(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _intrinsic(name: str) -> Callable[[Any, Any], Any]:
    """Return what writes a call to one of LLVM's own functions of a vector."""

    def emit(builder: Any, values: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR])
        full_name = f"llvm.{name}.v{LANES}f32"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, [values])

    return emit


def _integers(value: int) -> Any:
    """Return one integer constant in all lanes."""
    return _INT_VECTOR([value] * LANES)


def _power_of(builder: Any, bits: Any) -> Any:
    """From a float's bits, find the power of two that brings it between √½ and √2."""
    above_root_half = builder.sub(bits, _integers(_ROOT_HALF_BITS))
    return builder.ashr(above_root_half, _integers(_MANTISSA_BITS))


def _exponent(builder: Any, values: Any) -> Any:
    bits = builder.bitcast(values, _INT_VECTOR)
    return builder.sitofp(_power_of(builder, bits), _VECTOR)


def _mantissa(builder: Any, values: Any) -> Any:
    bits = builder.bitcast(values, _INT_VECTOR)
    exponent_bits = builder.shl(_power_of(builder, bits), _integers(_MANTISSA_BITS))
    return builder.bitcast(builder.sub(bits, exponent_bits), _VECTOR)


def _power_of_two(builder: Any, powers: Any) -> Any:
    biased = builder.add(builder.fptosi(powers, _INT_VECTOR), _integers(_EXPONENT_BIAS))
    return builder.bitcast(builder.shl(biased, _integers(_MANTISSA_BITS)), _VECTOR)


# What kernels call.


@_compiled(_RETURNS_LANES, _PLACE, _load)
def load(array: Floats, at: int) -> Lanes:
    """Return the values from a position on, counting through all rows of a contiguous array."""
    return array.ravel()[at : at + LANES].copy()


@_compiled(types.none, _PLACE + _ONE_VECTOR, _store)
def store(array: Floats, at: int, values: Lanes) -> None:
    """Write values from a position on."""
    array.ravel()[at : at + LANES] = values


@_compiled(types.none, _PLACE, _prefetch)
def prefetch(array: Floats, at: int) -> None:
    """Start to fetch the values from a position on into the cache."""


@_compiled(types.none, _PLACE + _FOUR_VECTORS, _store_totals)
def store_totals(array: Floats, at: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    """Write the sums of four vectors from a position on, and then the same four again.

    That is quicker than taking each vector's `total` alone.
    """
    totals = np.sum([a, b, c, d], axis=1)
    store(array, at, np.tile(totals, 2))


@_compiled(_RETURNS_LANES, (types.Float,), _splat)
def splat(value: Any) -> Lanes:
    """Return one value in all lanes."""
    return np.full(LANES, value, np.float32).view(_NumpyLanes)


@_compiled(types.float32, _ONE_VECTOR, _total)
def total(values: Lanes) -> np.float32:
    """Add up the lanes."""
    return np.asarray(values).sum()


@_compiled(_RETURNS_LANES, _TWO_VECTORS, _maximum)
def maximum(left: Lanes, right: Lanes) -> Lanes:
    """Return the larger in each lane."""
    return np.maximum(left, right)


@_compiled(_RETURNS_LANES, _TWO_VECTORS, _minimum)
def minimum(left: Lanes, right: Lanes) -> Lanes:
    """Return the smaller in each lane."""
    return np.minimum(left, right)


@_compiled(_RETURNS_LANES, _TWO_VECTORS, _where_positive)
def where_positive(tests: Lanes, values: Lanes) -> Lanes:
    """Return the values whose test is above zero, and zeros elsewhere."""
    return np.where(tests > 0, values, np.float32(0))


@_compiled(_RETURNS_LANES, _FOUR_VECTORS, _where_less)
def where_less(left: Lanes, right: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    """Choose between two values in each lane, by whether `left` is less than `right`."""
    return np.where(left < right, yes, no)


@_compiled(types.boolean, _TWO_VECTORS, _any_less)
def any_less(left: Lanes, right: Lanes) -> bool:
    """Say whether `left` is less than `right` in any lane."""
    return bool((left < right).any())


@_compiled(_RETURNS_LANES, _ONE_VECTOR, _intrinsic("sqrt"))
def sqrt(values: Lanes) -> Lanes:
    """Return the square roots."""
    return np.sqrt(values)


@_compiled(_RETURNS_LANES, _ONE_VECTOR, _intrinsic("floor"))
def floor(values: Lanes) -> Lanes:
    """Round down."""
    return np.floor(values)


@_compiled(_RETURNS_LANES, _ONE_VECTOR, _exponent)
def exponent(values: Lanes) -> Lanes:
    """Return ``e`` in ``x = 2^e m``, for positive values and ``m`` between √½ and √2."""
    above_root_half = values.view(np.int32) - _ROOT_HALF_BITS
    return (above_root_half >> _MANTISSA_BITS).astype(np.float32)


@_compiled(_RETURNS_LANES, _ONE_VECTOR, _mantissa)
def mantissa(values: Lanes) -> Lanes:
    """Return ``m`` in ``x = 2^e m``, for positive values and the ``e`` of `exponent`."""
    return values / power_of_two(exponent(values))


@_compiled(_RETURNS_LANES, _ONE_VECTOR, _power_of_two)
def power_of_two(powers: Lanes) -> Lanes:
    """Return ``2^n``, for whole numbers from -126 to 127."""
    return np.exp2(powers)
