"""Times loads of TPC-H's lineitem from memory, beside the load of its Parquet file.

./dev run python -m bench.arrow_load
"""

import argparse
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import drumlin
from bench import loading
from bench.printing import print_table

SMALL_BATCH_ROWS = 2048
_TOTALS = "SELECT COUNT(*), SUM(l_extendedprice), SUM(LENGTH(l_comment)), MAX(l_shipdate) FROM t"


def compare(parquet: Path, runs: int) -> bool:
    """Returns whether every source gave the same totals."""
    table = pq.read_table(parquet)
    sources: dict[str, Any] = {
        "Parquet file": parquet,
        "pyarrow table": table,
        f"batches of {SMALL_BATCH_ROWS}": pa.Table.from_batches(table.to_batches(SMALL_BATCH_ROWS)),
        "Polars frame": pl.DataFrame(table),
    }
    seconds: dict[str, list[float]] = {name: [] for name in sources}
    totals = set()
    for _ in range(runs):
        for name, source in sources.items():
            with drumlin.connect() as db:
                start = time.perf_counter()
                db.load("t", source)
                seconds[name].append(time.perf_counter() - start)
                totals.add(db.sql(_TOTALS).fetchone())
    medians = {name: statistics.median(found) for name, found in seconds.items()}
    rows = [[name, f"{s:.2f}", f"{medians['Parquet file'] / s:.2f}"] for name, s in medians.items()]
    print_table([f"{len(table):,} rows from", f"median of {runs}, s", "speed-up"], rows)
    return len(totals) == 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H scale factor (default: 1)")
    parser.add_argument("--runs", type=int, default=5, help="loads of each source (default: 5)")
    arguments = parser.parse_args()
    if not compare(loading.table_parquet("lineitem", arguments.scale), arguments.runs):
        sys.exit("error: the loaded tables differ")
