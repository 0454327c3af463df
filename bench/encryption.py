"""Times lineitem encrypted and plain, in turns: loads, warm and cold queries, and key changes."""

import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import drumlin
from bench import loading
from bench.answers import find_difference
from bench.printing import MEGABYTE, print_conditions, print_table
from bench.suite import Query

LOADS = 3


def _ms(db: drumlin.Connection, sql: str) -> float:
    start = time.perf_counter()
    db.sql(sql).fetchall()
    return (time.perf_counter() - start) * 1000


def _drop_memory_cache(db: drumlin.Connection) -> None:
    """By a resize, which unlike SUSPEND leaves the page cache alone."""
    db.sql("ALTER WAREHOUSE compute_wh SET DISK_CACHE_LIMIT = 0")
    db.sql("ALTER WAREHOUSE compute_wh UNSET DISK_CACHE_LIMIT")


def _time_query(sql: str, dbs: Sequence[drumlin.Connection], runs: int) -> list[float]:
    """The medians of each database: warm, then from the page cache, then cold."""
    times: list[list[list[float]]] = [[[] for _ in dbs] for _ in range(3)]
    warm, paged, cold = times
    turns = list(enumerate(dbs))
    for _ in range(runs):
        turns.reverse()
        for side, db in turns:
            db.sql("ALTER WAREHOUSE compute_wh SUSPEND")
            loading.evict(Path(str(db.path)) / "data")
            cold[side].append(_ms(db, sql))
            _drop_memory_cache(db)
            paged[side].append(_ms(db, sql))
            warm[side].append(_ms(db, sql))
    return [statistics.median(side) for kind in times for side in kind]


def _row(name: str, pairs: Sequence[float], digits: int = 1) -> list[str]:
    row = [name]
    for plain, sealed in zip(pairs[::2], pairs[1::2], strict=True):
        row += [f"{plain:.{digits}f}", f"{sealed:.{digits}f}", f"{sealed / plain:.2f}"]
    return row


def _compare_loads(parquet: Path, plain: Path, sealed: Path, key: Path, threads: int) -> None:
    seconds: list[list[float]] = [[], []]
    for _ in range(LOADS):
        seconds[0].append(loading.load_drumlin(parquet, plain, threads).seconds)
        seconds[1].append(
            loading.load_drumlin(parquet, sealed, threads, f"--key-file={key}").seconds
        )
    rows = [
        _row("time, s", [statistics.median(side) for side in seconds], 2),
        _row("size on disk, MB", [loading.size_on_disk(db) / MEGABYTE for db in (plain, sealed)]),
    ]
    print_table(["load", "plain", "encrypted", "ratio"], rows)


def report(data: Path, scale: float, threads: int, runs: int, queries: Sequence[Query]) -> bool:
    """Returns whether all answers agree, and the cold runs were cold."""
    print_conditions(f"TPC-H at scale factor {scale:g}", threads)
    folder = data / f"encryption-sf{scale:g}"
    loading.remove(folder)
    folder.mkdir(parents=True)
    plain, sealed, key, next_key = (folder / name for name in ("plain", "sealed", "a.key", "b.key"))
    for path in (key, next_key):
        drumlin.new_key_file(path)
    _compare_loads(loading.table_parquet("lineitem", scale), plain, sealed, key, threads)
    for database in (plain, sealed):
        loading.evict(database)
        if not loading.is_evicted(database / "data"):
            print(f"\n{database} cannot be evicted from the page cache; name another with --data.")
            return False

    with (
        drumlin.connect(plain, threads=threads) as a,
        drumlin.connect(sealed, threads=threads, key_file=key) as b,
    ):
        for db in (a, b):
            db.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")
        medians = {query.name: _time_query(query.sql, (a, b), runs) for query in queries}
        means = [
            statistics.geometric_mean(column) for column in zip(*medians.values(), strict=True)
        ]
        kinds = ("warm", "page cache", "cold")
        header = [name for kind in kinds for name in (f"{kind}, ms", "encrypted", "ratio")]
        rows = [_row(name, times) for name, times in medians.items()]
        print_table(["query", *header], [*rows, _row("**geometric mean**", means)])

        start = time.perf_counter()
        b.rotate_key(next_key)
        rotate_ms = (time.perf_counter() - start) * 1000
        rekey = b.rekey()
        print(
            f"\nMedians of {runs} interleaved runs. A rotation took {rotate_ms:.0f} ms, and a "
            f"rekey of {rekey.bytes_rewritten / MEGABYTE:.0f} MB {rekey.elapsed_ms / 1000:.2f} s."
        )
        agree = True
        for query in queries:
            answers = a.sql(query.sql).fetchall(), b.sql(query.sql).fetchall()
            if difference := find_difference(*answers, query.is_ordered):
                print(f"{query.name}: {difference}")
                agree = False
    return agree
