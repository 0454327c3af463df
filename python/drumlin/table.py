"""A pinned version of a table, and scans of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from drumlin._arguments import count, optional_count, texts
from drumlin._handle import Progress, ProgressCallback, Tabular, check_callback, to_profile
from drumlin._parameters import Parameters, bind
from drumlin._wording import counted
from drumlin.result import Result

if TYPE_CHECKING:
    import duckdb
    import pandas
    import polars
    import pyarrow

    from drumlin._native import Scan as NativeScan
    from drumlin._native import Table as NativeTable


class _Rereadable(Tabular):
    """Rows that can be read any number of times."""

    def _read(self) -> Result:
        raise NotImplementedError

    def to_arrow(self) -> pyarrow.Table:
        return self._read().to_arrow()

    def to_polars(self) -> polars.DataFrame:
        return self._read().to_polars()

    def to_pandas(self, *, arrow_dtypes: bool = False) -> pandas.DataFrame:
        return self._read().to_pandas(arrow_dtypes=arrow_dtypes)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._read().__arrow_c_stream__(requested_schema)


class Scan(_Rereadable):
    """A filter that has been bound and pruned by. Nothing is read until one of its results is."""

    _native: NativeScan

    def __init__(self, native: NativeScan) -> None:
        self._native = native

    @property
    def plan(self) -> dict[str, Any]:
        """What it will read, from statistics alone."""
        return self._native.plan()

    @property
    def splits(self) -> int:
        """How many there are. They share no row, and are in the table's order."""
        return self._native.splits()

    @property
    def merge_functions(self) -> list[str]:
        """For each aggregate, the one that merges the splits' results: "SUM" for a COUNT."""
        return self._native.merge_functions()

    @property
    def profile(self) -> dict[str, Any]:
        """The work so far of all its results."""
        return to_profile(self._native.profile())

    def read(self) -> Result:
        """All rows in the table's order, or the merged aggregates, on the database's threads."""
        return Result(self._native.read(None))

    def read_split(self, split: int) -> Result:
        """One split, whose work is done by the thread that reads the result."""
        return Result(self._native.read(count(split, "split")))

    def cancel(self) -> None:
        """From now on, reading any of its results raises CancelledError."""
        self._native.cancel()

    def _read(self) -> Result:
        return self.read()

    def __repr__(self) -> str:
        if self.closed:
            return "<drumlin.Scan, closed>"
        plan = self.plan
        partitions = f"{plan['partitions_scanned']}/{plan['partitions_total']}"
        return self._describe(f" {plan['table']!r} partitions={partitions} splits={self.splits}")


class Table(_Rereadable):
    """One version of a table, in which later changes do not show, not even DROP TABLE.

    Its files are kept until it, its scans and their results are closed or collected.
    """

    _native: NativeTable

    def __init__(self, native: NativeTable) -> None:
        self._native = native
        self._last_scan: Scan | None = None

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def version(self) -> int:
        return self._native.version()

    @property
    def rows(self) -> int:
        return self._native.rows()

    @property
    def partitions(self) -> int:
        return self._native.partitions()

    @property
    def stored_bytes(self) -> int:
        return self._native.stored_bytes()

    @property
    def last_profile(self) -> dict[str, Any] | None:
        """Of the latest scan by a host or of the whole table. None before the first."""
        self._native.rows()  # Raises if it is closed.
        scan = self._last_scan
        return None if scan is None else scan.profile

    def scan(
        self,
        columns: str | Iterable[str] | None = None,
        filter: str | None = None,
        parameters: Parameters | None = None,
        group_by: str | Iterable[str] = (),
        aggregates: str | Iterable[str] = (),
        limit: int | None = None,
        splits: int | None = None,
        *,
        on_progress: ProgressCallback | None = None,
    ) -> Scan:
        """Binds a scan, and prunes by its filter.

        `columns` are plain names. `filter`, `group_by` and `aggregates` are SQL, and `parameters`
        fill the filter's placeholders. `splits` is the most splits to make.
        """
        check_callback(on_progress)
        native = self._native.scan(
            columns=None if columns is None else texts(columns, "columns"),
            filter="" if filter is None else filter,
            parameters=bind(parameters),
            group_by=texts(group_by, "group_by"),
            aggregates=texts(aggregates, "aggregates"),
            limit=optional_count(limit, "limit"),
            splits=optional_count(splits, "splits", least=1) or 0,
            on_progress=None if on_progress is None else lambda *at: on_progress(Progress(*at)),
        )
        return Scan(native)

    def to_duckdb(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
        """A relation of that connection, whose columns and filters are pushed down."""
        from drumlin.hosts import duckdb_source

        return duckdb_source.relation(self, connection)

    def lazy(self) -> polars.LazyFrame:
        """A Polars LazyFrame, whose columns and filters are pushed down."""
        from drumlin.hosts import polars_source

        return polars_source.lazy_frame(self)

    def close(self) -> None:
        """Unpins it. Scans and results that were made from it stay valid."""
        super().close()
        self._last_scan = None

    def _note_scan(self, scan: Scan) -> None:
        self._last_scan = scan

    def _read(self) -> Result:
        scan = self.scan()
        self._note_scan(scan)
        return scan.read()

    def __repr__(self) -> str:
        if self.closed:
            return "<drumlin.Table, closed>"
        return self._describe(
            f" {self.name!r} version={self.version} rows={self.rows} partitions={self.partitions}"
        )

    def _repr_html_(self) -> str | None:
        from drumlin import _preview

        if self.closed:
            return None
        rows = self.scan(limit=_preview.ROWS).read()._native.peek(_preview.ROWS)
        caption = (
            f"{self.name}, version {self.version}: {counted(self.rows, 'row')} in "
            f"{counted(self.partitions, 'partition')}"
        )
        return _preview.table(self.columns, rows, caption)
