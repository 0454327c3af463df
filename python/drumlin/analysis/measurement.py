"""How layouts compare on one workload. docs/reference/measure.md defines each figure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from drumlin._wording import counted
from drumlin.analysis.advice import Estimate, SkippedQuery, skipped_text
from drumlin.analysis.record import Record
from drumlin.analysis.views import HasTable, Report, summary

Finding = Literal["winner", "tie", "answers_differ", "not_cold", "not_compared"]


@dataclass(frozen=True)
class Timing(Record):
    """The times of the runs, or None if none was made. `ratio` is to the first layout's."""

    median_ms: float | None
    p95_ms: float | None
    spread: float | None
    ratio: Estimate | None
    runs_ms: tuple[float, ...] = field(repr=False)


@dataclass(frozen=True)
class ColdTiming(Timing):
    """With the greatest share of the files' pages that an eviction left in memory."""

    resident_fraction: float | None


@dataclass(frozen=True)
class Performance(Record):
    """How one layout serves the workload, or one shape of it."""

    partitions_scanned: int
    partitions_total: int
    bytes_scanned: int
    scanned_fraction: float
    mean_bytes_scanned: float
    cold: Timing
    warm: Timing


@dataclass(frozen=True)
class _Named(Record):
    """As a last base class, it makes the name the first field."""

    name: str


@dataclass(frozen=True)
class MeasuredTable(Performance, _Named):
    """A table, or a temporary copy of the first. `shapes` follows `Measurement.shapes`."""

    cold: ColdTiming
    is_built: bool
    version: int
    key: str | None
    compression: str
    rows: int
    partitions: int
    stored_bytes: int
    build_seconds: float | None
    shapes: tuple[Performance, ...]

    def __repr__(self) -> str:
        medians = {"cold": self.cold.median_ms, "warm": self.warm.median_ms}
        times = "".join(f"; {ms:,.2f} ms {name}" for name, ms in medians.items() if ms is not None)
        return f"<MeasuredTable {self.name!r}: scans {self.scanned_fraction:.1%}{times}>"


@dataclass(frozen=True)
class MeasureVerdict(Record):
    """`cold` and `warm` are the winner's name, or else "tie". A finding says why none won."""

    cold: str
    cold_finding: Finding
    cold_reason: str
    warm: str
    warm_finding: Finding
    warm_reason: str


@dataclass(frozen=True)
class MeasuredShape(Record):
    name: str
    example_sql: str
    queries: int
    weight_share: float
    verdict: MeasureVerdict = field(repr=False)


@dataclass(frozen=True)
class QueryRuns(Record):
    """One query on one layout, with a time for each run."""

    partitions_scanned: int
    bytes_scanned: int
    rows: int
    cold_ms: tuple[float, ...] = field(repr=False)
    warm_ms: tuple[float, ...] = field(repr=False)


@dataclass(frozen=True)
class MeasuredQuery(Record):
    """`shape` indexes `Measurement.shapes`, and `tables` follows `Measurement.tables`."""

    sql: str
    line: int
    shape: int
    weight: float
    tables: tuple[QueryRuns, ...] = field(repr=False)


@dataclass(frozen=True)
class AnswerDifference(Record):
    """A layout that answered a query otherwise than the first. Both are given by index."""

    query: int
    table: int
    detail: str


@dataclass(frozen=True)
class Machine(Record):
    system: str
    cpu: str | None
    cores: int
    memory_bytes: int
    threads: int
    simd_target: str
    device: str


@dataclass(frozen=True)
class Measurement(Report, HasTable):
    """What `measure` gives. As a table, it has one row for each layout."""

    tables: tuple[MeasuredTable, ...]
    verdict: MeasureVerdict
    is_cold: bool
    shapes: tuple[MeasuredShape, ...]
    queries: tuple[MeasuredQuery, ...]
    skipped: tuple[SkippedQuery, ...]
    differences: tuple[AnswerDifference, ...]
    notes: tuple[str, ...]
    runs: int
    seed: int
    command: str | None
    version: str
    started_at: str
    machine: Machine
    elapsed_seconds: float

    def _rows(self) -> tuple[type[Record], Sequence[Record]]:
        return MeasuredTable, self.tables

    def __repr__(self) -> str:
        verdict = self.verdict
        outcomes = [
            _outcome("cold", verdict.cold_finding, verdict.cold),
            _outcome("warm", verdict.warm_finding, verdict.warm),
        ]
        queries = counted(len(self.queries), "query", "queries")
        return summary(
            self,
            None,
            f"{queries} on {counted(len(self.tables), 'layout')}",
            *(["the answers differ"] if self.differences else outcomes),
            skipped_text(self.skipped),
        )


def _outcome(phase: str, finding: Finding, winner: str) -> str:
    texts = {"winner": f"{winner!r} wins {phase}", "tie": f"a tie {phase}", "not_cold": "not cold"}
    return texts.get(finding, "")
