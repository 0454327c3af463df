"""The flags of `./dev bench`."""

import argparse
import dataclasses
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from bench import advice, loading, scale, sorting, spill
from bench.speed import comparison
from bench.speed.source import LAYOUTS
from bench.speed.workloads import FULL_SCALE, WORKLOADS

ROOT = Path(__file__).resolve().parents[1]
CLUSTER_PARTITIONS = 20_000


def _some_of(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(known)}")
        return names

    return parse


def _add_common_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--scale",
        type=float,
        default=FULL_SCALE,
        help=f"TPC-H scale factor, which other workloads follow (default: {FULL_SCALE})",
    )
    add("--runs", type=int, help="timed runs of each query (default: 7) or sort (default: 3)")
    add("--threads", type=int, default=loading.CORES, help="for every engine (default: all cores)")
    add(
        "--filter",
        type=re.compile,
        default="",
        metavar="REGEX",
        help="of the names of queries, keys or tables",
    )
    add(
        "--data",
        type=Path,
        default=ROOT / "build" / "bench",
        metavar="FOLDER",
        help="for the databases and figures.json (default: build/bench)",
    )
    loads = parser.add_mutually_exclusive_group().add_argument
    loads("--reuse", action="store_true", help="query the databases that an earlier run loaded")
    loads("--load-only", action="store_true", help="measure the loads, and nothing else")


def _add_comparison_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the comparison; a list has commas").add_argument
    for flag, known in (
        ("--workloads", list(WORKLOADS)),
        ("--layouts", LAYOUTS),
        ("--peers", comparison.PEERS),
        ("--parts", comparison.PARTS),
    ):
        add(flag, type=_some_of(known), metavar="LIST", help=f"of {', '.join(known)}")
    add("--suite", type=Path, metavar="FILE", help="other queries of lineitem: warm and unsorted")
    add("--no-kernels", action="store_true", help="skip the kernel suite")
    add("--report", action="store_true", help="print the saved figures, and measure nothing")
    add(
        "--chart",
        type=Path,
        metavar="FILE",
        help="where the SVG chart goes (default: speed.svg beside the figures)",
    )


def _add_other_benchmarks(parser: argparse.ArgumentParser) -> None:
    instead = parser.add_mutually_exclusive_group().add_argument
    instead(
        "--sort",
        nargs="?",
        const=sorting.DEFAULT_MEMORY_LIMIT,
        metavar="LIMIT",
        help="instead, time sorts of lineitem in memory and under a memory limit "
        f"(default: {sorting.DEFAULT_MEMORY_LIMIT})",
    )
    instead(
        "--spill",
        type=int,
        nargs="?",
        const=spill.DEFAULT_LIMIT_MIB,
        metavar="MIB",
        help="instead, run a GROUP BY, a join and a sort that each need ten times "
        f"this memory limit (default: {spill.DEFAULT_LIMIT_MIB})",
    )
    instead(
        "--partitions",
        type=int,
        nargs="?",
        const=scale.TARGET_PARTITIONS,
        metavar="N",
        help="instead, time commits, a query, a clone and an open on a table of N "
        f"partitions (default: {scale.TARGET_PARTITIONS})",
    )
    instead(
        "--advice",
        type=int,
        nargs="?",
        const=advice.SPEED_ROWS,
        metavar="ROWS",
        help=f"instead, time the advisor (default: {advice.SPEED_ROWS} rows)",
    )
    instead(
        "--accuracy",
        type=int,
        nargs="?",
        const=advice.ACCURACY_ROWS,
        metavar="ROWS",
        help="instead, compare the advisor's predictions with built layouts "
        f"(default: {advice.ACCURACY_ROWS} rows)",
    )
    instead(
        "--cluster",
        type=int,
        nargs="?",
        const=CLUSTER_PARTITIONS,
        metavar="N",
        help="instead, time lineitem on one Dask worker and on two, and a resize "
        f"and the client's costs on a table of N partitions (default: {CLUSTER_PARTITIONS})",
    )
    instead(
        "--embedding",
        action="store_true",
        help="instead, time a table in Python: through DuckDB and Polars, exported "
        "to Arrow, and read by key",
    )
    instead(
        "--encryption",
        action="store_true",
        help="instead, time lineitem encrypted and plain, warm and cold",
    )


def _comparison_options(arguments: argparse.Namespace) -> comparison.Options:
    workloads = [WORKLOADS[name] for name in arguments.workloads or WORKLOADS]
    layouts, parts = list(LAYOUTS), list(comparison.PARTS)
    if arguments.suite:
        workloads = [dataclasses.replace(WORKLOADS["lineitem"], suite=arguments.suite)]
        layouts, parts = layouts[:1], parts[:1]
    return comparison.Options(
        workloads,
        arguments.layouts or layouts,
        arguments.peers or comparison.PEERS,
        [] if arguments.load_only else arguments.parts or parts,
        arguments.filter,
        arguments.scale,
        arguments.threads,
        arguments.runs,
        arguments.reuse,
        arguments.data,
    )


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=description)
    _add_common_flags(parser)
    _add_comparison_flags(parser)
    _add_other_benchmarks(parser)
    arguments = parser.parse_args()
    if arguments.runs is None:
        arguments.runs = 3 if arguments.sort else 7
    sizes = (arguments.scale, arguments.runs, arguments.threads, arguments.partitions)
    rows = (arguments.advice, arguments.accuracy)
    if any(s is not None and s <= 0 for s in (*sizes, *rows, arguments.spill, arguments.cluster)):
        parser.error("every size and count must be positive")
    if arguments.accuracy or arguments.embedding or arguments.cluster:
        return arguments
    if arguments.spill:
        if not any(map(arguments.filter.search, spill.QUERIES)):
            parser.error(f"--filter matches none of {', '.join(spill.QUERIES)}")
        return arguments
    if arguments.sort:
        arguments.keys = [key for key in sorting.KEYS if arguments.filter.search(key.name)]
        if not arguments.keys:
            parser.error(f"--filter matches none of {', '.join(k.name for k in sorting.KEYS)}")
        return arguments
    if arguments.suite and not arguments.suite.is_file():
        parser.error(f"no file {arguments.suite}")
    if arguments.suite and arguments.workloads not in (None, ["lineitem"]):
        parser.error("--suite is for lineitem alone")
    if arguments.encryption:
        arguments.workloads = ["lineitem"]
    arguments.options = _comparison_options(arguments)
    present = [workload for workload in arguments.options.workloads if workload.suite.exists()]
    arguments.queries = [
        entry.query for w in present for entry in comparison.chosen_queries(w, arguments.filter, 1)
    ]
    if present and not arguments.queries:
        parser.error("no query has a name that --filter matches")
    return arguments
