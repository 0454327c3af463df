"""Prints the conditions and the figures of a benchmark."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import duckdb

MEGABYTE = 1e6


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, with all columns but the first aligned right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print()
    for first, *rest in [header, rule, *rows]:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    sys.stdout.flush()


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory_gib:.0f} GiB, {platform.system()}"
    )


def print_conditions(data: str, threads: int) -> None:
    version = subprocess.check_output(["drumlin", "--version"], text=True).splitlines()[0]
    print(
        f"{describe_machine()}. {version}, DuckDB {duckdb.__version__}.\n"
        f"{data}, threads: {threads}.",
        flush=True,
    )
