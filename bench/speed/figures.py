"""All that has been measured, as it is saved in JSON. A later run adds to it."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Timing:
    """Of one query, on one engine. A wrong answer or an error has no time."""

    ms: float | None
    failure: str | None = None
    run: str = ""  # When the run began. Only the timings of one run were interleaved.


@dataclass
class Loaded:
    seconds: float
    peak_bytes: int
    disk_bytes: int | None  # None for a table in memory.


@dataclass
class Growth:
    """Drumlin on the workload's rows, and on ten times as many."""

    ms: list[float]
    peak_bytes: list[int]
    cached_bytes: list[int]


@dataclass
class ColumnScan:
    """Drumlin counting the rows that pass a comparison on one column."""

    ms: float
    bytes_scanned: int


@dataclass
class QueryFigures:
    name: str
    sql: str
    bytes_scanned: int | None = None
    warm: dict[str, Timing] = field(default_factory=dict)
    cold: dict[str, Timing] = field(default_factory=dict)
    by_threads: list[float] | None = None  # Drumlin's ms on one thread, and on all.
    side_by_side_ms: float | None = None  # On one thread, in as many processes at once.
    growth: Growth | None = None


@dataclass
class Case:
    """One suite on one layout. The dicts are by engine, by query's label and by column."""

    suite: str
    layout: str
    machine: str
    rows: int
    threads: int
    versions: dict[str, str] = field(default_factory=dict)
    loads: dict[str, Loaded] = field(default_factory=dict)
    peak_bytes: dict[str, int] = field(default_factory=dict)
    queries: dict[str, QueryFigures] = field(default_factory=dict)
    column_scans: dict[str, ColumnScan] = field(default_factory=dict)
    runs: int = 0
    simd_target: str = ""
    memory_bytes_per_second: float | None = None
    cpu_cache_bytes: int = 0

    @property
    def conditions(self) -> tuple[str, int, int]:
        return self.machine, self.rows, self.threads

    def keep(self, texts: dict[str, str]) -> None:
        """Forgets the queries that the suite no longer has under their labels."""
        self.queries = {k: query for k, query in self.queries.items() if texts.get(k) == query.sql}


def _read_query(saved: dict[str, Any]) -> QueryFigures:
    query = QueryFigures(**saved)
    query.warm = {engine: Timing(**timing) for engine, timing in saved["warm"].items()}
    query.cold = {engine: Timing(**timing) for engine, timing in saved["cold"].items()}
    query.growth = saved["growth"] and Growth(**saved["growth"])
    return query


def _read_case(saved: dict[str, Any]) -> Case:
    case = Case(**saved)
    case.loads = {engine: Loaded(**load) for engine, load in saved["loads"].items()}
    case.queries = {label: _read_query(query) for label, query in saved["queries"].items()}
    case.column_scans = {name: ColumnScan(**scan) for name, scan in saved["column_scans"].items()}
    return case


class Figures:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cases = list(map(_read_case, json.loads(path.read_text()))) if path.exists() else []

    def resume(self, empty: Case) -> Case:
        """The saved case, if it was measured under the same conditions; or else this one."""
        for i, case in enumerate(self.cases):
            if (case.suite, case.layout) == (empty.suite, empty.layout):
                if case.conditions != empty.conditions:
                    self.cases[i] = empty
                return self.cases[i]
        self.cases.append(empty)
        return empty

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = self.path.with_name(f"{self.path.name}.unfinished")
        unfinished.write_text(json.dumps(list(map(dataclasses.asdict, self.cases)), indent=1))
        unfinished.rename(self.path)
