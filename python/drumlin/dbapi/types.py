"""The type objects and constructors of PEP 249, and its description of a column."""

from __future__ import annotations

import datetime
import re
from typing import NamedTuple

import drumlin


class TypeObject:
    """Equals the `type_code` of each column whose SQL type is in its group."""

    def __init__(self, name: str, sql_types: str) -> None:
        self._name = name
        self._sql_types = frozenset(sql_types.split())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return other.partition("(")[0] in self._sql_types
        return self is other

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"{__package__}.{self._name}"


STRING = TypeObject("STRING", "VARCHAR NULL")
BINARY = TypeObject("BINARY", "BINARY")
NUMBER = TypeObject("NUMBER", "BOOLEAN TINYINT SMALLINT INTEGER BIGINT DECIMAL FLOAT DOUBLE")
DATETIME = TypeObject("DATETIME", "DATE TIME TIMESTAMP TIMESTAMP_TZ")
ROWID = TypeObject("ROWID", "")

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime


def DateFromTicks(ticks: float) -> datetime.date:
    """The local date at that many seconds since the epoch."""
    return TimestampFromTicks(ticks).date()


def TimeFromTicks(ticks: float) -> datetime.time:
    """The local time of day at that many seconds since the epoch."""
    return TimestampFromTicks(ticks).time()


def TimestampFromTicks(ticks: float) -> datetime.datetime:
    """The local date and time, without a zone, at that many seconds since the epoch."""
    return Timestamp.fromtimestamp(ticks)


def Binary(data: bytes | bytearray | memoryview) -> bytes:
    """A value for a BINARY column."""
    return bytes(memoryview(data))


class Column(NamedTuple):
    """One item of `Cursor.description`."""

    name: str
    type_code: str  # The SQL type, such as "DECIMAL(15,2)".
    display_size: None
    internal_size: int | None  # Of a binary number, in bytes.
    precision: int | None  # Of an exact number, in decimal digits.
    scale: int | None  # Digits after the point, of an exact number or of a second.
    null_ok: None  # Not known.


# The internal size, precision and scale of each type whose spelling does not give them.
_SIZES = {
    "TINYINT": (1, 3, 0),
    "SMALLINT": (2, 5, 0),
    "INTEGER": (4, 10, 0),
    "BIGINT": (8, 19, 0),
    "FLOAT": (4, None, None),
    "DOUBLE": (8, None, None),
    "TIME": (None, None, 6),
    "TIMESTAMP": (None, None, 6),
    "TIMESTAMP_TZ": (None, None, 6),
}


def describe(column: drumlin.Column) -> Column:
    size, precision, scale = _SIZES.get(column.type, (None, None, None))
    if digits := [int(number) for number in re.findall(r"\d+", column.type)]:
        precision, scale = digits[0] if column.family == "decimal" else None, digits[-1]
    return Column(column.name, column.type, None, size, precision, scale, None)
