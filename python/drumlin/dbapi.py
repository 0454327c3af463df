"""The Python Database API (PEP 249). A connection and its cursors have one thread at a time."""

from __future__ import annotations

import builtins
import datetime
import os
import re
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import drumlin

if TYPE_CHECKING:
    from types import TracebackType

    import pandas as pd
    import polars as pl
    import pyarrow as pa

apilevel = "2.0"
threadsafety = 1
paramstyle = "qmark"  # :1 and :name work too.

_Parameters = Sequence[Any] | Mapping[str, Any]
_Row = tuple[Any, ...]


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


def _translate(error: drumlin.Error) -> Error:
    if isinstance(error, Error):
        return error
    broke_constraint = error.kind in ("data", "conflict") and _BROKEN_NOT_NULL.search(error.message)
    cls = IntegrityError if broke_constraint else _CLASS_OF_KIND.get(error.kind, DatabaseError)
    translated = cls(*error.args)
    vars(translated).update(vars(error), kind=error.kind)
    return translated


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except drumlin.Error as error:
        raise _translate(error) from error.__cause__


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
        return f"{__name__}.{self._name}"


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


def _describe(column: drumlin.Column) -> Column:
    size, precision, scale = _SIZES.get(column.type, (None, None, None))
    if digits := [int(number) for number in re.findall(r"\d+", column.type)]:
        precision, scale = digits[0] if column.family == "decimal" else None, digits[-1]
    return Column(column.name, column.type, None, size, precision, scale, None)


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
    with _translating():
        if not isinstance(database, drumlin.Connection):
            return Connection(drumlin.connect(database, **options), autocommit=autocommit)
        if options:
            raise ProgrammingError(f"the database is open already, so {min(options)}= cannot apply")
        return Connection(database.connect(), autocommit=autocommit)


class Connection:
    """One session. Unless `autocommit` is set, its first change of rows begins a transaction.

    `with` commits, or rolls back after an exception, and then closes.
    """

    Warning = Warning
    Error = Error
    InterfaceError = InterfaceError
    DatabaseError = DatabaseError
    DataError = DataError
    OperationalError = OperationalError
    IntegrityError = IntegrityError
    InternalError = InternalError
    ProgrammingError = ProgrammingError
    NotSupportedError = NotSupportedError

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
        with _translating():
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

    def execute(self, operation: str, parameters: _Parameters | None = None) -> Cursor:
        """Runs a statement on a new cursor."""
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[_Parameters]) -> Cursor:
        """Runs a statement for each set of parameters, on a new cursor."""
        return self.cursor().executemany(operation, seq_of_parameters)

    def cancel(self) -> None:
        """Stops the running statement and every open result. Safe from any thread."""
        with _translating():
            self.session.cancel()

    def close(self) -> None:
        """Closes the cursors, rolls back, and ends the session. A second call does nothing."""
        for cursor in list(self._cursors):
            cursor.close()
        with _translating():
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
        with _translating():
            self.session.sql(statement).close()

    def _begin_for(self, operation: str) -> None:
        # A query needs no transaction, and one would keep it from seeing a stream's later changes.
        if not self._autocommit and isinstance(operation, str) and _CHANGES_ROWS.match(operation):
            self.begin()


