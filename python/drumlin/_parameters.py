"""Turns the values of placeholders into what the native module takes.

That is None, bool, a 64-bit int, float, str and bytes, and a (tag, value) for each other type.
"""

from __future__ import annotations

import datetime
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from drumlin.errors import ArgumentTypeError, DataError, Error, wrong_type

Parameters = Sequence[Any] | Mapping[str, Any]

_PLAIN = frozenset({type(None), bool, float, str, bytes})
_INT64 = range(-(2**63), 2**63)
_MAX_DIGITS = 38
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_NANOSECONDS = {
    "h": 3600 * 10**9,
    "m": 60 * 10**9,
    "s": 10**9,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}
_TAKEN = "None, bool, int, float, str, bytes, Decimal, date, time, datetime"


def bind(parameters: Parameters | None) -> list[Any] | dict[str, Any] | None:
    if parameters is None:
        return None
    if type(parameters) not in (list, tuple):
        if isinstance(parameters, Mapping):
            return {name: _named(value, name) for name, value in parameters.items()}
        _require_sequence(parameters)
    return [
        value if type(value) in _PLAIN else _named(value, number)
        for number, value in enumerate(parameters, 1)
    ]


def _require_sequence(parameters: object) -> None:
    is_text = isinstance(parameters, str | bytes | bytearray | memoryview)
    if is_text or not (isinstance(parameters, Sequence) or getattr(parameters, "ndim", 0) == 1):
        error = wrong_type("parameters", "a sequence or a mapping", parameters)
        raise ArgumentTypeError(f"{error}; for one value, give [value]")


def _named(value: Any, name: object) -> Any:
    try:
        return _convert(value)
    except Error as error:
        raise type(error)(f"parameter {name!r}: {error}") from None


def _convert(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, int):
        return _integer(int.__int__(value))
    # These also take subclasses, such as enums and numpy's.
    if isinstance(value, float | str | bytes):
        return value
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    # A value cannot be of a library that nobody has imported.
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return _date_or_time(value)
    if (decimal := sys.modules.get("decimal")) and isinstance(value, decimal.Decimal):
        if not value.is_finite():
            raise DataError(f"a DECIMAL cannot be {value}; give a float")
        return ("decimal", decimal.Decimal.__str__(value))
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic):
        return _from_numpy(value)
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(value, pyarrow.Scalar):
        return _from_pyarrow(value, pyarrow.types)
    raise _refusal(kind.__name__)


def _refusal(type_name: str) -> Error:
    return ArgumentTypeError(
        f"no SQL type holds a value of type {type_name}; give one of {_TAKEN}, "
        "or such a scalar of numpy, pandas or pyarrow"
    )


def _integer(value: int) -> Any:
    if value in _INT64:
        return value
    if abs(value) >= 10**_MAX_DIGITS:
        raise DataError(f"an exact number has at most {_MAX_DIGITS} digits; give a float")
    return ("decimal", str(value))


def _date(days: int) -> tuple[str, int]:
    if not -(2**31) <= days < 2**31:
        raise DataError("the date is out of range")
    return ("date", days)


def _timestamp(nanoseconds: int, has_zone: bool) -> tuple[str, int]:
    """In microseconds where that is exact, since those reach further."""
    unit, ticks = ("ns", nanoseconds) if nanoseconds % 1000 else ("us", nanoseconds // 1000)
    if ticks not in _INT64:
        raise DataError("the timestamp is out of range")
    return (f"{unit} utc" if has_zone else unit, ticks)


def _date_or_time(value: datetime.date | datetime.time) -> tuple[str, int]:
    if isinstance(value, datetime.time):
        if value.tzinfo is not None:
            raise DataError("a TIME has no time zone; give a time without tzinfo")
        seconds = (value.hour * 60 + value.minute) * 60 + value.second
        return ("time", seconds * 10**9 + value.microsecond * 1000)
    if not isinstance(value, datetime.datetime):
        return _date(value.toordinal() - _EPOCH.toordinal())
    if hasattr(value, "asm8"):  # A pandas.Timestamp, whose asm8 is in UTC.
        return _timestamp(_nanoseconds_of(value.asm8), value.tzinfo is not None)
    offset = value.utcoffset()
    since_epoch = value.replace(tzinfo=None) - _EPOCH - (offset or datetime.timedelta())
    return _timestamp(since_epoch // _MICROSECOND * 1000, offset is not None)


def _nanoseconds_of(datetime64: Any) -> int:
    unit, step = sys.modules["numpy"].datetime_data(datetime64.dtype)
    if unit not in _NANOSECONDS:
        raise _refusal(str(datetime64.dtype))
    return int(datetime64.astype("int64")) * int(step) * _NANOSECONDS[unit]


def _from_numpy(value: Any) -> Any:
    numpy, dtype = sys.modules["numpy"], value.dtype
    if dtype.kind in "biu":
        return _convert(value.item())
    if dtype.kind == "f" and dtype.itemsize <= 4:
        return ("float", float(value))
    if dtype.kind != "M":
        raise _refusal(f"numpy.{type(value).__name__}")
    if numpy.isnat(value):
        return None
    if numpy.datetime_data(dtype)[0] in ("Y", "M", "W", "D"):
        return _date(int(value.astype("datetime64[D]").astype("int64")))
    return _timestamp(_nanoseconds_of(value), has_zone=False)


def _from_pyarrow(value: Any, types: Any) -> Any:
    kind = value.type
    if types.is_nested(kind) or types.is_duration(kind) or types.is_interval(kind):
        raise _refusal(f"pyarrow {kind}")
    if not value.is_valid:
        return None
    if types.is_dictionary(kind):
        return _from_pyarrow(value.value, types)
    if types.is_timestamp(kind):
        return _timestamp(value.value * _NANOSECONDS[kind.unit], kind.tz is not None)
    if types.is_time(kind):
        nanoseconds = value.value * _NANOSECONDS[kind.unit]
        if not 0 <= nanoseconds < 24 * _NANOSECONDS["h"]:
            raise DataError("the time is not within a day")
        return ("time", nanoseconds)
    if types.is_date(kind):
        return _date(value.value if types.is_date32(kind) else value.value // 86_400_000)
    if types.is_float32(kind) or types.is_float16(kind):
        return ("float", float(value.as_py()))
    return _convert(value.as_py())
