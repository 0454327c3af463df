"""Workloads, times and numbers in their many forms, checked and put as the engine takes them."""

from __future__ import annotations

import datetime
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from drumlin._arguments import PathLike, count, path_bytes
from drumlin.errors import IoError, UsageError, wrong_type

if TYPE_CHECKING:
    from drumlin.analysis.measurement import Measurement

Workload = str | os.PathLike[str] | Iterable[str]
Arrivals = str | os.PathLike[str] | Iterable[float | datetime.datetime | str]

# A word such as "select" may also start a file's name, so more of the statement must follow.
_STATEMENT = re.compile(
    r"""(/\*((?!\*/).)*\*/ | [\s(\ufeff])*
        (select|with|update|delete|merge|insert)\b
        .* (\b(from|set|into)[\s"(] | ;)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_FILE_ENDING = re.compile(r"(?i)\.(sql|txt|csv|json|parquet|gz)$")
_MOST_QUOTED = 200


def read_file(path: PathLike, what: str, hint: str = "") -> bytes:
    """The engine decodes the bytes, as it does for the command line."""
    try:
        with open(path_bytes(path, what), "rb") as file:  # noqa: PTH123 - Path takes no bytes.
            return file.read()
    except OSError as error:
        name = os.fsdecode(path)[:_MOST_QUOTED]
        raise IoError(f"cannot read {what} {name!r}: {error.strerror}{hint}") from error


def _has_lines(text: str) -> bool:
    return len(text.strip().splitlines()) > 1


def names_a_file(workload: str) -> bool:
    """True unless it is plainly SQL, so that a mistyped path is reported as a missing file."""
    if _has_lines(workload) or not workload.strip():
        return False
    # Unlike Path.exists, this does not raise for text that is too long to be a name.
    if os.path.exists(workload) or _FILE_ENDING.search(workload.strip()):  # noqa: PTH110
        return True
    return not _STATEMENT.match(workload)


def workload_text(workload: Workload) -> str | bytes:
    if isinstance(workload, os.PathLike):
        return read_file(workload, "the workload")
    if isinstance(workload, str):
        if not names_a_file(workload):
            return workload
        hint = ". If this is SQL, give it in a list" if " " in workload.strip() else ""
        return read_file(workload, "the workload", hint)
    items = _items(workload, "workload", "a path, SQL text or a list of statements")
    # On a line of its own, a semicolon cannot be swallowed by a comment.
    return "".join(f"{_statement(item, index)}\n;\n" for index, item in enumerate(items))


def workload_name(workload: Workload) -> str:
    """As an argument in Python, with an ellipsis for anything but a path."""
    if isinstance(workload, os.PathLike) or (isinstance(workload, str) and names_a_file(workload)):
        return repr(os.fspath(workload))
    return "..."


def _items(values: object, name: str, expected: str) -> Iterable[object]:
    if not isinstance(values, Iterable) or isinstance(values, bytes | bytearray | Mapping):
        raise wrong_type(name, expected, values)
    return values


def _statement(item: object, index: int) -> str:
    from drumlin import _native

    name = f"workload[{index}]"
    if not isinstance(item, str):
        raise wrong_type(name, "a statement, as a str", item)
    is_name = len(item.split()) == 1 or _FILE_ENDING.search(item.strip())
    if is_name and not _has_lines(item) and not _STATEMENT.match(item):
        raise UsageError(f"{name} is {item!r}, which is no statement; give a file's path by itself")
    # Otherwise it would run on into the statements after it.
    if _native.count_statements(f"{item}\n;\n0") != _native.count_statements(item) + 1:
        raise UsageError(f"{name} has a quote or a comment that is not closed")
    return item


def arrivals_text(arrivals: Arrivals) -> str | bytes:
    if isinstance(arrivals, str) and _has_lines(arrivals):
        return arrivals
    if isinstance(arrivals, str | os.PathLike):
        return read_file(arrivals, "the arrivals")
    items = _items(arrivals, "arrivals", "a path, text or a list of times")
    return "".join(f"{_arrival(item, index)}\n" for index, item in enumerate(items))


def _arrival(item: object, index: int) -> str:
    if isinstance(item, numbers.Real) and not isinstance(item, bool):
        return repr(float(item))
    if isinstance(item, datetime.datetime | str):
        return time_text(item, "")
    raise wrong_type(f"arrivals[{index}]", "a number of seconds, a datetime or a str", item)


def time_text(time: str | datetime.date, name: str) -> str:
    if isinstance(time, datetime.date):
        return time.isoformat()
    if not isinstance(time, str):
        raise wrong_type(name, "a datetime, a date or a str", time)
    return time


def measurement_json(measurement: Measurement | PathLike) -> str | bytes:
    import json

    from drumlin.analysis.measurement import Measurement

    if isinstance(measurement, Measurement):
        return json.dumps(measurement.to_dict())
    if not isinstance(measurement, str | bytes | os.PathLike):
        raise wrong_type("measurement", "a Measurement or the path of its JSON", measurement)
    return read_file(measurement, "the measurement")


def counts(values: int | Iterable[int], name: str, least: int = 0) -> list[int]:
    """A list of counts, of which a lone one stands for itself."""
    if not isinstance(values, Iterable) or isinstance(values, str | bytes):
        return [count(values, name, least)]
    return [count(value, f"each item of {name}", least) for value in values]


def rate(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    if not 0 <= float(value) < math.inf:
        raise UsageError(f"{name} must be finite and at least 0, but is {value}")
    return float(value)


def optional_rate(value: object, name: str) -> float | None:
    return None if value is None else rate(value, name)


def optional_seed(seed: int | None) -> int | None:
    """Unlike a count, it may have all 64 bits, as one from the command line may."""
    if seed is None or (isinstance(seed, int) and 2**63 <= seed < 2**64):
        return seed
    return count(seed, "seed")
