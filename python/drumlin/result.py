"""The rows that a statement or a scan gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from drumlin import _frames
from drumlin._arguments import count
from drumlin._handle import Tabular, to_profile
from drumlin._wording import counted
from drumlin.errors import UsageError

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from drumlin._native import Result as NativeResult

Row = tuple[Any, ...]


class Result(Tabular):
    """Rows that are computed as they are read, and are read once.

    Every way of reading goes on from where the last one stopped. A result stays readable after its
    connection has closed.
    """

    _native: NativeResult

    def __init__(self, native: NativeResult) -> None:
        self._native = native

    @property
    def statement_id(self) -> str:
        """Its id in the query history."""
        return self._native.statement_id()

    @property
    def is_status(self) -> bool:
        """Whether the one row only reports what the statement did, as for CREATE TABLE."""
        return self._native.is_status()

    @property
    def rows_changed(self) -> int | None:
        """Inserted, updated and deleted together. None unless the statement changes rows."""
        return self._native.rows_changed()

    @property
    def profile(self) -> dict[str, Any]:
        """The work so far, which is all of it once the last row has been read."""
        return to_profile(self._native.profile())

    def fetchone(self) -> Row | None:
        """The next row, or None at the end."""
        return self._native.fetch_one()

    def fetchmany(self, size: int = 1) -> list[Row]:
        """The next `size` rows, or fewer at the end."""
        return self._native.fetch(count(size, "size"))

    def fetchall(self) -> list[Row]:
        return self._native.fetch(None)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._native.fetch_one, None)

    def __next__(self) -> Row:
        return next(iter(self))

    def to_arrow(self) -> pyarrow.Table:
        pyarrow = _frames.require("pyarrow", "to_arrow()")
        return pyarrow.RecordBatchReader.from_stream(self._read_all()).read_all()

    def to_polars(self) -> polars.DataFrame:
        library = _frames.require("polars", "to_polars()")
        names = [column.name for column in self.columns]
        for name in names:
            if names.count(name) > 1:
                raise UsageError(f'Polars cannot hold two columns named "{name}"; rename one by AS')
        frame: polars.DataFrame = library.DataFrame(self._read_all())
        return frame

    def to_pandas(self, *, arrow_dtypes: bool = False) -> pandas.DataFrame:
        """A DataFrame with every value exact. With `arrow_dtypes`, each dtype is an ArrowDtype."""
        _frames.require("pandas", "to_pandas()")
        return _frames.to_pandas(self.to_arrow(), arrow_dtypes)

    def to_reader(self) -> pyarrow.RecordBatchReader:
        """A reader that needs no GIL. An error in mid-stream comes as one of pyarrow's."""
        return _frames.require("pyarrow", "to_reader()").RecordBatchReader.from_stream(self)

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        """The rows a batch at a time, in bounded memory."""
        pyarrow = _frames.require("pyarrow", "batches()")
        while batch := self._next_batch():
            yield pyarrow.RecordBatchReader.from_stream(batch).read_next_batch()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows in their own types: the protocol leaves any cast to the consumer."""
        return self._native.stream()

    def cancel(self) -> None:
        """Makes reading it raise CancelledError, on whichever thread that is."""
        self._native.cancel()

    def _read_all(self) -> _frames.Exported:
        return _frames.Exported(self._native.read_all())

    def _next_batch(self) -> _frames.Exported | None:
        capsule = self._native.read_batch()
        return None if capsule is None else _frames.Exported(capsule)

    def __repr__(self) -> str:
        if self.closed:
            return "<drumlin.Result, closed>"
        changed = self.rows_changed
        return self._describe("" if changed is None else f" rows_changed={changed}")

    def _repr_html_(self) -> str | None:
        from drumlin import _preview

        if self.closed:
            return None
        rows = self._native.peek(_preview.ROWS + 1)
        has_more = len(rows) > _preview.ROWS
        caption = f"First {_preview.ROWS} rows" if has_more else counted(len(rows), "row")
        return _preview.table(self.columns, rows[: _preview.ROWS], caption)
