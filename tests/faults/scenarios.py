"""The work that faults interrupt. A new row in SCENARIOS meets every kind of fault.

An action is a statement, or a function of a connection and the Stage.
"""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

import drumlin


@dataclass(frozen=True)
class Scenario:
    # At most one of the actions commits a change of rows.
    actions: tuple
    before: tuple = ()
    # The databases that it touches. It connects to the first, and `before` to "a".
    folders: tuple = ("a",)
    changes: bool = True
    is_encrypted: bool = False
    options: dict = field(default_factory=lambda: {"threads": 1})
    # More statements, whose answers or errors are part of the state.
    probes: tuple = ()
    # Words of a step's description that the scenario is there to reach.
    reaches: str = "-wal"


def write_inputs(folder):
    """Beside the disk that fails."""
    keys = [7 * i % 12 for i in range(12)]
    pq.write_table(pa.table({"k": keys, "v": [f"row {k}" for k in keys]}), folder / "rows.parquet")
    (folder / "rows.csv").write_text("k,v\n" + "".join(f"{k + 20},more\n" for k in keys))
    numbers = range(20_000)
    wide = {"k": [7919 * i % 20_011 for i in numbers], "v": [f"{i:040}" for i in numbers]}
    pq.write_table(pa.table(wide), folder / "wide.parquet")
    for key in ("old.key", "new.key"):
        drumlin.new_key_file(folder / key)


def load(table, file, **settings):
    return lambda db, stage: db.load(table, stage.inputs / file, **settings).rows


def export(file):
    return lambda db, stage: db.export("t", stage.root / file).rows


def replicate(target, **settings):
    return lambda db, stage: db.replicate(stage.root / target, **settings).tables


def at(folder, action):
    def there(_, stage):
        with stage.connect(folder) as db:
            stage.do(action, db)

    return there


def maintain(db, _):
    db.maintain()


def recluster(db, _):
    db.recluster("t")


def promote(db, _):
    db.promote()


def rekey(db, _):
    db.rekey()


def rotate(db, stage):
    db.rotate_key(stage.inputs / "new.key")


def leave_orphan(db, stage):
    """As a write does that is killed."""
    files = stage.data_files("a")
    db.sql("BEGIN")
    db.sql("INSERT INTO t VALUES (60, 'lost')")
    (name,) = stage.data_files("a") - files
    db.sql("ROLLBACK")
    (stage.root / "a/data" / name).write_bytes(b"DRUMLINP")
    (stage.root / f"a/leases/{'a' * 32}.writer").write_text(name + "\n")


def repeated(db, _):
    return db.execute_many("UPDATE t SET v = v || '+' WHERE k = ?", [[1], [2]])


TABLE = (load("t", "rows.parquet", partition_rows=4),)
UPDATE = "UPDATE t SET v = v || '!' WHERE k % 2 = 0"
STREAM = (*TABLE, "CREATE TABLE sink (k INT)", "CREATE STREAM s ON TABLE t", UPDATE)
EXPIRED = (
    *TABLE,
    UPDATE,
    "CREATE TRANSIENT TABLE u DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT * FROM t",
    "CREATE TRANSIENT TABLE gone CLONE u",
    "INSERT INTO gone VALUES (1, 'gone')",
    "DROP TABLE gone",
    "UPDATE u SET k = k + 1",
    "INSERT INTO u VALUES (50, 'small')",
    leave_orphan,
)
FAILED_OVER = (
    *TABLE,
    replicate("b"),
    UPDATE,
    at("b", promote),
    at("b", "DELETE FROM t WHERE k = 3"),
)
IS_PRIMARY = ("DELETE FROM t WHERE k = -1",)
FIRST_VERSION = ("SELECT * FROM t AT(VERSION => 1)",)
TWO_THREADS = {"threads": 2}

SCENARIOS = {
    "create": Scenario(TABLE, folders=("new/a",), reaches="rename"),
    "load": Scenario((load("t", "rows.csv"),), TABLE, options=TWO_THREADS),
    "sorted load": Scenario((load("t", "rows.csv", replace=True, cluster_by="k"),), TABLE),
    "insert": Scenario(("INSERT INTO t VALUES (20, 'new')",), TABLE),
    "update": Scenario((UPDATE,), TABLE, probes=FIRST_VERSION),
    "delete": Scenario(("DELETE FROM t WHERE k < 5",), TABLE),
    "merge": Scenario(
        (
            "MERGE INTO t USING (SELECT k + 10 AS k FROM t WHERE k < 4) n ON t.k = n.k"
            " WHEN MATCHED THEN UPDATE SET v = v || '?'"
            " WHEN NOT MATCHED THEN INSERT (k) VALUES (n.k)",
        ),
        TABLE,
    ),
    "repeated update": Scenario((repeated,), TABLE),
    "transaction": Scenario(
        (
            "BEGIN",
            "INSERT INTO t VALUES (20, 'new')",
            UPDATE,
            "INSERT INTO sink VALUES (1)",
            "COMMIT",
        ),
        STREAM,
    ),
    "stream": Scenario(("INSERT INTO sink SELECT k FROM s",), STREAM, probes=("SELECT k FROM s",)),
    "clone": Scenario(("CREATE TABLE c CLONE t",), TABLE),
    "recluster": Scenario(
        (recluster,),
        (*TABLE, "ALTER TABLE t CLUSTER BY (k)"),
        changes=False,
        probes=FIRST_VERSION,
        reaches="create a/data",
    ),
    "maintain": Scenario(
        (maintain,), EXPIRED, changes=False, probes=FIRST_VERSION, reaches="remove a/data"
    ),
    "first refresh": Scenario((replicate("b"),), TABLE, ("a", "b")),
    "refresh": Scenario((replicate("b"),), (*TABLE, replicate("b"), UPDATE), ("a", "b")),
    "promote": Scenario((promote,), (*TABLE, replicate("b")), ("b",), probes=IS_PRIMARY),
    "failback": Scenario(
        (replicate("a", discard_diverged=True),), FAILED_OVER, ("b", "a"), probes=IS_PRIMARY
    ),
    "rotate": Scenario((rotate,), TABLE, is_encrypted=True),
    "rekey": Scenario((rekey,), TABLE, changes=False, is_encrypted=True, reaches="remove a/data"),
    "export": Scenario(
        (export("t.parquet"),), (*TABLE, export("t.parquet"), UPDATE), reaches="rename"
    ),
    "text export": Scenario((export("t.csv"),), TABLE, reaches="rename"),
    "cached queries": Scenario(
        (
            "SELECT SUM(k) FROM t",
            "SELECT k, REPEAT(v, 200) FROM t",
            "SELECT COUNT(*) >= 0 FROM INFORMATION_SCHEMA.QUERY_HISTORY",
        ),
        TABLE,
        changes=False,
        reaches="rename a/results",
    ),
    "spilling": Scenario(
        (
            "SELECT MAX(n * k) FROM (SELECT k, ROW_NUMBER() OVER (ORDER BY k, v) n FROM wide)",
            "SELECT COUNT(*), SUM(a.k) FROM wide a JOIN wide b USING (v)",
        ),
        (load("wide", "wide.parquet", partition_rows=5000),),
        changes=False,
        options={"threads": 2, "memory_limit": "1MiB"},
        reaches="unnamed",
    ),
}

READING = ("export", "text export", "cached queries", "spilling")

# Planted: a fault between the two commits leaves neither the old state nor the new one.
NOT_ATOMIC = "two commits"
PLANTED = {NOT_ATOMIC: Scenario((UPDATE, "DELETE FROM t WHERE k < 5"), TABLE)}
