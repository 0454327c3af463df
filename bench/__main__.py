"""Runs the kernel suite, then compares Drumlin with its peers; or another benchmark instead."""

import argparse
import subprocess
import sys
from pathlib import Path

import duckdb

from bench import advice, loading, scale, sorting, spill
from bench.advice_cases import CASES
from bench.answers import WrongAnswer
from bench.arguments import parse_arguments
from bench.engines import DrumlinError
from bench.printing import MEGABYTE, print_conditions, print_table
from bench.speed import chart, comparison, tables
from bench.speed.contenders import PeerError
from bench.speed.figures import Figures


def run_sorts(arguments: argparse.Namespace) -> None:
    def row(key: sorting.Key, limit: str) -> list[str]:
        found = sorting.compare(ours, theirs, key, arguments.threads, limit, arguments.runs)
        a, b = found.drumlin, found.duckdb
        absent = "" if key.is_curve else "out of memory"
        return [
            key.text,
            limit or "none",
            f"{a.seconds:.2f}",
            f"{b.seconds:.2f}" if b else absent,
            f"{b.seconds / a.seconds:.2f}" if b else "",
            f"{a.peak_resident_bytes / MEGABYTE:.0f}",
            f"{b.peak_resident_bytes / MEGABYTE:.0f}" if b else "",
        ]

    print_conditions(f"TPC-H at scale factor {arguments.scale:g}", arguments.threads)
    ours, theirs = loading.lineitem_pair(
        arguments.data, arguments.scale, arguments.threads, arguments.reuse
    )
    rows = [row(key, limit) for limit in ("", arguments.sort) for key in arguments.keys]
    times = ["Drumlin, s", "DuckDB, s", "speed-up"]
    print_table(["key", "memory limit", *times, "Drumlin RSS, MB", "DuckDB RSS, MB"], rows)
    print(f"\nMedians of {arguments.runs} interleaved runs. Drumlin's rows and order were checked.")


def run_comparison(arguments: argparse.Namespace) -> bool:
    """Returns whether all of Drumlin's answers were right."""
    figures = Figures(arguments.data / "figures.json")
    is_right = True
    if arguments.report:
        if not figures.cases:
            sys.exit(f"error: there are no figures in {figures.path}")
        for case in figures.cases:
            tables.print_case(case)
    else:
        if not (arguments.no_kernels or arguments.load_only):
            subprocess.run(["kernel_bench"], check=True)
        is_right = comparison.run(arguments.options, figures)
    tables.print_summary(figures.cases)
    if picture := chart.draw(figures.cases):
        path = arguments.chart or figures.path.with_name("speed.svg")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(picture, encoding="utf-8")
        print(f"\nThe figures are in {figures.path}, and the chart is {path}.")
    return is_right


def run_scale(arguments: argparse.Namespace, data: Path) -> None:
    partitions, threads = arguments.partitions, arguments.threads
    print_conditions(f"{partitions:,} partitions of {scale.PARTITION_ROWS} rows", threads)
    database = scale.load(data / f"partitions{partitions}", partitions, threads, arguments.reuse)
    rows = [
        [o.name, f"{o.median_ms:.1f}", f"{o.slowest_ms:.1f}", f"{o.target_ms:.0f}"]
        for o in scale.measure(database, partitions, threads, arguments.runs)
    ]
    print_table(["operation", "median, ms", "slowest, ms", "target, ms"], rows)
    print(
        f"\nOf {arguments.runs} runs. The targets are for {scale.TARGET_PARTITIONS:,} partitions."
    )


def main() -> int:
    arguments = parse_arguments(__doc__)
    data = arguments.data
    try:
        if arguments.partitions:
            run_scale(arguments, data)
        elif arguments.spill:
            options = (arguments.spill, arguments.threads, arguments.filter, arguments.reuse)
            return 0 if spill.report(data, *options) else 1
        elif arguments.embedding:
            # What it imports would count in the peak memory of the other benchmarks' children.
            from bench import embedding

            sizes = (arguments.scale, arguments.threads, arguments.runs)
            return 0 if embedding.report(data, *sizes, arguments.filter, arguments.reuse) else 1
        elif arguments.cluster:
            from bench import cluster

            cluster.report(
                data, arguments.scale, arguments.cluster, arguments.runs, arguments.reuse
            )
        elif arguments.encryption:
            from bench import encryption

            sizes = (arguments.scale, arguments.threads, arguments.runs)
            return 0 if encryption.report(data, *sizes, arguments.queries) else 1
        elif arguments.advice:
            advice.report_speed(data / "advice", arguments.advice, arguments.threads)
        elif arguments.accuracy:
            cases = [case for case in CASES if arguments.filter.search(case.name)]
            advice.report_accuracy(data / "advice", cases, arguments.accuracy, arguments.threads)
        elif arguments.sort:
            run_sorts(arguments)
        elif not run_comparison(arguments):
            return 1
        return 0
    except (
        DrumlinError,
        PeerError,
        WrongAnswer,
        duckdb.Error,
        subprocess.CalledProcessError,
    ) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
