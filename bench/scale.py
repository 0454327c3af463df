"""Times what must stay quick on a table of very many partitions, each beside its target."""

import contextlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import loading
from bench.answers import WrongAnswer
from bench.engines import Drumlin, Row

TARGET_PARTITIONS = 100_000
# The catalog's work does not depend on it, and the load's does.
PARTITION_ROWS = 64
QUICK_MS = 100
SLOW_MS = 1000

_ROWS = """
SELECT id, TIMESTAMP '2024-01-01' + INTERVAL (id) SECOND AS placed, id % 9973 AS customer,
       (id % 50)::INTEGER AS quantity, (id % 10000 / 100)::DECIMAL(10,2) AS price,
       id / 7 AS weight, 'region ' || id % 5 AS region, MD5(id::VARCHAR) AS note
FROM range({rows}) AS ids(id)
"""


@dataclass(frozen=True)
class Operation:
    name: str
    target_ms: float
    median_ms: float
    slowest_ms: float


def load(folder: Path, partitions: int, threads: int, reuse: bool) -> Path:
    """Makes a database whose table `orders` is sorted by `id`."""

    def make() -> None:
        loading.write_parquet(_ROWS.format(rows=partitions * PARTITION_ROWS), parquet)
        loading.load_drumlin(parquet, database, threads, f"--partition-rows={PARTITION_ROWS}")

    database, parquet = folder / "drumlin", folder / "orders.parquet"
    loading.load_unless_reused(folder, reuse, make)
    return database


def _require(rows: list[Row], first_value: int) -> None:
    if rows[0][0] != first_value:
        raise WrongAnswer(f"expected {first_value}, but got {rows}")


def measure(database: Path, partitions: int, threads: int, runs: int) -> list[Operation]:
    """The operations take turns, so that each query follows a commit."""

    def look_up(drumlin: Drumlin, table: str, key: int) -> None:
        _require(drumlin.rows(f"SELECT COUNT(note), SUM(price) FROM {table} WHERE id = {key}"), 1)

    def open_and_look_up(key: int) -> None:
        with contextlib.closing(Drumlin(database, threads)) as fresh:
            look_up(fresh, "orders", key)

    with contextlib.closing(Drumlin(database, threads)) as drumlin:
        insert = "INSERT INTO orders (id, quantity) VALUES (-1 - {}, 1)"
        update = "UPDATE orders SET quantity = quantity + 1 WHERE id = {}"
        clone = "CREATE OR REPLACE TABLE copied CLONE orders"
        operations: list[tuple[str, float, Callable[[int], object]]] = [
            ("one-row INSERT", QUICK_MS, lambda key: _require(drumlin.rows(insert.format(key)), 1)),
            ("one-row UPDATE", QUICK_MS, lambda key: _require(drumlin.rows(update.format(key)), 1)),
            ("pruned query", QUICK_MS, lambda key: look_up(drumlin, "orders", key)),
            ("clone", SLOW_MS, lambda _: drumlin.execute(clone)),
            ("new process, open and pruned query", SLOW_MS, open_and_look_up),
        ]
        look_up(drumlin, "orders", 0)
        times: dict[str, list[float]] = {name: [] for name, _, _ in operations}
        for run in range(runs):
            for name, _, operate in operations:
                start = time.perf_counter()
                operate(partitions * PARTITION_ROWS * run // runs)
                times[name].append((time.perf_counter() - start) * 1000)
        look_up(drumlin, "copied", 0)
    return [
        Operation(name, target_ms, statistics.median(times[name]), max(times[name]))
        for name, target_ms, _ in operations
    ]
