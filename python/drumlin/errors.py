"""Drumlin's exceptions, one class for each kind of error, and its one warning."""

from __future__ import annotations

import re
import sys
import warnings

from drumlin._plain_text import printable


class Error(Exception):
    """The base of all of Drumlin's errors.

    `message` is the text without the place in the SQL, which `str()` adds. `position` is that
    place as an index into `sql`, or None. `str()` spells out control characters.
    """

    kind = "internal"

    def __init__(
        self, message: str, sql: str | None = None, position: int | None = None, place: str = ""
    ) -> None:
        super().__init__(printable(message + place, keep="\n"))
        self.message = message
        self.sql = sql
        self.position = position


class InternalError(Error):
    """A bug in Drumlin."""


class UsageError(Error, ValueError):
    """A wrong argument or option, or the use of something that is closed."""

    kind = "usage"


class ArgumentTypeError(UsageError, TypeError):
    """An argument or a parameter of a type that is not taken."""


class SqlSyntaxError(Error):
    """SQL that does not parse."""

    kind = "syntax"


class BindingError(Error):
    """SQL with an unknown name, or with types that do not fit together."""

    kind = "binding"


class DataError(Error):
    """A bad value or input: an overflow, a failed cast, a ragged row."""

    kind = "data"


class IoError(Error):
    """The operating system or an object store refused a read or a write."""

    kind = "io"


class CorruptionError(Error):
    """One of the database's own files is damaged."""

    kind = "corruption"


class UnsupportedError(Error):
    """Valid, but beyond what this version does."""

    kind = "unsupported"


class ConflictError(Error):
    """Another writer changed or holds what the statement needs."""

    kind = "conflict"


class OutOfMemoryError(Error):
    """The work does not fit in the memory limit, even with spilling."""

    kind = "out_of_memory"


class CancelledError(Error):
    """`cancel()` or Ctrl-C stopped the work."""

    kind = "cancelled"


class TaskError(Exception):
    """An error of the engine on its way from a cluster to the client, which raises it as an Error.

    `kind` is its number, and `position` counts the bytes of the SQL.
    """

    def __init__(self, kind: int, message: bytes, position: int | None = None) -> None:
        super().__init__(kind, message, position)
        self.kind = kind
        self.message = message
        self.position = position

    @classmethod
    def of(cls, kind: type[Error], message: str) -> TaskError:
        number = next(number for number, known in _CLASSES.items() if issubclass(kind, known))
        return cls(number, message.encode(errors="replace"))

    def __str__(self) -> str:
        # Dask replaces an exception whose text is long.
        return self.message[:1000].decode(errors="replace")


class Notice(UserWarning):
    """Something that is no error, but may be a surprise, such as a column loaded as JSON text."""


# By the numbers of ErrorKind in drumlin/error.h.
_CLASSES: dict[int, type[Error]] = {
    1: InternalError,
    2: UsageError,
    3: SqlSyntaxError,
    4: BindingError,
    5: DataError,
    6: IoError,
    7: CorruptionError,
    8: UnsupportedError,
    9: ConflictError,
    10: OutOfMemoryError,
    11: CancelledError,
}

# The engine's advice names the command line's flags.
_KEYWORDS = {
    "--cluster-by": "cluster_by=",
    "--cold": "cold_seconds=",
    "--date-order dmy": 'date_order="dmy"',
    "--date-order mdy": 'date_order="mdy"',
    "--decimal-mark comma": 'decimal_mark="comma"',
    "--decimal-mark point": 'decimal_mark="point"',
    "--decimal-mark": "decimal_mark=",
    "--delimiter": "delimiter=",
    "--encoding": "encoding=",
    "--full-rows": "full_rows=",
    "--keep-empty-rows": "keep_empty_rows=True",
    "--loads-per-day": "loads_per_day=",
    "--local-spill-limit": "local_spill_limit=",
    "--measurement": "measurement=",
    "--memory-limit": "memory_limit=",
    "--no-folder-columns": "folder_columns=False",
    "--no-header": "header=False",
    "--null": "null=",
    "--partition-rows": "partition_rows=",
    "--queries-per-day": "queries_per_day=",
    "--replace": "replace=True",
    "--rows-per-day": "rows_per_day=",
    "--skip-loaded": "skip_loaded=True",
    "--skip-rows": "skip_rows=",
    "--warm": "warm_seconds=",
    "--workload": "workload=",
    "`drumlin clustering --exact`": "exact=True",
}


def reword(text: str) -> str:
    """The engine's text, with Python's keywords in place of the command line's flags."""
    if " --" not in text:
        return text
    text = re.sub(r"(?<= )--skip-rows (?=\d)", "skip_rows=", text)
    flags = "|".join(sorted(_KEYWORDS, key=len, reverse=True))
    return re.sub(rf"(?<= )(?:{flags})(?![\w-])", lambda flag: _KEYWORDS[flag[0]], text)


def from_engine(
    kind: int, message: str, sql: str | None, position: int | None, place: str
) -> Error:
    return _CLASSES[kind](reword(message), sql, position, place)


def wrong_type(name: str, expected: str, value: object) -> ArgumentTypeError:
    return ArgumentTypeError(f"{name} must be {expected}, not {type(value).__name__}")


def warn(notice: str) -> None:
    """Issues a notice as from the nearest caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "drumlin":
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(reword(notice)), Notice, stacklevel=level)
