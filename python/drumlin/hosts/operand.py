"""A column as a host's expression sees it, and the rows where it compares with a constant.

A comparison becomes a range of the column's own ticks, so Drumlin's rules of conversion never
apply to a host's constant. DuckDB, Polars and Drumlin agree on the order of values: NaN equals
itself and exceeds infinity, -0.0 equals 0.0, and strings go by their bytes.

For a bare column each answer is exact. After a conversion it may hold more rows, and never fewer.
"""

import datetime
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import cast

import pyarrow as pa

from drumlin.hosts.predicate import (
    EVERY_ROW,
    NO_ROW,
    Predicate,
    Term,
    UnrecognisedError,
    all_of,
    any_of,
    connective,
    quoted,
)
from drumlin.hosts.values import (
    NANOSECONDS_IN,
    Exact,
    Ticks,
    Value,
    is_exact_number,
    is_instant,
    parameter,
    plain_type,
    ticks_of,
)

NEGATED = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

# Relative, by the float's bits. It allows for several roundings, as a decimal is first made a
# float and then divided.
_ROUNDING_ERROR = {32: Fraction(1, 2**20), 64: Fraction(1, 2**49)}
_PAST_EVERY_NUMBER = 10**40
_EPOCH = datetime.date(1970, 1, 1)

# Of a function that never decreases: the least input whose result reaches a constant, and the
# least whose result passes it.
Edges = Callable[[Exact], tuple[Exact, Exact]]


def _exact(value: Value) -> Exact:
    if not isinstance(value, float):
        return cast(Exact, value)
    if math.isfinite(value):
        return Fraction(value)
    return -_PAST_EVERY_NUMBER if value < 0 else _PAST_EVERY_NUMBER


def _start_of_year(year: int) -> int:
    """The years that `datetime` lacks all start where its own begin or end."""
    if year > datetime.MAXYEAR:
        return ((datetime.date.max - _EPOCH).days + 1) * NANOSECONDS_IN["day"]
    return (datetime.date(max(year, datetime.MINYEAR), 1, 1) - _EPOCH).days * NANOSECONDS_IN["day"]


def _is_utc(kind: pa.DataType) -> bool:
    return getattr(kind, "tz", None) in (None, "UTC")


