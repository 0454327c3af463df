"""Constants and column types, in a form where no unit, scale or width can change a comparison.

Every type but the floats and strings stores a whole count of ticks. Its *exact* value is that
count times the type's step: a number is itself, and a date, time or timestamp is in nanoseconds.
"""

import functools
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa

from drumlin.hosts.predicate import UnrecognisedError

Exact = int | Fraction
Value = Exact | float | str | bytes

NANOSECONDS_IN = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1, "day": 86_400 * 10**9}


@dataclass(frozen=True)
class Ticks:
    """The values of a type: each whole multiple of `step` from `least` to `most` ticks."""

    step: Exact
    least: int
    most: int

    def at_or_above(self, value: Exact) -> int:
        return -(-value // self.step)

    def at_or_below(self, value: Exact) -> int:
        return value // self.step


def is_exact_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def is_instant(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date32(kind) or pa.types.is_timestamp(kind))


@functools.cache
def ticks_of(kind: pa.DataType) -> Ticks | None:
    """None for a type that does not count ticks."""

    def signed(step: int) -> Ticks:
        half = 2 ** (kind.bit_width - 1)
        return Ticks(step, -half, half - 1)

    if pa.types.is_boolean(kind) or pa.types.is_unsigned_integer(kind):
        return Ticks(1, 0, 2**kind.bit_width - 1)
    if pa.types.is_signed_integer(kind):
        return signed(1)
    if pa.types.is_decimal(kind):
        most = 10**kind.precision - 1
        return Ticks(Fraction(10) ** -kind.scale, -most, most)
    if is_instant(kind):
        return signed(NANOSECONDS_IN[getattr(kind, "unit", "day")])
    if pa.types.is_time(kind):
        step = NANOSECONDS_IN[kind.unit]
        return Ticks(step, 0, NANOSECONDS_IN["day"] // step - 1)
    return None


def parameter(count: int, kind: pa.DataType) -> object:
    """That many ticks, as a parameter of the column's own type."""
    if pa.types.is_integer(kind):
        return count
    if pa.types.is_boolean(kind):
        return bool(count)
    if pa.types.is_decimal(kind):
        return Decimal(f"{count}e-{kind.scale}")
    # The datetime module has neither nanoseconds nor years past 9999.
    return pa.scalar(count, kind)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """One type for all of Arrow's layouts of text, and one for those of bytes."""
    if kind in (pa.large_string(), pa.string_view()):
        return pa.string()
    return pa.binary() if kind in (pa.large_binary(), pa.binary_view()) else kind


def values_of(array: pa.Array) -> list[Value]:
    """Those that are not NULL."""
    kind = plain_type(array.type)
    ticks = ticks_of(kind)
    if ticks and pa.types.is_temporal(kind):
        counts = array.view(pa.int64() if kind.bit_width == 64 else pa.int32()).to_pylist()
        return [count * ticks.step for count in counts if count is not None]
    found = [value for value in array.to_pylist() if value is not None]
    if pa.types.is_decimal(kind):
        return [Fraction(value) for value in found]
    if found and not (ticks or isinstance(found[0], float | str | bytes)):
        raise UnrecognisedError(f"a constant of type {kind}")
    return found
