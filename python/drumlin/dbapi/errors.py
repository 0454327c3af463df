"""The errors of PEP 249, and which of them each of the engine's becomes."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator
from contextlib import contextmanager

import drumlin


class Warning(builtins.Warning):
    """Never raised: Drumlin truncates no value. Notices are `drumlin.Notice` warnings."""


class Error(drumlin.Error):
    """The base of every error of this module. `kind` is that of the engine's error."""


class InterfaceError(Error):
    """A connection or a cursor is used after it was closed."""

    kind = "usage"


class DatabaseError(Error):
    """Any error of the engine. This class itself is raised for a damaged database."""


class DataError(DatabaseError):
    """A bad value: overflow, a failed cast, division by zero."""

    kind = "data"


class OperationalError(DatabaseError):
    """A conflict, a cancellation, a lack of memory, or a failed read or write."""


class IntegrityError(DatabaseError):
    """A NULL in a NOT NULL column."""

    kind = "data"


class InternalError(DatabaseError):
    """A bug in Drumlin."""

    kind = "internal"


class ProgrammingError(DatabaseError):
    """Wrong SQL, an unknown name, wrong parameters, or a fetch with no query."""

    kind = "usage"


class NotSupportedError(DatabaseError):
    """Valid, but beyond what this version does."""

    kind = "unsupported"


_CLASS_OF_KIND: dict[str, type[Error]] = {
    "internal": InternalError,
    "usage": ProgrammingError,
    "syntax": ProgrammingError,
    "binding": ProgrammingError,
    "data": DataError,
    "io": OperationalError,
    "unsupported": NotSupportedError,
    "conflict": OperationalError,
    "out_of_memory": OperationalError,
    "cancelled": OperationalError,
}

# NOT NULL is the one constraint, and the engine has no kind of error for it alone.
_BROKEN_NOT_NULL = re.compile(
    r'is NOT NULL, but it |has meanwhile become NOT NULL, |" (as )?NOT NULL: it '
)


def translate(error: drumlin.Error) -> Error:
    if isinstance(error, Error):
        return error
    broke_constraint = error.kind in ("data", "conflict") and _BROKEN_NOT_NULL.search(error.message)
    cls = IntegrityError if broke_constraint else _CLASS_OF_KIND.get(error.kind, DatabaseError)
    translated = cls(*error.args)
    vars(translated).update(vars(error), kind=error.kind)
    return translated


@contextmanager
def translating() -> Iterator[None]:
    try:
        yield
    except drumlin.Error as error:
        raise translate(error) from error.__cause__