@dataclass(frozen=True)
class Operand:
    sql: str
    stored: pa.DataType
    seen: pa.DataType
    # Set if the conversion changes values.
    edges: Edges | None = None
    # The relative error, if it made them floats. A value so near a constant may be on either side.
    rounding: Exact = 0
    # The rows that it may have turned into NULL, an error or a wrapped value. All are kept.
    doubtful: Predicate = NO_ROW

    @classmethod
    def of(cls, field: pa.Field) -> "Operand":
        kind = plain_type(field.type)
        return cls(quoted(field.name), kind, kind)

    def cast(self, target: pa.DataType) -> "Operand":
        source = self.seen
        if source == target or (source, target) == (pa.float32(), pa.float64()):
            return replace(self, seen=target)
        if is_exact_number(source) and pa.types.is_floating(target) and not self.edges:
            return replace(self, seen=target, rounding=_ROUNDING_ERROR[target.bit_width])
        old, new = ticks_of(source), ticks_of(target)
        if old and new and is_exact_number(source) and is_exact_number(target):
            if old.step % new.step == 0:
                return self._held_in(old, new, target)
        elif old and new and is_instant(source) and is_instant(target):
            in_zones = getattr(source, "tz", None) and getattr(target, "tz", None)
            if in_zones or (_is_utc(source) and _is_utc(target)):
                held = self._held_in(old, new, target)
                return held if new.step <= old.step else held._rounded_down(new)
        raise UnrecognisedError(f"a cast from {source} to {target}")

    def year(self) -> "Operand":
        if not (is_instant(self.seen) and _is_utc(self.seen)):
            raise UnrecognisedError(f"the year of {self.seen}")
        first, end = _start_of_year(datetime.MINYEAR), _start_of_year(datetime.MAXYEAR + 1)
        return self._trusted_in(first, end - 1).through(
            lambda year: (_start_of_year(math.ceil(year)), _start_of_year(math.floor(year) + 1)),
            pa.int32(),
        )

    def through(self, edges: Edges, result: pa.DataType) -> "Operand":
        """A function of it that never decreases."""
        if self.edges:
            raise UnrecognisedError("a function of a function")
        return replace(self, seen=result, edges=edges)

    def is_null(self, truth: bool = True) -> Predicate:
        if not truth:
            return Term(f"{self.sql} IS NOT NULL")
        return any_of([Term(f"{self.sql} IS NULL"), self.doubtful])

    def compare(self, operator: str, value: Value) -> Predicate:
        if operator in ("=", "!="):
            return self.is_in([value], operator == "=")
        if not ticks_of(self.stored):
            return Term(f"{self.sql} {operator} ?", (value,))
        first, last = self._equal_ticks(value)
        is_strict = operator in ("<", ">") and not self.rounding
        if operator.startswith("<"):
            rows = self._between(None, first - 1 if is_strict else last)
        else:
            rows = self._between(last + 1 if is_strict else first, None)
        return any_of([rows, self.doubtful])

    def is_in(self, values: Sequence[Value], truth: bool = True) -> Predicate:
        """The rows that equal one of the values, or that have a value and equal none."""
        ticks = ticks_of(self.stored)
        if not ticks:
            return self._listed(values, truth)
        if self.rounding and not truth:
            return any_of([self.is_null(False), self.doubtful])
        points, spans = [], []
        for first, last in map(self._equal_ticks, values):
            if first < last:
                spans.append(self._between(first, last) if truth else self._outside(first, last))
            elif ticks.least <= first == last <= ticks.most:
                points.append(parameter(first, self.stored))
        rows = (any_of if truth else all_of)([self._listed(points, truth), *spans])
        return any_of([rows, self.doubtful])

    def compare_with(self, operator: str, other: "Operand") -> Predicate:
        sides = (self, other)
        if any(side.edges or side.rounding for side in sides) or not (
            self.stored == other.stored
            or all(is_exact_number(side.stored) for side in sides)
            or all(pa.types.is_floating(side.stored) for side in sides)
            or all(is_instant(side.stored) for side in sides)
        ):
            raise UnrecognisedError("a comparison of converted columns")
        return any_of([Term(f"{self.sql} {operator} {other.sql}"), self.doubtful, other.doubtful])

    def matches(self, function: str, part: Value, truth: bool = True) -> Predicate:
        """`function` is STARTSWITH, ENDSWITH or CONTAINS."""
        if isinstance(part, str):
            return Term(f"{'' if truth else 'NOT '}{function}({self.sql}, ?)", (part,))
        if function != "STARTSWITH" or not isinstance(part, bytes):
            raise UnrecognisedError("a search within bytes")
        ends = [(">=", part)]
        if stem := part.rstrip(b"\xff"):
            ends.append(("<", stem[:-1] + bytes([stem[-1] + 1])))
        sides = [self.compare(sign if truth else NEGATED[sign], end) for sign, end in ends]
        return connective("AND", truth, sides)

    @property
    def _ticks(self) -> Ticks:
        return cast(Ticks, ticks_of(self.stored))

    def _held_in(self, old: Ticks, new: Ticks, target: pa.DataType) -> "Operand":
        least, most = new.least * new.step, new.most * new.step
        fits = least <= old.least * old.step and old.most * old.step <= most
        return replace(self if fits else self._trusted_in(least, most), seen=target)

    def _trusted_in(self, least: Exact, most: Exact) -> "Operand":
        if self.edges:
            return replace(self, doubtful=EVERY_ROW)
        outside = self._outside(self._ticks.at_or_above(least), self._ticks.at_or_below(most))
        return replace(self, doubtful=any_of([self.doubtful, outside]))

    def _rounded_down(self, to: Ticks) -> "Operand":
        return self.through(
            lambda value: (to.at_or_above(value) * to.step, (to.at_or_below(value) + 1) * to.step),
            self.seen,
        )

    def _equal_ticks(self, value: Value) -> tuple[int, int]:
        """The closed range of ticks that the host sees as this value. It may be empty."""
        ticks, exact = self._ticks, _exact(value)
        if self.edges:
            first, end = self.edges(exact)
            return ticks.at_or_above(first), ticks.at_or_above(end) - 1
        error = max(exact, -exact) * self.rounding
        return ticks.at_or_above(exact - error), ticks.at_or_below(exact + error)

    def _listed(self, parameters: Sequence[object], truth: bool) -> Predicate:
        if not parameters:
            return NO_ROW if truth else self.is_null(False)
        if len(parameters) == 1:
            return Term(f"{self.sql} {'=' if truth else '!='} ?", tuple(parameters))
        marks = ", ".join("?" * len(parameters))
        return Term(f"{self.sql} {'IN' if truth else 'NOT IN'} ({marks})", tuple(parameters))

    def _between(self, first: int | None, last: int | None) -> Predicate:
        least, most = self._ticks.least, self._ticks.most
        first = least if first is None else max(first, least)
        last = most if last is None else min(last, most)
        if first > last:
            return NO_ROW
        ends = [(">=", first)] * (first > least) + [("<=", last)] * (last < most)
        terms = [Term(f"{self.sql} {sign} ?", (parameter(end, self.stored),)) for sign, end in ends]
        return all_of(terms) if terms else self.is_null(False)

    def _outside(self, first: int, last: int) -> Predicate:
        return any_of([self._between(None, first - 1), self._between(last + 1, None)])
