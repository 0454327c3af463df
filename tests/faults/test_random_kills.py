"""SIGKILL at random moments of a process that writes without end, and then takes up its work again.

Unlike a kill between two steps, one of these can cut a write short, or hit SQLite's shared memory.
"""

import contextlib
import copy
import os
import random
import signal
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pytest

import drumlin
from tests import soak
from tests.faults.injection import Child, preloaded, trial

KILLS_PER_DATABASE = 25
SETUP = (
    "CREATE TRANSIENT TABLE t (k BIGINT, v BIGINT) CLUSTER BY (v) PARTITION_ROWS = 8"
    " DATA_RETENTION_TIME_IN_DAYS = 0",
    "CREATE TRANSIENT TABLE c CLONE t",
    "CREATE TABLE log (k BIGINT, v BIGINT)",
    "CREATE TABLE sink CLONE log",
    "CREATE STREAM s ON TABLE log",
)
TABLES = ("t", "c", "log", "sink", "s")


# Each kind of work changes the database if it has one, and else the model: a dict of each table to
# its rows, with the secondary's under "b".
def load(n, db=None, model=None):
    rows = [(100 * n + i, 37 * (n + i) % 50) for i in range(10)]
    if db:
        db.load("t", pa.table(list(zip(*rows, strict=True)), names=["k", "v"]))
    else:
        model["t"] += rows


def transaction(n, db=None, model=None):
    if db:
        changes = (
            f"UPDATE t SET v = v + 1 WHERE k % 3 = {n % 3}",
            f"INSERT INTO log VALUES ({n}, 0)",
        )
        for sql in ("BEGIN", *changes, "COMMIT"):
            db.sql(sql)
    else:
        model["t"] = [(k, v + (k % 3 == n % 3)) for k, v in model["t"]]
        model["log"].append((n, 0))
        model["s"].append((n, 0))


def delete(n, db=None, model=None):
    if db:
        db.sql(f"DELETE FROM t WHERE k % 2 = {n % 2}")
    else:
        model["t"] = [(k, v) for k, v in model["t"] if k % 2 != n % 2]


def consume(_, db=None, model=None):
    if db:
        db.sql("INSERT INTO sink SELECT k, v FROM s")
    else:
        model["sink"], model["s"] = model["sink"] + model["s"], []


def clone(_, db=None, model=None):
    if db:
        db.sql("CREATE OR REPLACE TRANSIENT TABLE c CLONE t")
    else:
        model["c"] = list(model["t"])


def replicate(_, db=None, model=None):
    if db:
        db.replicate(Path(db.path).with_name("b"))
    else:
        model["b"] = {table: sorted(model[table]) for table in TABLES}


def recluster(_, db=None, model=None):
    if db:
        db.recluster("t")


def maintain(_, db=None, model=None):
    if db:
        db.maintain()


WORK = (
    load,
    load,
    transaction,
    transaction,
    delete,
    consume,
    clone,
    replicate,
    recluster,
    maintain,
)


def work_of(n):
    return random.Random(f"{soak.SEED} {n}").choice(WORK)


def advanced(model, numbers):
    model = copy.deepcopy(model)
    for n in numbers:
        work_of(n)(n, model=model)
    return model | {table: sorted(model[table]) for table in TABLES}


def rows_of(db):
    report = db.check()
    assert report.ok, report.problems
    return {table: sorted(db.sql(f"SELECT k, v FROM {table}").fetchall()) for table in TABLES}


class History:
    def __init__(self, folder, first):
        self.folder, self.next = Path(tempfile.mkdtemp(dir=folder)), first
        with self.connect() as db:
            for sql in SETUP:
                db.sql(sql)
            replicate(0, db)
        self.model = {table: [] for table in TABLES} | {"b": {table: [] for table in TABLES}}

    def connect(self, name="a"):
        return drumlin.connect(self.folder / name, threads=2)

    def write(self, say):
        with self.connect() as db:
            while True:
                work_of(self.next)(self.next, db)
                say(self.next)
                self.next += 1

    def kill(self, delay_s, is_watched):
        child = Child(self.write)
        with self.connect() if is_watched else contextlib.nullcontext() as watcher:
            if watcher:
                watcher.sql("SHOW TABLES").close()
            child.go()
            time.sleep(delay_s)
            os.kill(child.pid, signal.SIGKILL)
            acknowledged = len(child.finish())
            with watcher.connect() if watcher else self.connect() as db, self.connect("b") as b:
                seen = rows_of(db) | {"b": rows_of(b)}
        self.compare(seen, acknowledged)
        return acknowledged

    def compare(self, seen, acknowledged):
        for done in (acknowledged, acknowledged + 1):
            if advanced(self.model, range(self.next, self.next + done)) == seen:
                self.model, self.next = seen, self.next + done
                return
        raise AssertionError(f"a wrong state, {acknowledged} after work {self.next}: {seen}")


def kill_at_random(folder):
    chance = random.Random(soak.SEED)
    for kill in range(soak.size(12, 1000)):
        if kill % KILLS_PER_DATABASE == 0:
            history = History(folder, first=1000 * kill)
            longest_s = 0.04
        with trial(f"kill {kill}, in {history.folder}"):
            acknowledged = history.kill(chance.uniform(0, longest_s), chance.random() < 0.5)
        # So that most kills come after some commits, however fast or busy the machine is.
        longest_s = min(longest_s * (1.3 if acknowledged < 2 else 0.9), 2)
        soak.tally("kills at a random moment")
        soak.tally("pieces of work acknowledged before those", acknowledged)


def test_no_acknowledged_commit_is_lost(tmp_path_factory):
    preloaded(tmp_path_factory, kill_at_random)


def lose_a_commit(folder):
    first = next(n for n in range(100) if work_of(n) is load)
    history = History(folder, first)
    with history.connect() as db, history.connect("b") as b:
        seen = rows_of(db) | {"b": rows_of(b)}
    history.compare(seen, acknowledged=0)
    with pytest.raises(AssertionError, match="a wrong state"):
        history.compare(seen, acknowledged=1)


def test_a_lost_commit_is_noticed(tmp_path_factory):
    preloaded(tmp_path_factory, lose_a_commit)
