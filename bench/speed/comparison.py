"""Runs the chosen parts on the chosen workloads and layouts, and saves and prints the figures."""

import contextlib
import dataclasses
import multiprocessing
import re
import sys
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import loading
from bench.printing import describe_machine
from bench.speed import tables
from bench.speed.contenders import KINDS, is_installed
from bench.speed.figures import Case, Figures
from bench.speed.source import LAYOUTS, Source
from bench.speed.trial import Entry, Trial, entries
from bench.speed.workloads import Workload, make_source
from bench.suite import read_suite

PARTS = ("warm", "bandwidth", "threads", "cold", "growth")
PEERS = tuple(name for name in KINDS if name != "drumlin")


@dataclass(frozen=True)
class Options:
    workloads: Sequence[Workload]
    layouts: Sequence[str]
    peers: Collection[str]
    parts: Collection[str]
    filter: re.Pattern[str]
    scale: float
    threads: int
    runs: int
    reuse: bool
    data: Path


def chosen_queries(workload: Workload, pattern: re.Pattern[str], runs: int) -> list[Entry]:
    return [e for e in entries(read_suite(workload.suite), runs) if pattern.search(e.label)]


def _installed(peers: Collection[str]) -> list[str]:
    """DuckDB always takes part, and comes first."""
    wanted = [name for name in PEERS if name in peers or name == "duckdb"]
    for name in wanted:
        if not is_installed(name):
            print(f"Skipping {KINDS[name].title}: it is not installed.", file=sys.stderr)
    return list(filter(is_installed, wanted))


def _as_declared(source: Source) -> Source:
    """A join's keys keep the type that they have in the other table, which spares a cast."""
    columns = [dataclasses.replace(column, bits=None) for column in source.columns]
    return dataclasses.replace(source, columns=columns)


def _run_case(
    options: Options, figures: Figures, workload: Workload, source: Source, peers: list[str]
) -> bool:
    parts, layout = options.parts, LAYOUTS[bool(source.order)]
    case = figures.resume(
        Case(workload.title, layout, describe_machine(), source.rows, options.threads)
    )
    case.keep({entry.label: entry.query.sql for entry in entries(read_suite(workload.suite), 1)})
    suite = chosen_queries(workload, options.filter, options.runs)
    joined = [t for t in loading.DIMENSIONS if any(entry.query.mentions(t) for entry in suite)]
    folder = options.data / f"sf{options.scale:g}" / f"{workload.name}-{layout}"
    if joined:
        peers, source, folder = peers[:1], _as_declared(source), Path(f"{folder}-joined")
    elif parts and "warm" not in parts:
        peers = [name for name in peers if KINDS[name].has_storage(source)]
        peers = peers if "cold" in parts else peers[:1]
    with contextlib.closing(Trial(case, source, folder, peers, suite)) as trial:
        trial.load(options.reuse)
        for table in joined:
            loading.add_dimension(table, options.scale, trial.ours.path, trial.duckdb.path)
        steps: dict[str, Callable[[], None]] = {
            "warm": trial.warm,
            "bandwidth": lambda: trial.bandwidth(options.runs),
            "threads": trial.threads,
            "cold": trial.cold,
            "growth": lambda: trial.growth(workload, options.scale),
        }
        if layout != "unsorted" or joined:
            del steps["growth"]
        if options.threads == 1:
            del steps["threads"]
        figures.save()
        for part, step in steps.items():
            if part in parts:
                step()
                figures.save()
    tables.print_case(case)
    return trial.is_right


def run(options: Options, figures: Figures) -> bool:
    """Returns whether all of Drumlin's answers were right."""
    peers = _installed(options.peers)
    cases: list[tuple[Workload, str]] = []
    for workload in options.workloads:
        if not workload.suite.exists():
            print(f"Skipping {workload.name}: there is no {workload.suite}.", file=sys.stderr)
        elif chosen_queries(workload, options.filter, options.runs):
            cases += [(workload, layout) for layout in options.layouts]
    # This process's peak memory would count in that of the loads that it starts.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        sources = [pool.submit(make_source, *case, options.scale).result() for case in cases]
    is_right = True
    for (workload, _), source in zip(cases, sources, strict=True):
        is_right &= _run_case(options, figures, workload, source, peers)
    return is_right
