"""The analyses that need no database. Each works in a temporary one."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import drumlin
from drumlin._arguments import (
    DateOrder,
    DecimalMark,
    PathLike,
    choice,
    count,
    optional_count,
    path_bytes,
    size,
)
from drumlin.analysis import inputs

if TYPE_CHECKING:
    from drumlin.analysis import advice, depth, forecasts

# The numbers of ChangePattern in drumlin/forecast.h.
_PATTERNS = {"scattered": 0, "clustered": 1}


def clustering(
    path: PathLike,
    key: str | Iterable[str] | None = None,
    *,
    filter: str | None = None,
    exact: bool = False,
    by: Literal["row-group", "file"] = "row-group",
    max_drawn_ranges: int = 200,
    folder_columns: bool = True,
    threads: int | None = None,
    memory_limit: int | str | None = None,
) -> depth.ClusteringReport:
    """As Connection.clustering, for a Parquet file, folder or glob, which is read in place."""
    name = path_bytes(path).decode(errors="replace")
    with drumlin.connect(threads=threads, memory_limit=memory_limit) as db:
        return db.clustering(
            name,
            key,
            filter=filter,
            exact=exact,
            max_drawn_ranges=max_drawn_ranges,
            files=_parquet(path, "clustering"),
            by=by,
            folder_columns=folder_columns,
        )


def advise(
    path: PathLike,
    table: str,
    workload: inputs.Workload,
    *,
    try_keys: str | Iterable[str] = (),
    max_candidates: int = 50,
    verify: bool | int = False,
    partition_rows: int | None = None,
    full_rows: int | None = None,
    sample_rows: int | None = None,
    rows_per_day: float | None = None,
    loads_per_day: float | None = None,
    queries_per_day: float | None = None,
    folder_columns: bool = True,
    encoding: str | None = None,
    date_order: DateOrder | None = None,
    decimal_mark: DecimalMark | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
) -> advice.Advice:
    """As Connection.advise, for Parquet in place. `table` is the workload's name for the files."""
    with drumlin.connect(threads=threads, memory_limit=memory_limit) as db:
        return db.advise(
            table,
            workload,
            try_keys=try_keys,
            max_candidates=max_candidates,
            verify=verify,
            partition_rows=partition_rows,
            full_rows=full_rows,
            sample_rows=sample_rows,
            rows_per_day=rows_per_day,
            loads_per_day=loads_per_day,
            queries_per_day=queries_per_day,
            files=_parquet(path, "advise"),
            folder_columns=folder_columns,
            encoding=encoding,
            date_order=date_order,
            decimal_mark=decimal_mark,
        )


def _parquet(path: PathLike, method: str) -> PathLike:
    from drumlin import _native

    if _native.is_database(path_bytes(path)):
        name = repr(os.fsdecode(path))
        raise drumlin.UsageError(
            f"{name} is a database, not Parquet; use drumlin.connect({name}).{method}(table, ...)"
        )
    return path


def forecast_retention(
    *,
    partitions: int,
    changed_rows: int,
    pattern: Literal["scattered", "clustered"],
    partition_rows: int | None = None,
    table_bytes: int | str | None = None,
    transient: bool = False,
    days: int | Iterable[int] = (1, 7, 30, 90),
) -> forecasts.RetentionForecast:
    """As Connection.forecast_retention, for a table that has one batch of changes each day."""
    from drumlin import _native
    from drumlin.analysis import forecasts, record

    fields = _native.forecast_retention(
        partitions=count(partitions, "partitions", least=1),
        changed_rows=count(changed_rows, "changed_rows"),
        pattern=choice(pattern, "pattern", _PATTERNS),
        partition_rows=optional_count(partition_rows, "partition_rows", least=1),
        table_bytes=None if table_bytes is None else size(table_bytes, "table_bytes"),
        transient=bool(transient),
        days=inputs.counts(days, "days"),
    )
    return record.build(forecasts.RetentionForecast, fields)
