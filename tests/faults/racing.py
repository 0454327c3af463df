"""Writers, readers, clones, streams and maintenance that race on tables with no retention.

Each writer owns some rows of two tables, and its statements follow from the seed. So any process
can work out what a writer's rows are after each of its steps. Whatever anyone reads must be one of
those states: no earlier than the last step that was acknowledged before the read, and no later than
the one under way after it. Reclustering mixes all writers' rows in the same partitions.

    python -m tests.faults.racing FOLDER SEED STEPS ACTOR...
"""

import json
import mmap
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import drumlin

WRITERS = 3
# With more, a writer deletes and no longer adds.
MOST_ROWS = 16
PAUSE_S = 0.01
NO_HISTORY = "PARTITION_ROWS = 4 DATA_RETENTION_TIME_IN_DAYS = 0"
COLUMNS = "(writer INT, id INT, n INT)"
SETUP = [
    f"CREATE TRANSIENT TABLE t {COLUMNS} CLUSTER BY (n) {NO_HISTORY}",
    *(f"CREATE TRANSIENT TABLE {name} {COLUMNS} {NO_HISTORY}" for name in ("moved", "mirror")),
    f"CREATE TRANSIENT TABLE arrived {COLUMNS} DATA_RETENTION_TIME_IN_DAYS = 0",
    "CREATE STREAM changes ON TABLE t",
    "CREATE STREAM arrivals ON TABLE t APPEND_ONLY = TRUE",
]
CONSUMPTIONS = [
    """MERGE INTO mirror m
       USING (SELECT * FROM changes WHERE METADATA$ACTION = 'INSERT' OR NOT METADATA$ISUPDATE) c
       ON m.writer = c.writer AND m.id = c.id
       WHEN MATCHED AND c.METADATA$ACTION = 'DELETE' THEN DELETE
       WHEN MATCHED AND c.METADATA$ISUPDATE THEN UPDATE SET n = c.n
       WHEN NOT MATCHED THEN INSERT VALUES (c.writer, c.id, c.n)""",
    "INSERT INTO arrived SELECT writer, id, n FROM arrivals",
]
# What has been consumed and what is unread add up to t. A row that does not is in no table.
MIRROR_AND_CHANGES = """
    SELECT IFF(SUM(sign) = 1, 't', 'none'), writer, id, n FROM (
      SELECT *, 1 AS sign FROM mirror UNION ALL
      SELECT writer, id, n, IFF(METADATA$ACTION = 'INSERT', 1, -1) FROM changes)
    GROUP BY writer, id, n HAVING SUM(sign) <> 0"""


def both(schema="public"):
    return f"SELECT 't', * FROM {schema}.t UNION ALL SELECT 'moved', * FROM {schema}.moved"


@dataclass
class Step:
    statements: list  # Each with the number of rows that it changes, or None.
    rows: list  # Afterwards, as `both` gives them.


