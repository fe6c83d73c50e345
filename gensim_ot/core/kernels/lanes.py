"""Eight float32 values as one, for kernels that say themselves how they vectorise.

LLVM's own vectoriser takes 32 columns at a time and the rest one by one, which for 50 topics is
most of the time. It also makes code that is slow to compile. Each function here is plain NumPy,
and in a kernel an instruction or two, which LLVM fits to the processor's registers.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from gensim_ot.core.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., Any])

LANES = 8

_ROOT_HALF_BITS = int(np.float32(np.sqrt(0.5)).view(np.int32))
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR, _FAST = ir.VectorType(_FLOAT, LANES), ("reassoc", "contract")


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("gensim_ot.lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


class _Plain(np.ndarray):
    """Lanes outside a kernel. As inside one, ``+=`` changes no other name's value."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__


_LANES, _TABLE, _INDEX = _Lanes(), types.Array, types.Integer


def _compiled(
    result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]
) -> Callable[[Function], Function]:
    """Let kernels call a function, as the instructions that `emit` writes for its arguments."""

    def register(function: Function) -> Function:
        def typer(*given: Any) -> Any:
            fits = len(given) == len(kinds) and all(map(isinstance, given, kinds))
            return result if fits else None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            values = list(values)
            if kinds[0] is _TABLE:  # an array and a place become an address
                values[:2] = [_address(context, builder, signature.args, *values[:2])]
            value = emit(builder, *values)
            return context.get_dummy_value() if result is types.none else value

        # numba reads a typer's signature, so it has to be spelled out.
        spelled: dict[int, Any] = {
            1: lambda a: typer(a),
            2: lambda a, b: typer(a, b),
            3: lambda a, b, c: typer(a, b, c),
            4: lambda a, b, c, d: typer(a, b, c, d),
            6: lambda a, b, c, d, e, f: typer(a, b, c, d, e, f),
        }
        type_callable(function)(lambda _: spelled[len(kinds)])
        lower_builtin(function, *kinds)(lower)
        return function

    return register


def _address(context: Any, builder: Any, kinds: Any, array: Any, place: Any) -> Any:
    table = context.make_array(kinds[0])(context, builder, array)
    place = context.cast(builder, place, kinds[1], types.intp)
    for end in (0, LANES - 1) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, builder.add(place, place.type(end)), table.nitems)
    return builder.bitcast(builder.gep(table.data, [place]), _VECTOR.as_pointer())


def _shuffled(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(order))(order))


def _spread(builder: Any, value: Any) -> Any:
    value = value if value.type == _FLOAT else builder.fptrunc(value, _FLOAT)
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INT(0))
    return _shuffled(builder, first, first, [0] * LANES)


def _pair_sums(builder: Any, left: Any, right: Any) -> Any:
    """Add neighbouring lanes, within each half of two vectors."""
    even = [0, 2, 8, 10, 4, 6, 12, 14]
    sides = (_shuffled(builder, left, right, [lane + odd for lane in even]) for odd in (0, 1))
    return builder.fadd(*sides)


