"""Measures one suite on one layout. The engines of no other are resident meanwhile."""

import collections
import contextlib
import datetime
import functools
import math
import os
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import loading
from bench.answers import WrongAnswer
from bench.engines import Row
from bench.speed import bandwidth
from bench.speed.checking import check
from bench.speed.contenders import KINDS, Contender, Ours, PeerError, Theirs
from bench.speed.figures import Case, ColumnScan, Growth, Loaded, QueryFigures, Timing
from bench.speed.source import Source
from bench.speed.workloads import Workload
from bench.suite import Query
from bench.timing import medians_ms

GROWTH = 10
# TPC-H's row count is not quite in proportion to its scale factor.
ROWS_TOLERANCE = 0.02
# A filter that statistics spare more of the rows than this says little of bandwidth.
MOST_PRUNED = 0.1


@dataclass(frozen=True)
class Entry:
    label: str  # The name, with a number if other queries share it.
    query: Query
    runs: int
    is_first_of_name: bool


def entries(queries: Sequence[Query], runs: int) -> list[Entry]:
    """Queries that share a name stand in for each other's repeats, so each is timed once."""
    totals = collections.Counter(query.name for query in queries)
    seen: collections.Counter[str] = collections.Counter()
    found = []
    for query in queries:
        seen[query.name] += 1
        if totals[query.name] == 1:
            found.append(Entry(query.name, query, runs, True))
        else:
            number = seen[query.name]
            found.append(Entry(f"{query.name}#{number}", query, 1, number == 1))
    return found


