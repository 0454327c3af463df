"""What a retention or an AUTO_SUSPEND would cost. docs/reference/forecasts.md states each model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from drumlin._wording import counted
from drumlin.analysis.record import Record
from drumlin.analysis.views import HasTable, summary


@dataclass(frozen=True)
class StorageAmount(Record):
    """At least one of the two is known."""

    table_sizes: float | None
    bytes: float | None


@dataclass(frozen=True)
class ChangeHistory(Record):
    """The part of a real table's past that a forecast rests on."""

    days: float
    dml_commits: int
    dml_bytes: int
    reclustering_commits: int
    reclustering_bytes: int


@dataclass(frozen=True)
class ChangeModel(Record):
    """A table that need not exist, and one batch of changes to it each day."""

    partitions: int
    changed_rows: int
    pattern: Literal["scattered", "clustered"]
    partition_rows: int | None
    table_bytes: int | None
    transient: bool


@dataclass(frozen=True)
class RetentionCost(Record):
    """What one retention keeps beside the table itself, once that has stopped growing."""

    days: int
    is_current: bool
    is_allowed: bool
    time_travel: StorageAmount
    fail_safe: StorageAmount
    total: StorageAmount


@dataclass(frozen=True)
class RetentionForecast(Record, HasTable):
    """What `forecast_retention` gives. As a table, it has one row for each retention."""

    table: str | None
    history: ChangeHistory | None
    model: ChangeModel | None
    table_bytes: int | None
    fail_safe_days: int
    replaced_per_day: StorageAmount
    reclustering_share: float
    settings: tuple[RetentionCost, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def _rows(self) -> tuple[type[Record], Sequence[Record]]:
        return RetentionCost, self.settings

    def __repr__(self) -> str:
        def kept(total: StorageAmount) -> str:
            if total.table_sizes is None:
                return f"{total.bytes:,.0f} bytes"
            return f"{total.table_sizes:,.1f}x"

        costs = (f"{kept(cost.total)} at {counted(cost.days, 'day')}" for cost in self.settings)
        return summary(self, self.table, "keeps " + ", ".join(costs), _doubts(self.warnings))


@dataclass(frozen=True)
class SuspendCost(Record):
    auto_suspend_seconds: int
    credits: float
    billed_seconds: float
    idle_seconds: float
    cold_starts: int
    mean_latency_seconds: float
    p95_latency_seconds: float


@dataclass(frozen=True)
class SuspendForecast(Record, HasTable):
    """What `forecast_suspend` gives. As a table, it has one row for each AUTO_SUSPEND."""

    queries: int
    span_seconds: float
    cold_seconds: float
    warm_seconds: float
    credits_per_hour: float
    settings: tuple[SuspendCost, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def _rows(self) -> tuple[type[Record], Sequence[Record]]:
        return SuspendCost, self.settings

    def __repr__(self) -> str:
        costs = (f"{cost.credits:,.2f} at {cost.auto_suspend_seconds} s" for cost in self.settings)
        queries = counted(self.queries, "query", "queries")
        return summary(self, None, queries, "credits " + ", ".join(costs), _doubts(self.warnings))


def _doubts(warnings: Sequence[str]) -> str:
    return counted(len(warnings), "warning") if warnings else ""
