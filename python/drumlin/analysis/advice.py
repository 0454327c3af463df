"""Which clustering key suits a workload. docs/reference/advisor.md defines each figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from drumlin._wording import counted
from drumlin.analysis.depth import KeyRange
from drumlin.analysis.record import Record
from drumlin.analysis.views import HasTable, Report, summary


@dataclass(frozen=True)
class Estimate(Record):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class SkippedQuery(Record):
    """A statement of the workload that has no part in the figures."""

    sql: str
    reason: str


@dataclass(frozen=True)
class QueryShape(Record):
    """The queries that share a `-- name:`, or whose filters differ only in their constants."""

    name: str
    example_sql: str
    queries: int
    weight_share: float
    floor_fraction: float


@dataclass(frozen=True)
class Verification(Record):
    """What building a layout showed."""

    scanned_fraction: float
    bytes_scanned: float
    average_depth: float
    partitions: int
    stored_bytes: int
    confirms: bool


@dataclass(frozen=True)
class KeyDdl(Record):
    """The statements that give a table the key in one system, or None if it cannot express it."""

    system: str
    sql: str | None
    note: str | None


@dataclass(frozen=True)
class LayoutScore(Record):
    """How one layout serves the workload. `shape_fractions` follows `Advice.shapes`."""

    scanned_fraction: float
    bytes_scanned: float
    training_fraction: float
    held_out_fraction: Estimate
    held_out_bytes: Estimate
    shape_fractions: tuple[float, ...]
    partitions: int
    verified: Verification | None

    def __repr__(self) -> str:
        return summary(self, None, f"scans {self.scanned_fraction:.1%}")


@dataclass(frozen=True)
class _Keyed(Record):
    """As a last base class, it makes the key the first field."""

    key: str


@dataclass(frozen=True)
class Candidate(LayoutScore, _Keyed):
    """A key, with its score and its costs. `payback_days` is None for never."""

    tried: bool
    is_current: bool
    ties_with_best: bool
    worse_shapes: tuple[int, ...]
    depth_before: float
    depth_after: float
    distinct_keys: int
    rewrite_bytes: int
    upkeep_bytes_per_day: float
    retained_bytes: float
    saved_bytes_per_day: float
    payback_days: float | None
    warnings: tuple[str, ...]
    ddl: tuple[KeyDdl, ...]
    ranges_before: tuple[KeyRange, ...]
    ranges_after: tuple[KeyRange, ...]

    def __repr__(self) -> str:
        return f"<Candidate {self.key!r}: scans {self.scanned_fraction:.1%}>"


@dataclass(frozen=True)
class Advice(Report, HasTable):
    """What `advise` gives. As a table, it has one row for each candidate, best first."""

    table: str
    verdict: Literal["cluster", "keep"]
    reason: str
    rows: int
    stored_bytes: int
    partition_rows: int
    sample_rows: int
    current_key: str | None
    queries: int
    training_queries: int
    held_out_queries: int
    skipped: tuple[SkippedQuery, ...]
    shapes: tuple[QueryShape, ...]
    floor_fraction: float
    floor_bytes: float
    rows_per_day: float
    loads_per_day: float
    queries_per_day: float
    baseline: LayoutScore
    candidates: tuple[Candidate, ...]
    notes: tuple[str, ...]
    elapsed_seconds: float

    def _rows(self) -> tuple[type[Record], Sequence[Record]]:
        return Candidate, self.candidates

    def __repr__(self) -> str:
        now = f"{self.baseline.scanned_fraction:.1%}"
        verdict = f"keep it as it is, scanning {now}"
        if self.verdict == "cluster":
            best = self.candidates[0]
            verdict = f"cluster by {best.key!r}, to scan {best.scanned_fraction:.1%}, not {now}"
        return summary(self, self.table, verdict, skipped_text(self.skipped))


def skipped_text(skipped: Sequence[SkippedQuery]) -> str:
    return f"{counted(len(skipped), 'query', 'queries')} skipped" if skipped else ""