def _timed(engine: Contender, sql: str) -> tuple[float, list[Row]]:
    """From sending the text to holding the rows as Python values."""
    start = time.perf_counter()
    rows = engine.rows(sql)
    return (time.perf_counter() - start) * 1000, rows


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\033[K{text}", end="\r", file=sys.stderr, flush=True)


class Trial:
    """Each part writes its figures into `case`."""

    def __init__(
        self, case: Case, source: Source, folder: Path, peers: Sequence[str], suite: list[Entry]
    ) -> None:
        """`peers` begins with DuckDB, which has the expected answers."""
        self.case, self._source, self._folder, self._suite = case, source, folder, suite
        self.ours = Ours(folder / "drumlin", case.threads)
        self.peers = [Theirs(name, folder, case.threads, source) for name in peers]
        self.duckdb = self.peers[0]
        self.is_right = True  # Whether every answer of Drumlin's has been.
        self._answers: dict[str, list[Row]] = {}
        self._texts: dict[tuple[str, str], str] = {}
        self._began = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")

    def close(self) -> None:
        for engine in (self.ours, *self.peers):
            engine.close()

    def load(self, reuse: bool) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for engine in (self.ours, *self.peers):
            finished = self._folder / f"{engine.name}.loaded"
            if reuse and engine.has_storage and finished.exists():
                continue
            _show_progress(f"loading {KINDS[engine.name].title}")
            finished.unlink(missing_ok=True)
            try:
                load = engine.load(self._source)
            except PeerError as error:
                if engine is self.duckdb:
                    raise
                print(f"{KINDS[engine.name].title} FAILS to load: {error}", flush=True)
                engine.close()
                self.peers = [peer for peer in self.peers if peer is not engine]
                continue
            finished.touch()
            size = loading.size_on_disk(engine.path) if engine.has_storage else None
            self.case.loads[engine.name] = Loaded(load.seconds, load.peak_resident_bytes, size)
            self.case.versions[engine.name] = engine.version
        _show_progress("")

    def _each(self, part: str) -> Iterator[tuple[Entry, QueryFigures]]:
        for entry in self._suite:
            _show_progress(f"{part}: {entry.label}")
            empty = QueryFigures(entry.query.name, entry.query.sql)
            yield entry, self.case.queries.setdefault(entry.label, empty)
        _show_progress("")

    def _expected(self, query: Query) -> list[Row]:
        if query.sql not in self._answers:
            self._answers[query.sql] = self.duckdb.rows(self.duckdb.translate(query.sql))
        return self._answers[query.sql]

    def _run(self, engine: Contender, query: Query) -> Timing:
        expected = self._expected(query)
        try:
            if (engine.name, query.sql) not in self._texts:
                self._texts[engine.name, query.sql] = engine.translate(query.sql)
            ms, rows = _timed(engine, self._texts[engine.name, query.sql])
        except PeerError as error:
            return Timing(None, f"FAILS: {error}", self._began)
        if difference := check(KINDS[engine.name].title, rows, expected, query.is_ordered):
            self.is_right &= not isinstance(engine, Ours)
            return Timing(None, f"DIFFERS: {difference}", self._began)
        return Timing(ms, None, self._began)

    def _in_turns(self, engines: Sequence[Contender], entry: Entry) -> list[Timing]:
        """Each engine's median after a warm-up, or its first failure. Every answer is checked."""
        # DuckDB's warm-up is the run that gives the expected answer.
        found = [[Timing(None) if e is self.duckdb else self._run(e, entry.query)] for e in engines]
        for _ in range(entry.runs):
            for engine, timings in zip(engines, found, strict=True):
                if not timings[-1].failure:
                    timings.append(self._run(engine, entry.query))
        return [
            timings[-1]
            if timings[-1].failure
            else Timing(statistics.median(t.ms for t in timings[1:] if t.ms), None, self._began)
            for timings in found
        ]

    def _our_time(self, engine: Ours, query: Query) -> float:
        timing = self._run(engine, query)
        if timing.ms is None:
            raise WrongAnswer(f"{query.sql} {timing.failure}")
        return timing.ms

    def warm(self) -> None:
        engines = [self.ours, *self.peers]
        for engine in engines:
            engine.peak_resident_bytes()
        for entry, figures in self._each("warm"):
            timings = self._in_turns(engines, entry)
            figures.warm |= {e.name: timing for e, timing in zip(engines, timings, strict=True)}
            figures.bytes_scanned = self.ours.profile["bytes_scanned"]
        self.case.runs = max(entry.runs for entry in self._suite)
        self.case.simd_target = self.ours.profile["simd_target"]
        for engine in engines:
            self.case.versions[engine.name] = engine.version
            if peak := engine.peak_resident_bytes():
                self.case.peak_bytes[engine.name] = peak

    def cold(self) -> None:
        """One run of one query of each name."""
        self.ours.close()
        loading.evict(self.ours.path)
        if not loading.is_evicted(self.ours.path / "data"):
            print(f"Skipping cold runs: {self._folder} stays in the page cache.", file=sys.stderr)
            return
        for entry, figures in self._each("cold"):
            if not entry.is_first_of_name:
                continue
            self._expected(entry.query)
            for engine in (self.ours, *self.peers):
                if engine.has_storage:
                    engine.drop_caches()
                    loading.evict(engine.path)
                    figures.cold[engine.name] = self._run(engine, entry.query)

    def threads(self) -> None:
        """Separate processes share nothing but the machine, so they show what it allows."""
        with contextlib.ExitStack() as stack:
            singles = [
                stack.enter_context(contextlib.closing(Ours(self.ours.path, 1)))
                for _ in range(self.case.threads)
            ]
            pool = stack.enter_context(ThreadPoolExecutor(len(singles)))
            for entry, figures in self._each("threads"):
                run = functools.partial(self._our_time, query=entry.query)
                rounds = [
                    (run(singles[0]), run(self.ours), statistics.mean(pool.map(run, singles)))
                    for _ in range(1 + entry.runs)
                ]
                one, many, side_by_side = map(statistics.median, zip(*rounds[1:], strict=True))
                figures.by_threads, figures.side_by_side_ms = [one, many], side_by_side

    def bandwidth(self, runs: int) -> None:
        """Memory's, and on unsorted rows that of a comparison with each column's median."""
        self.case.memory_bytes_per_second = bandwidth.memory_bytes_per_second(self.case.threads)
        self.case.cpu_cache_bytes = bandwidth.cpu_cache_bytes()
        if self._source.order:
            return
        table, queries = self._source.table, {}
        for column in self._source.columns:
            if column.type != "VARCHAR":
                median = f"SELECT QUANTILE_DISC({column.name}, 0.5)::VARCHAR FROM {table}"
                [(text,)] = self.duckdb.rows(f"{median} WHERE rowid % 101 = 0")
                where = f"{column.name} < CAST('{text}' AS {column.type})"
                if text is not None:
                    queries[column.name] = Query("", f"SELECT COUNT(*) FROM {table} WHERE {where}")
        times = collections.defaultdict(list)
        self.case.column_scans.clear()
        # The columns take turns, so that they push each other out of the CPU's caches.
        for _ in range(1 + runs):
            for name, query in queries.items():
                times[name].append(self._our_time(self.ours, query))
                profile = self.ours.profile
                compared = sum(p["rows_in"] for s in profile["scans"] for p in s["predicates"])
                if times[name][1:] and compared >= (1 - MOST_PRUNED) * self.case.rows:
                    ms = statistics.median(times[name][1:])
                    self.case.column_scans[name] = ColumnScan(ms, profile["bytes_scanned"])

    def growth(self, workload: Workload, scale: float) -> None:
        """The larger table is Drumlin's alone, so only its row count is checked."""
        self.close()
        large = Ours(self._folder / "large", self.case.threads)
        try:
            loading.remove(large.path)
            workload.fill(large.path, GROWTH * scale, self.case.threads)
            os.sync()
            [(rows,)] = large.rows(f"SELECT COUNT(*) FROM {workload.name}")
            if not math.isclose(rows, GROWTH * self.case.rows, rel_tol=ROWS_TOLERANCE):
                raise WrongAnswer(f"{rows:,} rows are not {GROWTH} times {self.case.rows:,}")
            sizes = [self.ours, large]
            for entry, figures in self._each("growth"):
                for engine in sizes:
                    if entry.is_first_of_name:
                        engine.close()  # What other queries left would count in the peak.
                    engine.peak_resident_bytes()
                turns = [functools.partial(engine.rows, entry.query.sql) for engine in sizes]
                medians_ms(turns, 1)  # The warm-up.
                figures.growth = Growth(
                    medians_ms(turns, entry.runs),
                    [engine.peak_resident_bytes() for engine in sizes],
                    [engine.cached_bytes() for engine in sizes],
                )
        finally:
            large.close()
            loading.remove(large.path)
