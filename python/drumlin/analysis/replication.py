"""The outcomes of refreshing a secondary, and of promoting one."""

from __future__ import annotations

from dataclasses import dataclass

from drumlin._wording import counted
from drumlin.analysis.record import Record
from drumlin.analysis.views import summary


@dataclass(frozen=True)
class DivergedCommit(Record):
    """A commit that the target has and the source lacks."""

    version: int
    committed_on: str
    statement_id: str | None
    statement: str | None
    tables: tuple[str, ...]


@dataclass(frozen=True)
class Refresh(Record):
    """`version` is the refresh point, and `diverged` are the commits that it discards."""

    source: str
    target: str
    group: str | None
    epoch: int
    version: int
    primary_snapshot_time: str | None
    commits: int
    tables: int
    files_copied: int
    bytes_copied: int
    files_resumed: int
    files_present: int
    failed_back: bool
    diverged: tuple[DivergedCommit, ...]
    snapshot_uploaded: bool


@dataclass(frozen=True)
class ScheduledRefresh(Refresh):
    """One that maintenance ran. If it has an `error`, the rest says how far it came."""

    error: str | None


@dataclass(frozen=True)
class RefreshReport(Refresh):
    dry_run: bool
    elapsed_ms: float

    def __repr__(self) -> str:
        return summary(
            self,
            self.target,
            f"version {self.version}",
            f"copied {counted(self.files_copied, 'file')}",
            f"discarded {counted(len(self.diverged), 'commit')}" if self.diverged else "",
            "a dry run" if self.dry_run else "",
        )


@dataclass(frozen=True)
class PromotionReport(Record):
    """What the former primary committed after `version` is not in the new one."""

    folder: str
    former_primary: str
    epoch: int
    version: int
    primary_snapshot_time: str
    lag_seconds: float