def _four_totals(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    halves = _pair_sums(builder, _pair_sums(builder, a, b), _pair_sums(builder, c, d))
    return builder.fadd(halves, _shuffled(builder, halves, halves, [4, 5, 6, 7, 0, 1, 2, 3]))


def _choose(builder: Any, test: str, left: Any, right: Any, yes: Any, no: Any) -> Any:
    return builder.select(builder.fcmp_ordered(test, left, right), yes, no)


def _prefetch(builder: Any, address: Any) -> None:
    byte = builder.bitcast(address, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [byte.type, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch", [byte.type], kind)
    builder.call(function, [byte, _INT(0), _INT(3), _INT(1)])  # to read, soon, as data


def _any_less(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _intrinsic(name: str) -> Callable[[Any, Any], Any]:
    def emit(builder: Any, values: Any) -> Any:
        kind, full_name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{LANES}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [values]
        )

    return emit


def _bits(builder: Any, values: Any) -> tuple[Any, Any]:
    """Return the bits of each value, and the power of two that brings it between √½ and √2."""
    kind = ir.VectorType(_INT, LANES)
    bits = builder.bitcast(values, kind)
    return bits, builder.ashr(
        builder.sub(bits, kind([_ROOT_HALF_BITS] * LANES)), kind([23] * LANES)
    )


def _mantissa(builder: Any, values: Any) -> Any:
    bits, power = _bits(builder, values)
    return builder.bitcast(builder.sub(bits, builder.shl(power, power.type([23] * LANES))), _VECTOR)


def _power_of_two(builder: Any, powers: Any) -> Any:
    kind = ir.VectorType(_INT, LANES)
    biased = builder.add(builder.fptosi(powers, kind), kind([127] * LANES))
    return builder.bitcast(builder.shl(biased, kind([23] * LANES)), _VECTOR)


for _name in "add", "sub", "mul", "truediv":
    _emit = getattr(ir.IRBuilder, "f" + _name.removeprefix("true"))
    for _operator in getattr(operator, _name), getattr(operator, "i" + _name):
        _compiled(_LANES, (_Lanes, _Lanes), lambda *given, emit=_emit: emit(*given, flags=_FAST))(
            _operator
        )


@_compiled(_LANES, (_TABLE, _INDEX), lambda builder, address: builder.load(address, align=4))
def load(array: Floats, at: int) -> Any:
    """Return the values from a place on, counting through all rows of a contiguous array."""
    return array.ravel()[at : at + LANES].copy()


@_compiled(types.none, (_TABLE, _INDEX, _Lanes), lambda b, address, v: b.store(v, address, align=4))
def store(array: Floats, at: int, values: Any) -> None:
    """Write values from a place on."""
    array.ravel()[at : at + LANES] = values


@_compiled(types.none, (_TABLE, _INDEX), _prefetch)
def prefetch(array: Floats, at: int) -> None:
    """Start to fetch the values from a place on into the cache."""


@_compiled(
    types.none,
    (_TABLE, _INDEX, *[_Lanes] * 4),
    lambda b, address, *four: b.store(_four_totals(b, *four), address, align=4),
)
def store_totals(array: Floats, at: int, a: Any, b: Any, c: Any, d: Any) -> None:
    """Write the sums of four vectors from a place on, twice over: quicker than each alone."""
    store(array, at, np.tile(np.sum([a, b, c, d], axis=1), 2))


@_compiled(_LANES, (types.Float,), _spread)
def splat(value: Any) -> Any:
    """Return one value in all lanes."""
    return np.full(LANES, value, np.float32).view(_Plain)


@_compiled(
    types.float32, (_Lanes,), lambda b, v: b.extract_element(_four_totals(b, v, v, v, v), _INT(0))
)
def total(values: Any) -> np.float32:
    """Add up the lanes."""
    return np.asarray(values).sum()


@_compiled(_LANES, (_Lanes, _Lanes), lambda b, x, y: _choose(b, ">", x, y, x, y))
def maximum(left: Any, right: Any) -> Any:
    """Return the larger in each lane."""
    return np.maximum(left, right)


@_compiled(_LANES, (_Lanes, _Lanes), lambda b, x, y: _choose(b, "<", x, y, x, y))
def minimum(left: Any, right: Any) -> Any:
    """Return the smaller in each lane."""
    return np.minimum(left, right)


@_compiled(
    _LANES, (_Lanes, _Lanes), lambda b, x, y: _choose(b, ">", x, _VECTOR(None), y, _VECTOR(None))
)
def where_positive(tests: Any, values: Any) -> Any:
    """Return the values whose test is above zero, and zeros elsewhere."""
    return np.where(tests > 0, values, np.float32(0))


@_compiled(_LANES, (_Lanes,) * 4, lambda b, *four: _choose(b, "<", *four))
def where_less(left: Any, right: Any, yes: Any, no: Any) -> Any:
    """Choose between two values in each lane, by whether `left` is less than `right`."""
    return np.where(left < right, yes, no)


@_compiled(types.boolean, (_Lanes, _Lanes), _any_less)
def any_less(left: Any, right: Any) -> bool:
    """Say whether `left` is less than `right` in any lane."""
    return bool((left < right).any())


@_compiled(_LANES, (_Lanes,), _intrinsic("sqrt"))
def sqrt(values: Any) -> Any:
    """Return the square roots."""
    return np.sqrt(values)


@_compiled(_LANES, (_Lanes,), _intrinsic("floor"))
def floor(values: Any) -> Any:
    """Round down."""
    return np.floor(values)


@_compiled(_LANES, (_Lanes,), lambda b, values: b.sitofp(_bits(b, values)[1], _VECTOR))
def exponent(values: Any) -> Any:
    """Return ``e`` in ``x = 2^e m``, for positive values and ``m`` between √½ and √2."""
    return ((values.view(np.int32) - _ROOT_HALF_BITS) >> 23).astype(np.float32)


@_compiled(_LANES, (_Lanes,), _mantissa)
def mantissa(values: Any) -> Any:
    """Return that ``m``."""
    return values / power_of_two(exponent(values))


@_compiled(_LANES, (_Lanes,), _power_of_two)
def power_of_two(powers: Any) -> Any:
    """Return ``2^n``, for whole numbers from -126 to 127."""
    return np.exp2(powers)