class Script:
    """One writer's steps. The first does nothing."""

    def __init__(self, seed, writer, steps):
        self.rng = random.Random(f"{seed} {writer}")
        self.writer = writer
        self.t, self.moved = {}, {}
        self.arrived = []
        self.steps = [Step([], [])]
        for _ in range(steps):
            choices = [self.update, self.delete, self.move, self.roll_back]
            if len(self.t) < MOST_ROWS:
                choices += [self.insert, self.insert, self.merge]
            statements = self.rng.choice(choices)()
            tables = {"t": self.t, "moved": self.moved}
            rows = [(name, writer, *row) for name in tables for row in tables[name].items()]
            self.steps.append(Step(statements, sorted(rows)))

    def some(self):
        """A filter, and the ids in t that it takes."""
        rest = self.rng.randrange(3)
        where = f"WHERE writer = {self.writer} AND id % 3 = {rest}"
        return where, [i for i in self.t if i % 3 == rest]

    def put(self, old_ids, count):
        new_ids = range(len(self.arrived), len(self.arrived) + count)
        rows = [(self.writer, i, self.rng.randrange(100)) for i in [*old_ids, *new_ids]]
        self.t |= {i: n for _, i, n in rows}
        self.arrived += rows[len(old_ids) :]
        return ", ".join(map(str, rows)), len(rows)

    def insert(self):
        values, count = self.put([], self.rng.randint(1, 6))
        return [(f"INSERT INTO t VALUES {values}", count)]

    def merge(self):
        values, count = self.put(self.some()[1], 2)
        sql = f"""MERGE INTO t USING (VALUES {values}) AS v (w, i, m) ON writer = w AND id = i
                  WHEN MATCHED THEN UPDATE SET n = m
                  WHEN NOT MATCHED THEN INSERT VALUES (w, i, m)"""
        return [(sql, count)]

    def update(self):
        where, ids = self.some()
        self.t |= {i: (self.t[i] + 37) % 100 for i in ids}
        return [(f"UPDATE t SET n = (n + 37) % 100 {where}", len(ids))]

    def delete(self):
        where, ids = self.some()
        self.t = {i: n for i, n in self.t.items() if i not in ids}
        return [(f"DELETE FROM t {where}", len(ids))]

    def move(self):
        where, ids = self.some()
        replaced, self.moved = len(self.moved), {i: self.t.pop(i) for i in ids}
        return [
            ("BEGIN", None),
            (f"UPDATE t SET n = n + 100 {where}", len(ids)),
            (f"DELETE FROM moved WHERE writer = {self.writer}", replaced),
            (f"INSERT INTO moved SELECT writer, id, n - 100 FROM t {where}", len(ids)),
            (f"DELETE FROM t {where}", len(ids)),
            ("COMMIT", None),
        ]

    def roll_back(self):
        return [
            ("BEGIN", None),
            (f"INSERT INTO t VALUES ({self.writer}, -1, 0)", 1),
            (f"DELETE FROM t WHERE writer = {self.writer}", len(self.t) + 1),
            ("ROLLBACK", None),
        ]


