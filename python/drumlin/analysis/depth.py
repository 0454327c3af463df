"""How partitions overlap under a key. docs/reference/clustering.md defines each figure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from drumlin._wording import counted
from drumlin.analysis.record import NOT_IN_JSON, Record
from drumlin.analysis.views import HasTable, Report, summary


@dataclass(frozen=True)
class KeyRange(Record):
    """One partition's least and greatest key, as text.

    `begin` and `end` are about what share of the table's rows lie below `lo`, and up to `hi`.
    """

    begin: float
    end: float
    lo: str
    hi: str


@dataclass(frozen=True)
class _Bucket(Record):
    depth: int
    partitions: int


@dataclass(frozen=True)
class ClusteringReport(Report, HasTable):
    """What `clustering` gives. As a table, it is the histogram of depths."""

    table: str = field(metadata=NOT_IN_JSON)
    key: str = field(metadata=NOT_IN_JSON)
    ranges: tuple[KeyRange, ...] = field(metadata=NOT_IN_JSON)
    cluster_by_keys: str
    total_partition_count: int
    total_constant_partition_count: int
    total_isolated_partition_count: int
    average_overlaps: float
    average_depth: float
    average_lookup_partitions: float
    partition_depth_histogram: Mapping[str, int]
    notes: str

    def _rows(self) -> tuple[type[Record], Sequence[Record]]:
        buckets = self.partition_depth_histogram.items()
        return _Bucket, [_Bucket(int(depth), partitions) for depth, partitions in buckets]

    def __repr__(self) -> str:
        return summary(
            self,
            self.table,
            f"{counted(self.total_partition_count, 'partition')} by {self.key!r}",
            f"average depth {round(self.average_depth, 2):g}",
            f"a lookup opens {round(self.average_lookup_partitions, 2):g}",
        )
