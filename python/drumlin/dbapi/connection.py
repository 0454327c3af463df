"""A connection of PEP 249, and its transactions. It has one thread at a time."""

from __future__ import annotations

import os
import re
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import drumlin
from drumlin._parameters import Parameters
from drumlin.dbapi import errors
from drumlin.dbapi.cursor import Cursor
from drumlin.dbapi.errors import InterfaceError, ProgrammingError, translating

if TYPE_CHECKING:
    from types import TracebackType

# Blanks and comments are those of planner/syntax/lexer.cc. Each can match in one way only.
_CHANGES_ROWS = re.compile(
    r"(?:[\s\ufeff]|(?:--|//)[^\r\n]*[\r\n]|/\*(?:(?!\*/).)*\*/)*(?:INSERT|UPDATE|DELETE|MERGE|TRUNCATE)\b",
    re.IGNORECASE | re.DOTALL,
)


def connect(
    database: str | os.PathLike[str] | drumlin.Connection | None = None,
    *,
    autocommit: bool = False,
    **options: Any,
) -> Connection:
    """Opens a database folder, with the options of `drumlin.connect`.

    Without one, the database is temporary. Given a `drumlin.Connection`, this opens another session
    on its database.
    """
    with translating():
        if not isinstance(database, drumlin.Connection):
            return Connection(drumlin.connect(database, **options), autocommit=autocommit)
        if options:
            raise ProgrammingError(f"the database is open already, so {min(options)}= cannot apply")
        return Connection(database.connect(), autocommit=autocommit)


class Connection:
    """One session. Unless `autocommit` is set, its first change of rows begins a transaction.

    `with` commits, or rolls back after an exception, and then closes.
    """

    Warning = errors.Warning
    Error = errors.Error
    InterfaceError = errors.InterfaceError
    DatabaseError = errors.DatabaseError
    DataError = errors.DataError
    OperationalError = errors.OperationalError
    IntegrityError = errors.IntegrityError
    InternalError = errors.InternalError
    ProgrammingError = errors.ProgrammingError
    NotSupportedError = errors.NotSupportedError

    def __init__(self, session: drumlin.Connection, *, autocommit: bool = False) -> None:
        self._session = session
        self._autocommit = bool(autocommit)
        self._cursors: weakref.WeakSet[Cursor] = weakref.WeakSet()

    @property
    def session(self) -> drumlin.Connection:
        """The same session under Drumlin's own API, for loads, scans and advice."""
        if self.closed:
            raise InterfaceError("the connection is closed")
        return self._session

    @property
    def closed(self) -> bool:
        return self._session.closed

    @property
    def in_transaction(self) -> bool:
        with translating():
            return self.session.in_transaction

    @property
    def autocommit(self) -> bool:
        """Whether each statement commits by itself. Turning it on commits an open transaction."""
        return self._autocommit

    @autocommit.setter
    def autocommit(self, value: bool) -> None:
        if self.in_transaction and value and not self._autocommit:
            self.commit()
        self._autocommit = bool(value)

    def begin(self) -> None:
        """Begins a transaction unless one is open, whatever `autocommit` is."""
        if not self.in_transaction:
            self._run("BEGIN")

    def commit(self) -> None:
        """Commits the open transaction, if there is one. A commit that fails has rolled back."""
        if self.in_transaction:
            self._run("COMMIT")

    def rollback(self) -> None:
        """Undoes the open transaction, if there is one."""
        if self.in_transaction:
            self._run("ROLLBACK")

    def cursor(self) -> Cursor:
        return Cursor(self)

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        """Runs a statement on a new cursor."""
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Cursor:
        """Runs a statement for each set of parameters, on a new cursor."""
        return self.cursor().executemany(operation, seq_of_parameters)

    def cancel(self) -> None:
        """Stops the running statement and every open result. Safe from any thread."""
        with translating():
            self.session.cancel()

    def close(self) -> None:
        """Closes the cursors, rolls back, and ends the session. A second call does nothing."""
        for cursor in list(self._cursors):
            cursor.close()
        with translating():
            self._session.close()

    def __enter__(self) -> Connection:
        _ = self.session
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if kind is None and not self.closed:
                self.commit()
        finally:
            self.close()

    def _run(self, statement: str) -> None:
        with translating():
            self.session.sql(statement).close()

    def _begin_for(self, operation: str) -> None:
        # A query needs no transaction, and one would keep it from seeing a stream's later changes.
        if not self._autocommit and isinstance(operation, str) and _CHANGES_ROWS.match(operation):
            self.begin()
