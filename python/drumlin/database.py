"""Opening a database, and a session with it."""

from __future__ import annotations

import functools
import os
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from drumlin import _frames
from drumlin._arguments import (
    DateOrder,
    DecimalMark,
    PathLike,
    choice,
    optional_count,
    path_bytes,
    size,
    spelling,
    texts,
)
from drumlin._handle import Handle, Progress, ProgressCallback, check_callback, to_columns
from drumlin._parameters import Parameters, bind
from drumlin.analysis import AnalysisMethods
from drumlin.errors import DataError, Error, UsageError, wrong_type
from drumlin.result import Result
from drumlin.table import Table

if TYPE_CHECKING:
    from drumlin._native import Connection as NativeConnection

# The numbers of Device in drumlin/database.h.
_DEVICES = {"cpu": 0, "cuda": 1, "cuda-host": 2, "auto": 3}


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class LoadReport(NamedTuple):
    """What one load added."""

    table: str
    created: bool
    rows: int
    partitions: int
    stored_bytes: int
    files_loaded: list[str]
    files_skipped: list[str]
    statement_id: str


def connect(
    path: PathLike | None = None,
    *,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    key_file: PathLike | None = None,
    warehouse: str | None = None,
    device: Literal["cpu", "cuda", "cuda-host", "auto"] = "cpu",
    local_spill_limit: int | str | None = None,
    device_memory_limit: int | str | None = None,
    on_progress: ProgressCallback | None = None,
) -> Connection:
    """Opens the database in a folder, which the first write makes.

    Without a path, or with ":memory:", it is a temporary one, deleted when the last thing that uses
    it has closed. A limit is a number of bytes, or a text such as "4GB". `key_file` opens, or
    creates, an encrypted database.
    """
    if path == ":memory:":
        path = None
    _load_native()
    from drumlin import _native

    def limit(value: int | str | None, name: str) -> int | None:
        return None if value is None else size(value, name)

    may_spill = local_spill_limit not in (0, "0")
    native = _native.open(
        path=None if path is None else path_bytes(path),
        threads=optional_count(threads, "threads", least=1) or 0,
        memory_limit=limit(memory_limit, "memory_limit") or 0,
        key_file=b"" if key_file is None else path_bytes(key_file, "key_file"),
        warehouse="" if warehouse is None else warehouse,
        device=choice(device, "device", _DEVICES),
        local_spill_limit=limit(local_spill_limit, "local_spill_limit") if may_spill else 0,
        device_memory_limit=limit(device_memory_limit, "device_memory_limit") or 0,
    )
    return Connection(native, None if path is None else os.fsdecode(path), on_progress)


def new_key_file(path: PathLike) -> str:
    """Writes a new random key to a file that must not exist, and gives the key's fingerprint."""
    _load_native()
    from drumlin import _native

    return _native.new_key_file(path_bytes(path))


@functools.cache
def _load_native() -> None:
    try:
        import drumlin._native as native
    except ModuleNotFoundError as error:
        if error.name != "drumlin._native":
            raise
        raise ModuleNotFoundError(
            "Drumlin's compiled module has not been built for this Python. In its source folder, "
            "run `./dev build` and then `./dev run python`, or install it with `pip install .`",
            name=error.name,
        ) from None
    except ImportError:
        # A wheel finds Arrow by itself only in a pyarrow that lies beside it.
        import pyarrow.parquet  # noqa: F401

        import drumlin._native as native
    os.register_at_fork(before=native.prepare_for_fork)


