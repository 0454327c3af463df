"""Loads rows from Arrow, queries them with a parameter, and scans the table in splits."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

import drumlin

ids = range(100_000)
orders = pa.table({"day": [i % 100 for i in ids], "cents": [i * 7 % 5_000 for i in ids]})

# Without a path, the database is a temporary one.
with drumlin.connect(memory_limit="500MB") as db:
    db.load("orders", orders, cluster_by="day", partition_rows=10_000)

    result = db.sql("SELECT COUNT(*), SUM(cents) FROM orders WHERE day = ?", [42])
    [(count, cents)] = result.fetchall()
    scanned, total = result.profile["partitions_scanned"], result.profile["partitions_total"]
    print(f"day 42: {count} orders, {cents} cents; scanned {scanned} of {total} partitions")

    scan = db.table("orders").scan(columns=["cents"], filter="day >= ?", parameters=[70])
    with ThreadPoolExecutor() as pool:
        parts = list(pool.map(lambda i: scan.read_split(i).to_arrow(), range(scan.splits)))
    print(f"from day 70: {pa.concat_tables(parts).num_rows} rows in {len(parts)} splits")
