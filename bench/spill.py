"""Runs a GROUP BY, a join and a sort that each need ten times the memory limit."""

import hashlib
import json
import mmap
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bench import loading
from bench.engines import DrumlinError, connect_duckdb
from bench.printing import print_conditions, print_table

MEBIBYTE = 1 << 20
DEFAULT_LIMIT_MIB = 64
LEAST_NEED = 10  # Times the limit.
ALLOWED_PEAK = 1.5  # Times the limit, beside the idle process.
ROWS_PER_LIMIT_MIB = 160_000

# `id` and `other` hold the same sparse numbers in two orders. One note in ten is there twice.
_ROWS = """
SELECT (HASH(i) >> 1)::BIGINT AS id, (HASH({rows} - 1 - i) >> 1)::BIGINT AS other,
       MD5((i % ({rows} * 10 // 11))::VARCHAR) AS note, (i % 1000)::INTEGER AS amount
FROM range({rows}) AS numbers(i)
"""
QUERIES = {
    "GROUP BY": "SELECT n, COUNT(*), SUM(total), MIN(note), MAX(note) FROM (SELECT note, "
    "COUNT(*) AS n, SUM(amount) AS total FROM facts GROUP BY note) GROUP BY n ORDER BY n",
    "join": "SELECT COUNT(*), SUM(a.amount * b.amount), SUM(CASE WHEN a.note < b.note "
    "THEN a.amount ELSE 0 END) FROM facts a JOIN facts b ON a.id = b.other",
    "sort": "SELECT note, id, amount FROM facts ORDER BY note, id",
}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_resident_bytes: int
    spilled_bytes: int
    answer: str


def _digest(text: mmap.mmap, start: int, end: int) -> str:
    """Of the values in order, alike for the rows of JSON and of CSV."""
    digest = hashlib.sha256()
    commas = bytes.maketrans(b"\n", b",")
    for at in range(start, end, MEBIBYTE):
        digest.update(text[at : min(at + MEBIBYTE, end)].translate(commas, b'[]" '))
    return digest.hexdigest()


def _map(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def expected_answer(parquet: Path, sql: str, threads: int) -> str:
    with (
        tempfile.TemporaryDirectory(dir=parquet.parent) as folder,
        connect_duckdb(threads=threads) as duck,
    ):
        csv = Path(folder) / "answer.csv"
        duck.read_parquet(str(parquet)).create_view("facts")
        duck.sql(sql).write_csv(str(csv), header=False)
        with csv.open("rb") as file, _map(file) as text:
            return _digest(text, 0, len(text) - len("\n"))


def _copy_line(source: IO[bytes], target: IO[bytes]) -> bool:
    while part := source.readline(MEBIBYTE):
        target.write(part)
        if part.endswith(b"\n"):
            target.flush()
            return True
    return False


def _peak_resident_bytes(pid: int) -> int:
    """Of a live process: the figure that wait4 gives starts from the parent's."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def run_query(database: Path, sql: str, threads: int, limit_mib: int | None) -> Run:
    """In a new process."""
    command = ["drumlin", "sql", str(database), "--format=json", f"--threads={threads}"]
    if limit_mib:
        command.append(f"--memory-limit={limit_mib}MiB")
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile(dir=database.parent) as output,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process,
    ):
        assert process.stdin is not None and process.stdout is not None
        start = time.perf_counter()
        process.stdin.write(f"ALTER SESSION SET USE_CACHED_RESULT = FALSE;\n{sql};\n".encode())
        process.stdin.flush()
        process.stdout.readline()
        finished = _copy_line(process.stdout, output)
        seconds = time.perf_counter() - start
        peak = _peak_resident_bytes(process.pid) if finished and process.poll() is None else 0
        errors = process.communicate()[1].decode()
        if process.returncode != 0:
            raise DrumlinError(process.returncode, errors)
        with _map(output) as text:
            profile_at = text.rfind(b'"profile"')
            profile = json.loads(b"{" + text[profile_at:])["profile"]
            rows_at = text.find(b"[", text.find(b'"rows"'))
            answer = _digest(text, rows_at, text.rfind(b"]", 0, profile_at))
    spilled = sum(profile[f"bytes_spilled_to_{place}_storage"] for place in ("local", "remote"))
    return Run(seconds, peak, spilled, answer)


def load(folder: Path, rows: int, threads: int, reuse: bool) -> tuple[Path, Path]:
    """Gives the database and the Parquet file that it was loaded from."""

    def make() -> None:
        loading.write_parquet(_ROWS.format(rows=rows), parquet)
        loading.load_drumlin(parquet, database, threads)

    database, parquet = folder / "drumlin", folder / "facts.parquet"
    loading.load_unless_reused(folder, reuse, make)
    return database, parquet


def report(data: Path, limit_mib: int, threads: int, names: re.Pattern[str], reuse: bool) -> bool:
    """Returns whether every query met its targets."""
    rows = limit_mib * ROWS_PER_LIMIT_MIB
    print_conditions(f"{rows:,} rows under a limit of {limit_mib} MiB", threads)
    database, parquet = load(data / f"spill{limit_mib}", rows, threads, reuse)
    limit = limit_mib * MEBIBYTE
    idle = run_query(database, "SELECT 1", threads, limit_mib).peak_resident_bytes
    allowed = ALLOWED_PEAK * limit + idle
    table = []
    for name in filter(names.search, QUERIES):
        expected = expected_answer(parquet, QUERIES[name], threads)
        free, tight = (run_query(database, QUERIES[name], threads, m) for m in (None, limit_mib))
        faults = {
            "WRONG ANSWER": {free.answer, tight.answer} != {expected},
            "NEEDS TOO LITTLE": free.peak_resident_bytes - idle < LEAST_NEED * limit,
            "PEAK TOO HIGH": tight.peak_resident_bytes > allowed,
        }
        sizes = (free.peak_resident_bytes, tight.spilled_bytes, tight.peak_resident_bytes, allowed)
        table.append(
            [
                name,
                *(f"{run.seconds:.2f}" for run in (free, tight)),
                *(f"{size / MEBIBYTE:.0f}" for size in sizes),
                ", ".join(fault for fault, found in faults.items() if found) or "ok",
            ]
        )
    sized = [f"{title}, MiB" for title in ("no limit RSS", "spilled", "peak RSS", "allowed")]
    print_table(["query", "no limit, s", "limited, s", *sized, "verdict"], table)
    print(
        f"\nOne run each, in a new process. Allowed is {ALLOWED_PEAK} times the limit plus the "
        f"idle process's {idle / MEBIBYTE:.0f} MiB. The answers were compared with DuckDB's."
    )
    return all(row[-1] == "ok" for row in table)
