"""Makes TPC-H's tables and a date dimension, and loads them into each engine."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from bench.engines import DrumlinError

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drumlin"
CORES = len(os.sched_getaffinity(0))
# Above this share of its pages in memory, a run that was to be cold is not.
MOST_RESIDENT = 0.01
# What a suite may join to lineitem.
DIMENSIONS = ("customer", "dates", "nation", "orders", "part", "partsupp", "region", "supplier")

# Every day that a TPC-H date can be.
_DATES = """
SELECT day::DATE AS d_date, YEAR(day)::INTEGER AS d_year, QUARTER(day)::INTEGER AS d_quarter,
       MONTH(day)::INTEGER AS d_month, DAYNAME(day) AS d_weekday
FROM range(DATE '1992-01-01', DATE '1999-01-01', INTERVAL 1 DAY) AS days(day)
"""

# Prints the seconds from opening the file to closing it, which leaves out Python's start.
_DUCKDB_LOAD = """
import sys, time, duckdb
database, parquet, threads = sys.argv[1:]
start = time.perf_counter()
with duckdb.connect(database, config={"threads": threads}) as connection:
    connection.execute("SET enable_progress_bar = false")
    connection.execute("CREATE TABLE lineitem AS SELECT * FROM read_parquet(?)", [parquet])
    connection.execute("CHECKPOINT")
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Load:
    seconds: float
    peak_resident_bytes: int


def write_parquet(duckdb_query: str, path: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY ({duckdb_query}) TO ? (FORMAT PARQUET)", [str(path)])


@contextlib.contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    remove(folder)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        remove(folder)


def cached(path: Path, write: Callable[[Path], None]) -> Path:
    """Writes the file the first time that it is asked for, in a scratch folder."""
    if not path.exists():
        print(f"Generating {path}", file=sys.stderr)
        with scratch(path.parent / "unfinished") as folder:
            write(folder / path.name)
            (folder / path.name).rename(path)
    return path


def load_unless_reused(folder: Path, reuse: bool, load: Callable[[], object]) -> None:
    """A load into the folder that was cut short is never reused."""
    finished = folder / "loaded"
    if not (reuse and finished.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        finished.unlink(missing_ok=True)
        load()
        finished.touch()


def generate_tpch(table: str, scale: float, folder: Path) -> None:
    flags = [f"--scale-factor={scale:g}", f"--tables={table}", f"--output-dir={folder}"]
    subprocess.run(["tpchgen-cli", "parquet", *flags], check=True, stdout=sys.stderr)


def table_parquet(table: str, scale: float) -> Path:
    def write(path: Path) -> None:
        if table == "dates":
            write_parquet(_DATES, path)
        else:
            generate_tpch(table, scale, path.parent)

    return cached(CACHE / "tpch" / f"sf{scale:g}" / f"{table}.parquet", write)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def evict(path: Path) -> None:
    """Drops a file, or all in a folder, from the page cache."""
    os.sync()
    for file in [path, *path.rglob("*")]:
        if file.is_file():
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def is_evicted(folder: Path) -> bool:
    """A file system in memory keeps its files through `evict`."""
    listing = subprocess.check_output(["fincore", "--json", "--bytes", *folder.iterdir()])
    files = json.loads(listing)["fincore"]
    resident, size = (sum(int(file[field]) for file in files) for field in ("res", "size"))
    return resident <= MOST_RESIDENT * size


def run_measured(command: list[str]) -> tuple[str, Load]:
    """Runs a command once earlier writes are on disk, and returns its output and its cost."""
    os.sync()
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command[0])
    return output, Load(seconds, usage.ru_maxrss * 1024)


def read_through(file: Path) -> None:
    """Brings the file into the page cache."""
    with file.open("rb") as source, Path(os.devnull).open("wb") as sink:
        shutil.copyfileobj(source, sink)


def _run_load(command: list[str], parquet: Path) -> tuple[str, Load]:
    """As run_measured, with the input in the page cache."""
    read_through(parquet)
    return run_measured(command)


def load_drumlin(parquet: Path, database: Path, threads: int, *flags: str) -> Load:
    """Makes a new database, with a table named after the file."""
    remove(database)
    command = ["drumlin", "load", str(database), parquet.stem, str(parquet), f"--threads={threads}"]
    return _run_load([*command, *flags], parquet)[1]


def load_duckdb(parquet: Path, database: Path, threads: int) -> Load:
    remove(database)
    remove(database.with_name(f"{database.name}.wal"))
    command = [sys.executable, "-c", _DUCKDB_LOAD, str(database), str(parquet), str(threads)]
    seconds, load = _run_load(command, parquet)
    return Load(float(seconds), load.peak_resident_bytes)


def database_of(parquet: Path, folder: Path, threads: int, reuse: bool) -> Path:
    database = folder / "drumlin"
    load_unless_reused(folder, reuse, lambda: load_drumlin(parquet, database, threads))
    return database


def lineitem_pair(data: Path, scale: float, threads: int, reuse: bool) -> tuple[Path, Path]:
    """Drumlin's database of lineitem, and DuckDB's."""

    def load() -> None:
        parquet = table_parquet("lineitem", scale)
        load_drumlin(parquet, ours, threads)
        load_duckdb(parquet, theirs, threads)

    folder = data / f"sf{scale:g}"
    ours, theirs = folder / "drumlin", folder / "lineitem.duckdb"
    load_unless_reused(folder, reuse, load)
    return ours, theirs


def add_dimension(table: str, scale: float, ours: Path, theirs: Path) -> None:
    """Loads the table, untimed, into each database that lacks it."""
    parquet = str(table_parquet(table, scale))
    command = ["drumlin", "load", str(ours), table, parquet, "--skip-loaded"]
    load = subprocess.run(command, capture_output=True, text=True)
    if load.returncode != 0:
        raise DrumlinError(load.returncode, load.stderr)
    with duckdb.connect(theirs) as connection:
        create = f"CREATE TABLE IF NOT EXISTS {table} AS SELECT * FROM read_parquet(?)"
        connection.execute(create, [parquet])