class Race:
    """One process's part. A mapped file has each writer's acknowledged steps, then a stop flag."""

    def __init__(self, folder, seed, steps):
        self.folder = Path(folder)
        self.steps = steps
        self.scripts = [Script(seed, writer, steps) for writer in range(WRITERS)]
        self.counts = Counter()
        with (self.folder / "progress").open("a+b") as file:
            file.truncate(8 * (WRITERS + 1))
            self.shared = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

    def open(self):
        """A database of its own, whose cache cannot stand in for a deleted file."""
        key = self.folder / "key"
        db = drumlin.connect(self.folder / "db", threads=2, key_file=key if key.exists() else None)
        db.sql("ALTER SESSION SET USE_CACHED_RESULT = FALSE")
        return db

    def progress(self):
        return self.shared[:WRITERS].tolist()

    def is_on(self):
        return min(self.progress()) < self.steps and not self.shared[WRITERS]

    def stop(self):
        self.shared[WRITERS] = 1

    def run(self, actors):
        """Each actor gets a thread, and a connection to one open database."""

        def act(name, db):
            try:
                with db:
                    if name.startswith("writer"):
                        return self.write(db, int(name[-1]))
                    while True:
                        getattr(self, name)(db)
                        self.counts[name] += 1
                        if not self.is_on():
                            return None
                        time.sleep(PAUSE_S)
            except BaseException:
                self.stop()
                raise

        with self.open() as db, ThreadPoolExecutor(len(actors)) as pool:
            list(pool.map(act, actors, [db.connect() for _ in actors]))

    def judge(self, rows, before, after, tables=("t", "moved")):
        for writer, script in enumerate(self.scripts):
            own = sorted(row for row in rows if row[1] == writer)
            possible = script.steps[before[writer] : after[writer] + 2]
            states = ([row for row in step.rows if row[0] in tables] for step in possible)
            assert own in states, f"wrong rows between steps {before} and {after}: {own}"

    def outlive_changes(self, db):
        """Returns once the files that were in use have been replaced, and are due for deletion."""
        due = sum(self.progress()) + WRITERS
        while self.is_on() and sum(self.progress()) < due:
            time.sleep(PAUSE_S)
        self.maintain(db)

    def write(self, db, writer):
        db.sql(f"ALTER SESSION SET AUTO_RECLUSTER = {writer == 0}")
        for step in self.scripts[writer].steps[1:]:
            if not self.is_on():
                return
            for sql, rows in step.statements:
                changed = db.sql(sql).rows_changed
                assert changed == rows, f"wrong rows: {changed} and not {rows} for {sql}"
            self.shared[writer] += 1
            self.counts["write"] += 1

    def read(self, db):
        """It may be answered from the result cache."""
        before = self.progress()
        rows = db.sql(both()).fetchall()
        self.judge(rows, before, self.progress())

    def hold(self, db):
        """One holder at a time, so that none is saved by another's lease or cache."""
        holders = [self.hold_result, self.hold_table, self.hold_changes, self.hold_begun_result]
        with self.open() as own:
            before = self.progress()
            finish, tables = holders[self.counts["hold"] % len(holders)](own)
            after = self.progress()
            self.outlive_changes(db)
            self.judge(finish(), before, after, tables)

    def hold_result(self, own):
        return own.sql(both()).fetchall, ["t", "moved"]

    def hold_begun_result(self, own):
        result = own.sql(both())
        first = result.fetchmany(1)
        return lambda: first + result.fetchall(), ["t", "moved"]

    def hold_table(self, own, name="t"):
        pinned = own.table(name)
        return lambda: [("t", *row) for row in pinned.scan().read().fetchall()], ["t"]

    def hold_changes(self, own):
        return own.sql(MIRROR_AND_CHANGES).fetchall, ["t"]

    def clone(self, db):
        """Each clone outlives its source, and the last is read after it was dropped too."""
        before = self.progress()
        db.sql("CREATE TRANSIENT TABLE child CLONE t")
        after = self.progress()
        self.outlive_changes(db)
        db.sql("CREATE TRANSIENT TABLE grandchild CLONE child")
        db.sql("UPDATE child SET n = -1 WHERE id % 2 = 0")
        db.recluster("grandchild")
        db.sql("CREATE OR REPLACE TRANSIENT TABLE child CLONE grandchild")
        db.sql("DROP TABLE grandchild")
        with self.open() as own:
            finish, tables = self.hold_table(own, "child")
            db.sql("DROP TABLE child")
            self.maintain(db)
            self.judge(finish(), before, after, tables)

    def clone_schema(self, db):
        before = self.progress()
        db.sql("CREATE SCHEMA copy CLONE public")
        after = self.progress()
        db.sql("CREATE SCHEMA copy_of_copy CLONE copy")
        db.sql("USE SCHEMA public")
        db.sql("DROP SCHEMA copy")
        self.outlive_changes(db)
        with self.open() as own:
            self.judge(own.sql(both("copy_of_copy")).fetchall(), before, after)
        db.sql("DROP SCHEMA copy_of_copy")

    def consume(self, db):
        for sql in CONSUMPTIONS:
            try:
                db.sql(sql)
            except drumlin.ConflictError as error:
                assert "consumed" in str(error), error

    def read_stream(self, db):
        before = self.progress()
        rows = db.sql(MIRROR_AND_CHANGES).fetchall()
        self.judge(rows, before, self.progress(), ["t"])

    def recluster(self, db):
        self.counts["partitions reclustered"] += db.recluster("t").partitions_removed

    def maintain(self, db):
        report = db.maintain()
        self.counts["files deleted"] += report.files_deleted
        self.counts["files spared for readers"] += report.files_in_use

    def check(self, db):
        assert db.check().problems == ()

    def rekey(self, db):
        db.rekey()
        self.outlive_changes(db)

    def set_up(self):
        with self.open() as db:
            for sql in SETUP:
                db.sql(sql)

    def judge_the_end(self):
        with self.open() as db:
            self.consume(db)
            self.read(db)
            self.read_stream(db)
            arrived = sorted(row for script in self.scripts for row in script.arrived)
            assert sorted(db.sql("SELECT * FROM arrived").fetchall()) == arrived, "wrong rows"
            db.maintain()
            self.check(db)
            [(active,)] = db.sql(
                "SELECT SUM(active_bytes) FROM information_schema.table_storage_metrics"
            ).fetchall()
        assert sum(file.stat().st_size for file in (self.folder / "db/data").iterdir()) == active


if __name__ == "__main__":
    race = Race(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    race.run(sys.argv[4:])
    print(json.dumps(race.counts))
