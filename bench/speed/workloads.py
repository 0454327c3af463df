"""The workloads: their queries, and their rows as Parquet files, which are made once and kept."""

import dataclasses
import functools
import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from bench import loading
from bench.engines import connect_duckdb
from bench.speed.source import Column, Source, quoted

BENCH = Path(__file__).resolve().parents[1]
SHARED = BENCH.parent.parent / "shared" / "data"
# The scale at which a workload has its nominal rows. For lineitem it is TPC-H's scale factor.
FULL_SCALE = 3
FLIGHTS_ROWS = 30_000_000
EVENTS_ROWS = 10_000_000
# ClickHouse's manual advises LowCardinality below this many distinct values.
FEW_VALUES = 10_000


@dataclass(frozen=True)
class Workload:
    name: str  # Also the table's.
    suite: Path
    key: tuple[str, ...]  # Of the sorted layout.
    make_parquet: Callable[[float], Path]
    # Loads the rows of a scale into a new database, without a Parquet file of that size.
    fill: Callable[[Path, float, int], None]
    is_key_selective: bool = False

    @property
    def title(self) -> str:
        """Under which its figures are saved."""
        return self.suite.stem.removesuffix("_workload")


def _drumlin(*arguments: object) -> None:
    subprocess.run(["drumlin", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def _rows(nominal: int, scale: float) -> int:
    return max(1, round(nominal * scale / FULL_SCALE))


def _flights_files(rows: int, folder: Path) -> list[Path]:
    """The year of flights over and over, the last time cut short."""
    year = Path(shutil.copyfile(SHARED / "flights.parquet", folder / "year.parquet"))
    with duckdb.connect() as connection:
        [(year_rows,)] = connection.execute(f"SELECT COUNT(*) FROM {quoted(year)}").fetchall()
    years, rest = divmod(rows, year_rows)
    loading.write_parquet(f"FROM {quoted(year)} LIMIT {rest}", folder / "rest.parquet")
    files = [folder / f"{number:05}.parquet" for number in range(years)]
    for file in files:
        # A load would take symbolic links to one file for one input.
        file.hardlink_to(year)
    return [*files, folder / "rest.parquet"]


def _flights_parquet(scale: float) -> Path:
    def write(path: Path) -> None:
        files = ", ".join(map(quoted, _flights_files(rows, path.parent)))
        loading.write_parquet(f"FROM read_parquet([{files}])", path)

    rows = _rows(FLIGHTS_ROWS, scale)
    return loading.cached(loading.CACHE / "flights" / str(rows) / "flights.parquet", write)


def _fill_flights(database: Path, scale: float, threads: int) -> None:
    with loading.scratch(database.with_name("input")) as folder:
        files = _flights_files(_rows(FLIGHTS_ROWS, scale), folder)
        _drumlin("load", database, "flights", *files, f"--threads={threads}")


def _events_parquet(scale: float) -> Path:
    def write(path: Path) -> None:
        _drumlin("generate", path.with_name("db"), "events", f"--rows={rows}")
        _drumlin("export", path.with_name("db"), "events", path)

    rows = _rows(EVENTS_ROWS, scale)
    return loading.cached(loading.CACHE / "events" / str(rows) / "events.parquet", write)


def _fill_events(database: Path, scale: float, threads: int) -> None:
    rows = _rows(EVENTS_ROWS, scale)
    _drumlin("generate", database, "events", f"--rows={rows}", f"--threads={threads}")


def _fill_lineitem(database: Path, scale: float, threads: int) -> None:
    with loading.scratch(database.with_name("input")) as folder:
        loading.generate_tpch("lineitem", scale, folder)
        _drumlin("load", database, "lineitem", folder / "lineitem.parquet", f"--threads={threads}")


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload(
            "lineitem",
            BENCH / "lineitem.sql",
            ("l_shipdate",),
            functools.partial(loading.table_parquet, "lineitem"),
            _fill_lineitem,
        ),
        Workload(
            "flights",
            SHARED / "flights_workload.sql",
            ("dest", "time_hour"),
            _flights_parquet,
            _fill_flights,
            is_key_selective=True,
        ),
        Workload(
            "events",
            BENCH / "events.sql",
            ("tenant_id", "event_ts"),
            _events_parquet,
            _fill_events,
        ),
    )
}


def _describe(parquet: Path) -> tuple[int, list[Column]]:
    def column(name: str, type_name: str) -> Column:
        def ask(what: str) -> list[int]:
            return list(duck.execute(f"SELECT {what} FROM rows").fetchall()[0])

        bits = values = None
        if type_name in ("INTEGER", "BIGINT"):
            low, high = ask(f"MIN({name}), MAX({name})")
            bits = next(b for b in (8, 16, 32, 64) if max(-1 - low, high) < 2 ** (b - 1))
        elif type_name == "VARCHAR":
            distinct = f"SELECT DISTINCT {name} FROM {{}} WHERE {name} IS NOT NULL"
            # The first rows alone rule most columns out.
            for part in (f"(FROM rows LIMIT {20 * FEW_VALUES})", "rows"):
                found = duck.execute(f"{distinct.format(part)} LIMIT {FEW_VALUES}").fetchall()
                if len(found) == FEW_VALUES or 2 * len(found) > rows:
                    break
            else:
                values = sorted(value for (value,) in found)
        is_whole = type_name == "TIMESTAMP" and ask(f"MAX(EPOCH_US({name}) % 1000000)") == [0]
        return Column(name, type_name, ask(f"COUNT({name})") != [rows], bits, values, is_whole)

    with connect_duckdb(threads=loading.CORES) as duck:
        duck.read_parquet(str(parquet)).create_view("rows")
        [(rows,)] = duck.execute("SELECT COUNT(*) FROM rows").fetchall()
        return rows, [column(*found[:2]) for found in duck.execute("DESCRIBE rows").fetchall()]


def make_source(workload: Workload, layout: str, scale: float) -> Source:
    def write_facts(path: Path) -> None:
        rows, columns = _describe(parquet)
        path.write_text(json.dumps([rows, list(map(dataclasses.asdict, columns))]))

    def write_sorted(path: Path) -> None:
        loading.write_parquet(f"FROM {quoted(parquet)} ORDER BY {', '.join(workload.key)}", path)

    parquet = workload.make_parquet(scale)
    rows, facts = json.loads(loading.cached(parquet.with_suffix(".json"), write_facts).read_text())
    columns = [Column(**column) for column in facts]
    if layout == "unsorted":
        return Source(workload.name, parquet, rows, columns, (), False)
    in_order = loading.cached(parquet.parent / "sorted" / parquet.name, write_sorted)
    return Source(workload.name, in_order, rows, columns, workload.key, workload.is_key_selective)
