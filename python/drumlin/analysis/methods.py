"""The methods of a connection that analyse, compare and look after tables.

Each imports its result's class when it is called, as making them all would slow `import drumlin`.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from drumlin._arguments import (
    DateOrder,
    DecimalMark,
    PathLike,
    choice,
    count,
    optional_count,
    path_bytes,
    size,
    spelling,
    texts,
)
from drumlin.analysis import inputs
from drumlin.errors import UsageError, wrong_type

if TYPE_CHECKING:
    import datetime

    from drumlin import _native
    from drumlin.analysis import advice, depth, forecasts, measurement, replication, upkeep

# The numbers of ParquetUnit in drumlin/clustering.h.
_UNITS = {"row-group": 0, "file": 1}
# How many keys `verify=True` builds.
_VERIFIED_KEYS = 3


class AnalysisMethods:
    """A base of drumlin.Connection. docs/reference/notebooks.md describes the results."""

    _native: _native.Connection

    def clustering(
        self,
        table: str,
        key: str | Iterable[str] | None = None,
        *,
        filter: str | None = None,
        exact: bool = False,
        max_drawn_ranges: int = 200,
        files: PathLike | None = None,
        by: Literal["row-group", "file"] = "row-group",
        folder_columns: bool = True,
    ) -> depth.ClusteringReport:
        """Measures how partitions overlap under a key, by default the table's own.

        Only the partitions that `filter` does not rule out are counted. `exact` reads the key's
        columns where statistics are loose. With `files`, Parquet is read in place, `by` says what
        a partition is, and `table` is only a name to show.
        """
        from drumlin.analysis import depth, record

        unit = choice(by, "by", _UNITS)
        if unit and files is None:
            raise UsageError('by="file" is for Parquet; each of a table\'s partitions is one file')
        fields = self._native.clustering(
            table,
            files=None if files is None else path_bytes(files, "files"),
            key=None if key is None else ", ".join(texts(key, "key")),
            filter=filter,
            exact=bool(exact),
            by=unit,
            max_drawn_ranges=count(max_drawn_ranges, "max_drawn_ranges"),
            folder_columns=bool(folder_columns),
        )
        return record.build(depth.ClusteringReport, fields)

    def advise(
        self,
        table: str,
        workload: inputs.Workload | None = None,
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
        files: PathLike | None = None,
        folder_columns: bool = True,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        decimal_mark: DecimalMark | None = None,
    ) -> advice.Advice:
        """Ranks clustering keys for a workload, with their costs, and changes no table.

        The workload is a path, SQL text or a list of statements, and by default the table's query
        history. `verify` builds that many of the best keys on temporary copies, or 3 for True.
        With `files`, Parquet is read in place, and `table` is the workload's name for it. The
        last four keywords are as in `load`.
        """
        from drumlin.analysis import advice, record

        text = None if workload is None else inputs.workload_text(workload)
        fields = self._native.advise(
            table,
            files=None if files is None else path_bytes(files, "files"),
            workload=text,
            try_keys=texts(try_keys, "try_keys"),
            max_candidates=count(max_candidates, "max_candidates"),
            verify=verify * _VERIFIED_KEYS if isinstance(verify, bool) else count(verify, "verify"),
            partition_rows=optional_count(partition_rows, "partition_rows", least=1),
            full_rows=optional_count(full_rows, "full_rows", least=1),
            sample_rows=optional_count(sample_rows, "sample_rows", least=1),
            rows_per_day=inputs.optional_rate(rows_per_day, "rows_per_day"),
            loads_per_day=inputs.optional_rate(loads_per_day, "loads_per_day"),
            queries_per_day=inputs.optional_rate(queries_per_day, "queries_per_day"),
            folder_columns=bool(folder_columns),
            **spelling(encoding, date_order, decimal_mark, text),
        )
        return record.build(advice.Advice, fields)

    def measure(
        self,
        workload: inputs.Workload,
        tables: str | Iterable[str],
        *,
        try_keys: str | Iterable[str] = (),
        try_partition_rows: int | Iterable[int] = (),
        try_compressions: str | Iterable[str] = (),
        runs: int = 10,
        cold: bool = True,
        seed: int | None = None,
        command: str | None = None,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        decimal_mark: DecimalMark | None = None,
    ) -> measurement.Measurement:
        """Times a workload on each of `tables`, cold and warm, and changes no table.

        One temporary copy of the first table is timed too for each combination of what is to be
        tried. It drops this database's caches. `command` is only recorded: by default, this call.
        """
        from drumlin.analysis import measurement, record

        text = inputs.workload_text(workload)
        settings = {
            "tables": texts(tables, "tables"),
            "try_keys": texts(try_keys, "try_keys"),
            "try_partition_rows": inputs.counts(try_partition_rows, "try_partition_rows", least=1),
            "try_compressions": texts(try_compressions, "try_compressions"),
            "runs": count(runs, "runs", least=1),
            "cold": bool(cold),
            "seed": inputs.optional_seed(seed),
        }
        if command is None:
            given = (f"{name}={value!r}" for name, value in settings.items() if value != [])
            command = f"db.measure({inputs.workload_name(workload)}, {', '.join(given)})"
        written = spelling(encoding, date_order, decimal_mark, text)
        fields = self._native.measure(workload=text, command=command, **settings, **written)
        return record.build(measurement.Measurement, fields)

    def forecast_retention(
        self, table: str, days: int | Iterable[int] = (1, 7, 30, 90)
    ) -> forecasts.RetentionForecast:
        """What Time Travel and fail-safe would hold, if the table went on changing as it has."""
        from drumlin.analysis import forecasts, record

        fields = self._native.forecast_retention(table, days=inputs.counts(days, "days"))
        return record.build(forecasts.RetentionForecast, fields)

    def forecast_suspend(
        self,
        arrivals: inputs.Arrivals | None = None,
        *,
        auto_suspend_seconds: int | Iterable[int] = (60, 300, 600, 1800, 3600),
        credits_per_hour: float = 1,
        cold_seconds: float | None = None,
        warm_seconds: float | None = None,
        measurement: measurement.Measurement | PathLike | None = None,
        measured_table: str | None = None,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        decimal_mark: DecimalMark | None = None,
    ) -> forecasts.SuspendForecast:
        """Replays the arrival times of queries under each AUTO_SUSPEND, and runs none of them.

        The arrivals are a path, or a list of seconds or datetimes, and by default the query
        history. A query's times come from the arguments, a measurement, or else that history.
        """
        from drumlin.analysis import forecasts, record

        text = None if arrivals is None else inputs.arrivals_text(arrivals)
        fields = self._native.forecast_suspend(
            arrivals=text,
            auto_suspend_seconds=inputs.counts(auto_suspend_seconds, "auto_suspend_seconds", 1),
            credits_per_hour=inputs.rate(credits_per_hour, "credits_per_hour"),
            cold_seconds=inputs.optional_rate(cold_seconds, "cold_seconds"),
            warm_seconds=inputs.optional_rate(warm_seconds, "warm_seconds"),
            measurement=None if measurement is None else inputs.measurement_json(measurement),
            measured_table=measured_table,
            **spelling(encoding, date_order, decimal_mark, text),
        )
        return record.build(forecasts.SuspendForecast, fields)

    def export(
        self, table: str, path: PathLike, *, spreadsheet_safe: bool = False
    ) -> upkeep.ExportReport:
        """Writes a table in the format that the extension names. The file appears when whole.

        Values are exact, but `spreadsheet_safe` puts an apostrophe before each text and name in a
        CSV or TSV file that a spreadsheet would take for a formula.
        """
        from drumlin.analysis import upkeep

        file = path_bytes(path)
        start = time.perf_counter()
        rows, file_bytes = self._native.export(table, file, bool(spreadsheet_safe))
        return upkeep.ExportReport(table, os.fsdecode(file), rows, file_bytes, _ms_since(start))

    def check(self) -> upkeep.CheckReport:
        """Verifies the catalog, and every byte and statistic. Damage is reported, not raised."""
        from drumlin.analysis import record, upkeep

        return record.build(upkeep.CheckReport, self._native.check())

    def recluster(self, table: str, *, budget: int | str | None = None) -> upkeep.ReclusterReport:
        """Sorts the table by its key now. `budget` is the most bytes to rewrite, such as "2GB"."""
        from drumlin.analysis import upkeep

        limit = None if budget is None else size(budget, "budget")
        start = time.perf_counter()
        fields = self._native.recluster(table, budget=limit)
        return upkeep.ReclusterReport(**fields, elapsed_ms=_ms_since(start))

    def maintain(self) -> upkeep.MaintenanceReport:
        """Reclusters tables, merges small partitions, frees files, and runs due refreshes."""
        from drumlin.analysis import record, upkeep

        start = time.perf_counter()
        fields = self._native.maintain()
        for total in ("rows_rewritten", "bytes_rewritten"):
            fields[total] = sum(rewrite[total] for rewrite in fields["rewrites"])
        return record.build(upkeep.MaintenanceReport, fields | {"elapsed_ms": _ms_since(start)})

    def replicate(
        self, target: PathLike, *, discard_diverged: bool = False, dry_run: bool = False
    ) -> replication.RefreshReport:
        """Makes the database at `target` a read-only copy of this one as it is now.

        It raises ConflictError where the target has been promoted, or has commits that this one
        lacks. `dry_run` lists those, and `discard_diverged` undoes them for good.
        """
        from drumlin.analysis import record, replication

        for name, flag in (("discard_diverged", discard_diverged), ("dry_run", dry_run)):
            if not isinstance(flag, bool):
                raise wrong_type(name, "True or False", flag)
        start = time.perf_counter()
        fields = self._native.replicate(
            path_bytes(target, "target"), discard_diverged=discard_diverged, dry_run=dry_run
        )
        fields |= {"dry_run": dry_run, "elapsed_ms": _ms_since(start)}
        return record.build(replication.RefreshReport, fields)

    def promote(self) -> replication.PromotionReport:
        """Makes this secondary writable, and closes it to refreshes from its former primary."""
        from drumlin.analysis import replication

        return replication.PromotionReport(**self._native.promote())

    def rotate_key(self, new_key_file: PathLike) -> upkeep.KeyRotationReport:
        """Makes the key in that file the root key of an encrypted database. It rewrites no data."""
        from drumlin.analysis import upkeep

        path = path_bytes(new_key_file, "new_key_file")
        return upkeep.KeyRotationReport(**self._native.rotate_key(path))

    def rekey(self) -> upkeep.RekeyReport:
        """Rewrites every file of an encrypted database under new keys, and makes no version."""
        from drumlin.analysis import upkeep

        start = time.perf_counter()
        fields = self._native.rekey()
        return upkeep.RekeyReport(**fields, elapsed_ms=_ms_since(start))

    def recover(self, table: str, at: str | datetime.date, new_table: str) -> upkeep.RecoveryReport:
        """Makes a table from the rows that another had at a time, even from fail-safe.

        A time without an offset is in UTC. `table` may have been dropped since.
        """
        from drumlin.analysis import upkeep

        when = inputs.time_text(at, "at")
        return upkeep.RecoveryReport(**self._native.recover(table, when, new_table))

    def repair(
        self, table: str, statement_id: str, *, apply: bool = False, max_listed_rows: int = 100
    ) -> upkeep.RepairReport:
        """Previews the undoing of one statement that keeps all later work. `apply` commits it."""
        from drumlin.analysis import upkeep

        # A truthy value such as "no" must not commit.
        if not isinstance(apply, bool):
            raise wrong_type("apply", "True or False", apply)
        listed = count(max_listed_rows, "max_listed_rows")
        fields = self._native.repair(table, statement_id, apply=apply, max_listed_rows=listed)
        return upkeep.repair_report(fields)


def _ms_since(start: float) -> float:
    return round((time.perf_counter() - start) * 1000, 3)