class Connection(Handle, AnalysisMethods):
    """A session with a database: its settings, its transaction and its temporary tables.

    Threads that share one take turns. Closing it rolls back an open transaction.
    """

    _native: NativeConnection

    def __init__(
        self, native: NativeConnection, path: str | None, on_progress: ProgressCallback | None
    ) -> None:
        self._native = native
        self._path = path
        self.on_progress = on_progress

    @property
    def path(self) -> str | None:
        """As it was given. None for a temporary database."""
        return self._path

    @property
    def threads(self) -> int:
        return self._native.limits()[0]

    @property
    def memory_limit(self) -> int:
        """In bytes."""
        return self._native.limits()[1]

    @property
    def in_transaction(self) -> bool:
        return self._native.in_transaction()

    @property
    def on_progress(self) -> ProgressCallback | None:
        """Called with a Progress as work advances, on any thread. What it raises stops the work."""
        return self._on_progress

    @on_progress.setter
    def on_progress(self, callback: ProgressCallback | None) -> None:
        check_callback(callback)
        # The collector cannot see into the engine, so a cycle through it would never be freed.
        owner = weakref.ref(self)

        def report(rows: int, fraction: float | None) -> None:
            if (connection := owner()) and (current := connection._on_progress) is not None:
                current(Progress(rows, fraction))

        self._native.on_progress(None if callback is None else report)
        self._on_progress = callback

    def connect(self, *, on_progress: ProgressCallback | None = None) -> Connection:
        """Another session, which shares this one's threads, memory and caches."""
        return Connection(self._native.another(), self._path, on_progress)

    def cancel(self) -> None:
        """Makes the running call and the open results raise CancelledError. From any thread."""
        self._native.cancel()

    def sql(self, text: str, parameters: Parameters | None = None) -> Result:
        """Runs one statement. A sequence fills `?` or `:1`, and a mapping fills `:name`.

        Outside a transaction, a change is committed when this returns. A query advances as its
        result is read, so reading may raise too.
        """
        return Result(self._native.execute(text, bind(parameters)))

    def execute_many(self, text: str, parameter_sets: Iterable[Parameters]) -> int:
        """Runs a change once for each set, all or none, and gives the number of rows changed."""
        if not isinstance(parameter_sets, Iterable):
            raise wrong_type("parameter_sets", "iterable", parameter_sets)
        sets = []
        for number, parameters in enumerate(parameter_sets, 1):
            try:
                sets.append(bind(parameters))
            except Error as error:
                raise type(error)(f"parameter set {number}: {error}") from None
        return self._native.execute_many(text, sets)

    def plan(self, text: str, parameters: Parameters | None = None) -> dict[str, Any]:
        """What a query would read, from statistics alone. The counts are sums over "scans"."""
        columns, explained, scans = self._native.plan(text, bind(parameters))
        counts = ("partitions_total", "partitions_scanned", "rows_total", "rows_scanned")
        return {
            "columns": [column._asdict() for column in to_columns(columns)],
            **{key: sum(scan[key] for scan in scans) for key in (*counts, "bytes_scanned")},
            "scans": scans,
            "text": explained,
        }

    def table(self, name: str, at: str | None = None) -> Table:
        """Pins a table as it is now, or at a point such as "AT(OFFSET => -60)"."""
        return Table(self._native.open_table(name, "" if at is None else at))

    def load(
        self,
        table: str,
        source: PathLike | Iterable[PathLike] | ArrowStream | ArrowArray,
        *,
        replace: bool = False,
        append: bool = True,
        skip_loaded: bool = False,
        cluster_by: str | Iterable[str] | None = None,
        partition_rows: int | None = None,
        compression: str | None = None,
        folder_columns: bool = True,
        delimiter: str | None = None,
        header: bool = True,
        skip_rows: int | None = None,
        null: str | Iterable[str] = (),
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        decimal_mark: DecimalMark | None = None,
        all_text: bool = False,
        keep_empty_rows: bool = False,
    ) -> LoadReport:
        """Loads files or Arrow data in one commit. Creates the table, or appends by column name.

        A path names a Parquet, CSV or Arrow IPC file, a folder, a glob or an s3:// URL. Under
        `folder_columns`, a folder such as year=2026 gives its files a column. The keywords from
        `delimiter` on are for CSV, where what is left open is detected.
        """
        key = None if cluster_by is None else ", ".join(texts(cluster_by, "cluster_by"))
        settings = {
            "replace": bool(replace),
            "append": bool(append),
            "skip_loaded": bool(skip_loaded),
            "cluster_by": key,
            "partition_rows": optional_count(partition_rows, "partition_rows", least=1),
            "compression": compression,
            "delimiter": _delimiter(delimiter),
            "header": _header(header),
            "skip_rows": optional_count(skip_rows, "skip_rows"),
            "null": texts(null, "null"),
            **spelling(encoding, date_order, decimal_mark),
            "all_text": bool(all_text),
            "keep_empty_rows": bool(keep_empty_rows),
            "folder_columns": bool(folder_columns),
        }
        if (paths := _paths(source)) is not None:
            return LoadReport(**self._native.load(table, paths, **settings))
        if skip_loaded:
            raise UsageError("skip_loaded passes over files, and the source is Arrow data")
        arrow = _frames.Source(source)
        try:
            return LoadReport(**self._native.load(table, arrow.capsules, **settings))
        except Error:
            if not arrow.raised:
                raise
        cause = arrow.raised.pop()
        if isinstance(cause, Error) or not isinstance(cause, Exception):
            raise cause
        raise DataError(f"the source raised {type(cause).__name__}: {cause}") from cause

    def __repr__(self) -> str:
        place = "(temporary)" if self._path is None else repr(self._path)
        return f"<drumlin.Connection {place}{', closed' if self.closed else ''}>"


def _paths(source: Any) -> list[bytes] | None:
    """None if the source is not one of files."""
    if isinstance(source, str | bytes | os.PathLike):
        return [path_bytes(source)]
    is_arrow = hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")
    if is_arrow or isinstance(source, dict) or not isinstance(source, Iterable):
        return None
    return [path_bytes(path, "each item of a list of files") for path in source]


def _delimiter(value: str | None) -> str | None:
    if value is None or (
        isinstance(value, str) and len(value) == 1 and value.isascii() and value not in '"\r\n\0'
    ):
        return value
    raise UsageError(f"delimiter must be one ASCII character, and no quote, but is {value!r}")


def _header(value: bool) -> bool:
    # In pandas, header=0 means the opposite of False.
    if not isinstance(value, bool):
        raise wrong_type("header", "True or False", value)
    return value