class Cursor:
    """Runs statements, and reads the last one's rows as they are computed."""

    lastrowid = None
    _description: tuple[Column, ...] | None
    _rownumber: int | None

    def __init__(self, connection: Connection) -> None:
        _ = connection.session
        self.arraysize = 1
        self._connection = connection
        self._closed = False
        self._result: drumlin.Result | None = None
        self._forget()
        connection._cursors.add(self)

    @property
    def connection(self) -> Connection:
        return self._connection

    @property
    def closed(self) -> bool:
        return self._closed or self._connection.closed

    @property
    def description(self) -> tuple[Column, ...] | None:
        """The columns of the last statement; None if it only changed something."""
        return self._description

    @property
    def rowcount(self) -> int:
        """The rows changed, or those of a query once a fetch has met their end; otherwise -1."""
        return self._rowcount

    @property
    def rownumber(self) -> int | None:
        """How many rows have been fetched; None without a query, or once a stream has them."""
        return self._rownumber

    @property
    def statement_id(self) -> str | None:
        """Of the last `execute`, as in QUERY_HISTORY."""
        return None if self._result is None else self._result.statement_id

    @property
    def profile(self) -> dict[str, Any] | None:
        """The work of the last `execute` so far, as `drumlin.Result.profile`."""
        with _translating():
            return None if self._result is None else self._result.profile

    def execute(self, operation: str, parameters: _Parameters | None = None) -> Cursor:
        """Runs one statement, and drops the rows that are left of the last."""
        session = self._start(operation)
        with _translating():
            result = self._result = session.sql(operation, parameters)
        if not result.is_status:
            self._description = tuple(map(_describe, result.columns))
            self._rownumber = 0
        elif result.rows_changed is not None:
            self._rowcount = result.rows_changed
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[_Parameters]) -> Cursor:
        """Runs an INSERT, UPDATE, DELETE or MERGE for every set of parameters, or for none."""
        session = self._start(operation)
        with _translating():
            self._rowcount = session.execute_many(operation, seq_of_parameters)
        return self

    def fetchone(self) -> _Row | None:
        result = self._query()
        # Entering _translating would take longer than fetching the row.
        try:
            row = result.fetchone()
        except drumlin.Error as error:
            raise _translate(error) from error.__cause__
        self._count(row is not None, ended=row is None)
        return row

    def fetchmany(self, size: int | None = None) -> list[_Row]:
        """The next `size` rows, by default `arraysize`. Fewer come only at the end."""
        size = self.arraysize if size is None else size
        with _translating():
            rows = self._query().fetchmany(size)
        self._count(len(rows), ended=len(rows) < size)
        return rows

    def fetchall(self) -> list[_Row]:
        with _translating():
            rows = self._query().fetchall()
        self._count(len(rows), ended=True)
        return rows

    def fetch_arrow_table(self) -> pa.Table:
        """The rows that are left, as a pyarrow table."""
        with _translating():
            table = self._query().to_arrow()
        self._count(len(table), ended=True)
        return table

    def fetch_polars(self) -> pl.DataFrame:
        """The rows that are left, as a Polars frame."""
        with _translating():
            frame = self._query().to_polars()
        self._count(len(frame), ended=True)
        return frame

    def fetch_df(self) -> pd.DataFrame:
        """The rows that are left, as a pandas frame."""
        with _translating():
            frame = self._query().to_pandas()
        self._count(len(frame), ended=True)
        return frame

    def fetch_record_batch(self) -> pa.RecordBatchReader:
        """A reader of the rows that are left, good until the cursor's next statement."""
        import pyarrow as pa

        result = self._query()

        def batches() -> Iterator[pa.RecordBatch]:
            with _translating():
                for batch in result.batches():
                    self._count(len(batch), ended=False)
                    yield batch
            self._count(0, ended=True)

        return pa.RecordBatchReader.from_batches(result.schema, batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        with _translating():
            capsule = self._query().__arrow_c_stream__(requested_schema)
        self._rownumber = None
        return capsule

    def setinputsizes(self, sizes: Sequence[object]) -> None:
        """Does nothing: each parameter has the type of its value."""
        self._require_open()

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing: values are always fetched whole."""
        self._require_open()

    def close(self) -> None:
        """Frees what the last query holds. A second call does nothing."""
        self._closed = True
        self._drop_result()

    def __iter__(self) -> Cursor:
        return self

    def __next__(self) -> _Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def __enter__(self) -> Cursor:
        self._require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> drumlin.Connection:
        session = self._connection.session
        if self._closed:
            raise InterfaceError("the cursor is closed")
        return session

    def _drop_result(self) -> None:
        result, self._result = self._result, None
        if result is not None:
            result.close()

    def _forget(self) -> None:
        self._drop_result()
        self._description = None
        self._rowcount = -1
        self._rownumber = None

    def _start(self, operation: str) -> drumlin.Connection:
        session = self._require_open()
        self._forget()
        self._connection._begin_for(operation)
        return session

    def _query(self) -> drumlin.Result:
        self._require_open()
        if self._result is None or self._description is None:
            raise ProgrammingError("there are no rows to fetch: the cursor has not run a query")
        return self._result

    def _count(self, fetched: int, *, ended: bool) -> None:
        if self._rownumber is not None:
            self._rownumber += fetched
            if ended:
                self._rowcount = self._rownumber
