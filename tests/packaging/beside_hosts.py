"""Imports the modules that it is given, in order and using each at once, then uses all together."""

import hashlib
import importlib
import sqlite3
import sys

FIRST_USES = {
    "drumlin": lambda drumlin: drumlin.connect().sql("SELECT 1").fetchall(),
    "duckdb": lambda duckdb: duckdb.sql("SELECT 1").fetchall(),
    "polars": lambda polars: polars.select(1).rows(),
    "pyarrow": lambda pyarrow: [tuple(pyarrow.array([1]).to_pylist())],
}
for name in sys.argv[1:]:
    assert FIRST_USES[name](importlib.import_module(name)) == [(1,)]
drumlin, duckdb, pl, pa = (sys.modules[name] for name in FIRST_USES)

db = drumlin.connect()
db.load("t", pa.table({"i": range(50_000)}), partition_rows=10_000)
db.load("t", pl.DataFrame({"i": range(50_000, 75_000)}))
db.load("t", duckdb.sql("SELECT range AS i FROM range(75000, 100000)"))
assert db.sql("SELECT SUM(i) FROM t").fetchall() == [(sum(range(100_000)),)]

table = db.table("t")
assert table.to_duckdb(duckdb.connect()).filter("i < 100").sum("i").fetchall() == [(4950,)]
assert table.last_profile["partitions_scanned"] == 1
assert table.lazy().filter(pl.col("i") < 15_000).collect().height == 15_000
assert table.last_profile["partitions_scanned"] == 2
assert table.to_arrow().num_rows == 100_000

# Python has its own OpenSSL and SQLite.
assert db.sql("SELECT SHA2('a')").fetchall() == [(hashlib.sha256(b"a").hexdigest(),)]
assert sqlite3.connect(":memory:").execute("SELECT 1").fetchall() == [(1,)]
