"""Checks of the API's arguments, whose errors name the keyword."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from drumlin.errors import UsageError, wrong_type

PathLike = str | bytes | os.PathLike[str] | os.PathLike[bytes]
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]

_MAX_COUNT = 2**63 - 1
# The numbers of the enums in drumlin/csv_options.h.
_ENCODINGS = {"utf-8": 1, "utf-16le": 2, "utf-16be": 3, "windows-1252": 4}
_DATE_ORDERS = {"dmy": 1, "mdy": 2}
_DECIMAL_MARKS = {"point": 1, "comma": 2}


def path_bytes(path: PathLike, name: str = "a path") -> bytes:
    """The path as the system has it, with a leading ~ expanded."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise wrong_type(name, "a str or an os.PathLike", path)
    encoded = os.path.expanduser(os.fsencode(path))  # noqa: PTH111 - Path would mangle s3://.
    if not encoded or b"\0" in encoded:
        raise UsageError(f"{name} must not be empty or hold a NUL, but is {path!r}")
    return encoded


def count(value: Any, name: str, least: int = 0) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise wrong_type(name, "an int", value)
    number = operator.index(value)
    if not least <= number <= _MAX_COUNT:
        bound = f"at least {least}" if number < least else f"at most {_MAX_COUNT}"
        raise UsageError(f"{name} must be {bound}, but is {number}")
    return number


def optional_count(value: Any, name: str, least: int = 0) -> int | None:
    return None if value is None else count(value, name, least)


def size(value: int | str, name: str) -> int:
    """Bytes, from their number or from a text such as "4GB"."""
    if not isinstance(value, str):
        return count(value, name, least=1)
    from drumlin import _native

    parsed = _native.parse_size(value)
    if parsed is None:
        raise UsageError(f'{name} must be a size such as "500MB" or "4GiB", but is {value!r}')
    return parsed


def texts(value: str | Iterable[str], name: str) -> list[str]:
    """A list of strings, of which a lone one stands for itself."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise wrong_type(name, "a str or a list of them", value)
    items = list(value)
    for item in items:
        if not isinstance(item, str):
            raise wrong_type(f"each item of {name}", "a str", item)
    return items


def choice(value: str | None, name: str, numbers: Mapping[str, int]) -> int:
    """The number of a choice, in any letter case. None is 0, which is each enum's default."""
    if value is None:
        return 0
    if not isinstance(value, str) or value.lower() not in numbers:
        raise UsageError(f"{name} must be one of {', '.join(map(repr, numbers))}, not {value!r}")
    return numbers[value.lower()]


def spelling(
    encoding: str | None, date_order: str | None, decimal_mark: str | None, text: object = None
) -> dict[str, int]:
    """How a file is written. If its `text` is at hand as a str, it has been decoded already."""
    number = choice(encoding, "encoding", _ENCODINGS)
    return {
        "encoding": _ENCODINGS["utf-8"] if isinstance(text, str) else number,
        "date_order": choice(date_order, "date_order", _DATE_ORDERS),
        "decimal_mark": choice(decimal_mark, "decimal_mark", _DECIMAL_MARKS),
    }
