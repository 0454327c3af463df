"""No row is lost, doubled or revived while everything runs at once. racing.py has the rules."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import drumlin
from tests import soak
from tests.faults.racing import Race

STEPS = soak.size(12, 120)
PROCESSES = [
    ["writer0", "consume", "hold", "recluster", "clone_schema"],
    ["writer1", "consume", "clone", "read", "check"],
    ["writer2", "maintain", "read_stream", "recluster"],
]


def run_in_processes(race, groups):
    command = [sys.executable, "-m", "tests.faults.racing", race.folder, soak.SEED, race.steps]
    processes = [
        subprocess.Popen(
            [*map(str, command), *actors], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE
        )
        for actors in groups
    ]
    try:
        while any(process.poll() is None for process in processes):
            # One that crashes cannot tell the others to stop.
            if any(process.poll() for process in processes):
                race.stop()
            time.sleep(0.05)
    finally:
        race.stop()
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(groups)
    race.counts = sum((Counter(json.loads(output)) for output in outputs), Counter())


@pytest.mark.parametrize("where", ["threads", "processes", "encrypted"])
def test_no_row_is_lost_doubled_or_revived(tmp_path, where):
    groups = PROCESSES
    if where == "encrypted":
        (tmp_path / "key").write_bytes(random.Random(1).randbytes(32))
        groups = [[*PROCESSES[0], "rekey"], PROCESSES[1] + PROCESSES[2]]
    race = Race(tmp_path, soak.SEED, STEPS)
    race.set_up()
    if where == "threads":
        race.run([actor for group in groups for actor in group])
    else:
        run_in_processes(race, groups)
    race.judge_the_end()
    assert race.counts["write"] == 3 * STEPS and race.counts["files deleted"] > 0
    for what, count in race.counts.items():
        soak.tally(f"races: {what}", count)


def test_a_rekey_that_waits_for_a_reader_lets_writers_through(tmp_path):
    (tmp_path / "key").write_bytes(random.Random(1).randbytes(32))
    where = [tmp_path / "db", "--key-file", tmp_path / "key"]
    subprocess.run(["drumlin", "sql", *where, "CREATE TABLE t AS SELECT 1 AS n"], check=True)
    catalog = tmp_path / "db/catalog.sqlite"
    with closing(sqlite3.connect(catalog)) as reader, closing(sqlite3.connect(catalog)) as watcher:
        reader.execute("BEGIN").execute("SELECT * FROM encryption").fetchall()
        with subprocess.Popen(["drumlin", "keys", "rekey", *where]) as rekey:
            is_at_its_end = "SELECT has_old_copies AND NOT is_rekeying FROM encryption"
            while rekey.poll() is None and watcher.execute(is_at_its_end).fetchall() != [(1,)]:
                time.sleep(0.01)
            subprocess.run(["drumlin", "sql", *where, "INSERT INTO t VALUES (2)"], check=True)
            assert rekey.poll() is None
            reader.rollback()
        assert rekey.returncode == 0


@pytest.fixture
def finished(tmp_path):
    race = Race(tmp_path, 1, 8)
    race.set_up()
    race.run(["writer0", "writer1", "writer2"])
    return race


@pytest.mark.parametrize("fault", ["lost", "doubled", "revived"])
def test_the_judge_notices_a_planted_row(finished, fault):
    with finished.open() as db:
        finished.read(db)
        rows = db.sql("SELECT * FROM t").fetchall()
        ids = {row[:2] for row in rows}
        gone = next(row for each in finished.scripts for row in each.arrived if row[:2] not in ids)
        db.sql(
            f"DELETE FROM t WHERE writer = {rows[0][0]} AND id = {rows[0][1]}"
            if fault == "lost"
            else f"INSERT INTO t VALUES {rows[0] if fault == 'doubled' else gone}"
        )
        with pytest.raises(AssertionError, match="wrong rows"):
            finished.read(db)


@pytest.mark.parametrize("holder", range(3), ids=["result", "table", "changes"])
def test_a_holder_notices_files_that_were_deleted_under_it(finished, holder):
    def ignore_leases(db):
        db.sql("UPDATE t SET n = n + 1")
        finished.consume(db)
        for lease in (finished.folder / "db/leases").glob("*.reader"):
            lease.unlink()
        db.maintain()

    finished.counts["hold"] = holder
    finished.outlive_changes = ignore_leases
    with finished.open() as db, pytest.raises(drumlin.CorruptionError, match="is missing"):
        finished.hold(db)
