"""The outcomes of exporting, checking, reclustering, maintaining, recovering and repairing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from drumlin._handle import to_columns
from drumlin._wording import counted
from drumlin.analysis.record import Record, build
from drumlin.analysis.replication import ScheduledRefresh
from drumlin.analysis.views import summary


@dataclass(frozen=True)
class ExportReport(Record):
    table: str
    file: str
    rows: int
    bytes: int
    elapsed_ms: float


@dataclass(frozen=True)
class CheckFinding(Record):
    table: str | None
    file: str
    message: str


@dataclass(frozen=True)
class DamagedTable(Record):
    """A table with a damaged partition, now or in its history, and its last version without one.

    `Connection.recover` makes a new table of that version from `recover_table` and `recover_at`.
    """

    table: str
    dropped: bool
    version: int
    last_whole_version: int | None
    committed_on: str | None
    rows: int | None
    later_changes: int | None
    recover_table: str | None
    recover_at: str | None
    recover_command: str | None


@dataclass(frozen=True)
class CheckReport(Record):
    """It is true if the database is sound. `notes` tell of what does no harm."""

    ok: bool
    tables: int
    partitions: int
    rows: int
    bytes: int
    problems: tuple[CheckFinding, ...]
    notes: tuple[CheckFinding, ...]
    damaged_tables: tuple[DamagedTable, ...]

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return summary(
            self,
            None,
            "OK" if self.ok else counted(len(self.problems), "problem"),
            f"{counted(self.tables, 'table')}, {counted(self.partitions, 'partition')}",
            counted(len(self.notes), "note") if self.notes else "",
        )


@dataclass(frozen=True)
class Rewrite(Record):
    """The rewriting of one table's partitions. Without a key, small ones were merged."""

    table: str
    key: str | None
    rows_rewritten: int
    bytes_rewritten: int
    partitions_removed: int
    partitions_added: int
    depth_before: float | None
    depth_after: float | None
    cpu_seconds: float
    credits_used: float
    stopped_by_budget: bool
    stopped_by_writer: bool

    def __repr__(self) -> str:
        return summary(
            self,
            self.table,
            f"rewrote {counted(self.rows_rewritten, 'row')}",
            f"depth {self.depth_before:,.2f} to {self.depth_after:,.2f}" if self.key else "",
            "stopped by the budget" if self.stopped_by_budget else "",
            "stopped by a writer" if self.stopped_by_writer else "",
        )


@dataclass(frozen=True, repr=False)
class ReclusterReport(Rewrite):
    elapsed_ms: float


@dataclass(frozen=True)
class MaintenanceReport(Record):
    files_deleted: int
    bytes_deleted: int
    orphans_deleted: int
    files_in_use: int
    bytes_in_use: int
    tables_purged: int
    cached_results_deleted: int
    foreign_files: tuple[str, ...]
    rows_rewritten: int
    bytes_rewritten: int
    rewrites: tuple[Rewrite, ...]
    refreshes: tuple[ScheduledRefresh, ...]
    snapshot_version: int | None
    elapsed_ms: float

    def __repr__(self) -> str:
        return summary(
            self,
            None,
            f"rewrote {counted(self.rows_rewritten, 'row')}",
            f"deleted {counted(self.files_deleted, 'file')}",
            *(f"failed to refresh {each.group}" for each in self.refreshes if each.error),
        )


@dataclass(frozen=True)
class KeyRotationReport(Record):
    """The fingerprints are equal if the database had the new key already."""

    old_fingerprint: str
    fingerprint: str
    snapshots_deleted: int


@dataclass(frozen=True)
class RekeyReport(Record):
    """Files in use are old ones that readers still hold. Maintenance deletes them later."""

    files_rewritten: int
    bytes_rewritten: int
    files_in_use: int
    bytes_in_use: int
    resumed: bool
    elapsed_ms: float


@dataclass(frozen=True)
class RecoveryReport(Record):
    """`table` is the new one. `version` and `committed_on` are its source's."""

    statement_id: str
    table: str
    version: int
    committed_on: str
    rows: int
    partitions: int
    bytes: int


@dataclass(frozen=True)
class RepairRow(Record):
    """A row just before the statement, just after it, and now; None where it is not in the table.

    Values are as in JSON, but a DECIMAL is a Decimal.
    """

    row_id: int
    status: Literal["READY", "CONFLICT", "MISSING_TARGET"]
    was: Literal["inserted", "updated", "deleted"]
    before: Mapping[str, Any] | None
    after: Mapping[str, Any] | None
    now: Mapping[str, Any] | None


@dataclass(frozen=True)
class RepairCount(Record):
    now: int
    repaired: int


@dataclass(frozen=True)
class RepairTotal(Record):
    """The sum of a column over the whole table, before the repair and after it."""

    column: str
    now: int | float | Decimal | str
    repaired: int | float | Decimal | str


@dataclass(frozen=True)
class RepairReport(Record):
    """`ready`, `conflict` and `missing_target` count rows; `rows` lists some of them."""

    table: str
    ready: int
    conflict: int
    missing_target: int
    already_undone: int
    applied: bool
    statement_id: str | None
    partitions_rewritten: int
    partitions_removed: int
    table_rows: RepairCount
    totals: tuple[RepairTotal, ...]
    rows: tuple[RepairRow, ...]

    def __repr__(self) -> str:
        return summary(
            self,
            self.table,
            f"{self.ready:,} ready, {self.conflict:,} in conflict, {self.missing_target:,} missing",
            "applied" if self.applied else "not applied",
        )


def repair_report(fields: dict[str, Any]) -> RepairReport:
    """From the engine's fields, in which every value of a column is text."""
    families = {column.name: column.family for column in to_columns(fields.pop("columns"))}
    for row in fields["rows"]:
        row["status"] = ("READY", "CONFLICT", "MISSING_TARGET")[row["status"]]
        row["was"] = ("inserted", "updated", "deleted")[row["was"]]
        for stage in ("before", "after", "now"):
            pairs = zip(families.items(), row[stage], strict=False)
            row[stage] = {name: _value(family, text) for (name, family), text in pairs} or None
    for total in fields["totals"]:
        for stage in ("now", "repaired"):
            total[stage] = _value(families[total["column"]], total[stage])
    return build(RepairReport, fields)


def _value(family: str, text: str | None) -> object:
    if text is None:
        return None
    match family:
        case "boolean":
            return text == "true"
        case "integer":
            return int(text)
        case "decimal":
            return Decimal(text)
        case "floating":
            return float(text) if math.isfinite(float(text)) else text.replace("inf", "Infinity")
        case "timestamp":
            return text.replace(" ", "T", 1)
    return text
