"""The Python half of `drumlin workload`. The C++ half finds the table's columns, and calls main."""

import argparse
import gc
import io
import os
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from dataclasses import fields
from typing import IO

from sqlglot.dialects import DIALECTS

from drumlin._plain_text import printable
from drumlin.workload import output
from drumlin.workload.analysis import Analyser
from drumlin.workload.batches import analyse_history
from drumlin.workload.history import HistoryOptions, read_history
from drumlin.workload.streams import HistoryError
from drumlin.workload.table import Table

_FAILURE, _WRONG_USAGE = 1, 2
_WRITERS: dict[str, Callable[[output.Results, Table, IO[str]], None]] = {
    "table": output.write_workload,
    "csv": output.write_csv,
    "json": output.write_json,
}
# sqlglot's parser takes about 20 frames for each bracket, and BI tools nest many.
_MOST_FRAMES = 10_000
# Trees of many small objects set the collector off far more often than they leave garbage.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _notice(text: str) -> None:
    _say(f"notice: {text}")


class _Progress:
    """One line that a terminal redraws. Elsewhere, a plain line now and then."""

    def __init__(self) -> None:
        self.on_terminal = sys.stderr.isatty()
        self.interval_s = 0.2 if self.on_terminal else 30
        self.shown_at = time.monotonic()

    def show(self, done: int, total: int) -> None:
        if done == total and self.on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self.shown_at > self.interval_s:
            self.shown_at = time.monotonic()
            end = "\r" if self.on_terminal else "\n"
            print(f"Analysed {done:,} of {total:,} distinct queries", end=end, file=sys.stderr)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="drumlin workload")
    for name in ("--table", "--written-as", "--history"):
        parser.add_argument(name, required=True)
    parser.add_argument("--column", action="append", default=[], metavar="TYPE=NAME")
    parser.add_argument("--dialect", default="snowflake", type=str.lower)
    parser.add_argument("--format", choices=_WRITERS, default="table")
    parser.add_argument("--spreadsheet-safe", action="store_true")
    parser.add_argument("--threads", type=int, default=0)
    for name in ("--delimiter", "--encoding", "--date-order", "--decimal-mark"):
        parser.add_argument(name)
    parser.add_argument("--skip-rows", type=int)
    return parser.parse_args(argv)


def _write(
    arguments: argparse.Namespace, results: output.Results, table: Table, out: IO[str]
) -> None:
    shown = io.StringIO() if out.isatty() else None
    if arguments.spreadsheet_safe:
        output.write_csv(results, table, shown or out, spreadsheet_safe=True)
    else:
        _WRITERS[arguments.format](results, table, shown or out)
    if shown:
        out.write(printable(shown.getvalue(), keep="\n"))


def _run(arguments: argparse.Namespace, table: Table) -> None:
    analyser = Analyser(table, arguments.dialect)
    given = {field.name: getattr(arguments, field.name) for field in fields(HistoryOptions)}
    queries = read_history(
        arguments.history,
        arguments.dialect,
        analyser.may_matter,
        options=HistoryOptions(**given),
        on_notice=_notice,
    )
    gc.freeze()
    processes = arguments.threads or len(os.sched_getaffinity(0))
    outcomes = analyse_history(queries, analyser, processes, _Progress().show)
    results = list(zip(queries, outcomes, strict=True))
    try:
        # Whatever the locale, Drumlin reads UTF-8.
        with open(1, "w", encoding="utf-8", errors="replace", newline="", closefd=False) as out:
            _write(arguments, results, table, out)
    except BrokenPipeError:
        pass
    for line in output.summary(results, table):
        _say(line)
    for notice in output.notices(results, table):
        _notice(notice)


def main(argv: list[str]) -> int:
    # There is nothing to clean up, and the caller must see which signal it was.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setrecursionlimit(_MOST_FRAMES)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    arguments = _parse(argv)
    dialects = sorted(name.lower() for name in DIALECTS)
    try:
        if arguments.dialect not in dialects:
            known = ", ".join(dialects)
            raise ValueError(f"unknown dialect '{arguments.dialect}'; expected one of {known}")
        pairs = (column.split("=", 1) for column in arguments.column)
        table = Table(arguments.table, [(name, kind) for kind, name in pairs], arguments.written_as)
    except ValueError as error:
        _say(f"error: {error}")
        return _WRONG_USAGE
    try:
        _run(arguments, table)
    except HistoryError as error:
        _say(f"error: {error}")
    except OSError as error:
        _say(f"error: cannot write the output: {error.strerror}")
    except (MemoryError, BrokenProcessPool):
        _say("error: out of memory, or a worker process was killed")
    else:
        return 0
    return _FAILURE
