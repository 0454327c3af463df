"""A cursor of PEP 249. It and its connection have one thread at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import drumlin
from drumlin._parameters import Parameters
from drumlin.dbapi.errors import InterfaceError, ProgrammingError, translate, translating
from drumlin.dbapi.types import Column, describe
from drumlin.result import Row

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    from drumlin.dbapi.connection import Connection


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
        with translating():
            return None if self._result is None else self._result.profile

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        """Runs one statement, and drops the rows that are left of the last."""
        session = self._start(operation)
        with translating():
            result = self._result = session.sql(operation, parameters)
        if not result.is_status:
            self._description = tuple(map(describe, result.columns))
            self._rownumber = 0
        elif result.rows_changed is not None:
            self._rowcount = result.rows_changed
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Cursor:
        """Runs an INSERT, UPDATE, DELETE or MERGE for every set of parameters, or for none."""
        session = self._start(operation)
        with translating():
            self._rowcount = session.execute_many(operation, seq_of_parameters)
        return self

    def fetchone(self) -> Row | None:
        result = self._query()
        # Entering translating would take longer than fetching the row.
        try:
            row = result.fetchone()
        except drumlin.Error as error:
            raise translate(error) from error.__cause__
        self._count(row is not None, ended=row is None)
        return row

    def fetchmany(self, size: int | None = None) -> list[Row]:
        """The next `size` rows, by default `arraysize`. Fewer come only at the end."""
        size = self.arraysize if size is None else size
        with translating():
            rows = self._query().fetchmany(size)
        self._count(len(rows), ended=len(rows) < size)
        return rows

    def fetchall(self) -> list[Row]:
        with translating():
            rows = self._query().fetchall()
        self._count(len(rows), ended=True)
        return rows

    def fetch_arrow_table(self) -> pa.Table:
        """The rows that are left, as a pyarrow table."""
        with translating():
            table = self._query().to_arrow()
        self._count(len(table), ended=True)
        return table

    def fetch_polars(self) -> pl.DataFrame:
        """The rows that are left, as a Polars frame."""
        with translating():
            frame = self._query().to_polars()
        self._count(len(frame), ended=True)
        return frame

    def fetch_df(self) -> pd.DataFrame:
        """The rows that are left, as a pandas frame."""
        with translating():
            frame = self._query().to_pandas()
        self._count(len(frame), ended=True)
        return frame

    def fetch_record_batch(self) -> pa.RecordBatchReader:
        """A reader of the rows that are left, good until the cursor's next statement."""
        import pyarrow as pa

        result = self._query()

        def batches() -> Iterator[pa.RecordBatch]:
            with translating():
                for batch in result.batches():
                    self._count(len(batch), ended=False)
                    yield batch
            self._count(0, ended=True)

        return pa.RecordBatchReader.from_batches(result.schema, batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        with translating():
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

    def __next__(self) -> Row:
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
