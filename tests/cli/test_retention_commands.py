"""maintain and recover, beside other processes and after their deaths; transactions left open."""

import json
import os
import signal
import sqlite3
import subprocess

import pytest

from tests.catalog_edits import edited

NO_HISTORY = "CREATE TRANSIENT TABLE t DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 1 AS i"


def session(drumlin, *statements):
    """A running `drumlin sql` that has done the statements."""
    process = drumlin.start("sql", "--format", "json")
    for statement in statements:
        process.stdin.write(f"{statement};\n".encode())
        process.stdin.flush()
        assert process.stdout.readline(), process.stderr.read()
    return process


def kill(process):
    process.kill()
    process.communicate()


def test_maintain_reports_in_each_format(drumlin):
    drumlin.run("sql", NO_HISTORY)
    assert drumlin.run("maintain").stdout == "Nothing to delete.\n"
    size = drumlin.data_files()[0].stat().st_size
    drumlin.run("sql", "UPDATE t SET i = 2")
    drumlin.write("db/data/notes.txt", "mine")
    report = drumlin.json("maintain")
    assert (report["files_deleted"], report["bytes_deleted"]) == (1, size)
    assert report["foreign_files"] == ["notes.txt"]
    drumlin.run("sql", "DROP TABLE t")
    text = drumlin.run("maintain").stdout
    assert text.startswith("Deleted 1 file") and "1 dropped table" in text and "notes.txt" in text
    header, row = drumlin.run("maintain", "--format", "csv").stdout.splitlines()
    assert header.startswith("files_deleted,bytes_deleted,") and row.startswith("0,0,")


def test_maintain_makes_no_database(drumlin):
    assert "no database" in drumlin.run("maintain", status=1).stderr
    assert not drumlin.db.exists()
    assert "--watch" in drumlin.run("maintain", "--interval", 5, status=2).stderr


def test_what_a_killed_session_wrote_goes_only_after_its_death(drumlin):
    drumlin.run("sql", NO_HISTORY)
    process = session(
        drumlin, "CREATE TEMPORARY TABLE x AS SELECT 1 a", "BEGIN", "INSERT INTO t VALUES (2)"
    )
    assert drumlin.json("maintain")["files_deleted"] == 0
    kill(process)
    report = drumlin.json("maintain")
    assert (report["files_deleted"], report["orphans_deleted"]) == (2, 1)
    assert list((drumlin.db / "leases").iterdir()) == []
    assert drumlin.rows("SELECT i FROM t") == [[1]]
    assert drumlin.json("check")["notes"] == []


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_query_in_another_process_keeps_its_files(drumlin, is_killed):
    drumlin.numbers(400_000, "--partition-rows", 10_000)
    drumlin.run("sql", NO_HISTORY.replace(" t ", " u ").replace("1 AS i", "i FROM t"))
    # The full pipe stops it part way.
    process = drumlin.start("sql", "SELECT i FROM u", "--format", "csv")
    assert process.stdout.readline() == b"i\n"
    drumlin.run("sql", "DROP TABLE u")
    report = drumlin.json("maintain")
    assert report["files_deleted"] == 0 and report["files_in_use"] > 0
    if is_killed:
        kill(process)
    else:
        assert len(process.stdout.read().splitlines()) == 400_000
        process.communicate()
        assert process.returncode == 0
    assert drumlin.json("maintain")["files_deleted"] == report["files_in_use"]


@pytest.mark.parametrize("damage", ["overwritten", "missing", "lost rows"])
def test_a_damaged_catalog_stops_all_deletion(drumlin, damage):
    drumlin.run("sql", NO_HISTORY + "; UPDATE t SET i = 2")
    catalog = drumlin.db / "catalog.sqlite"
    if damage == "overwritten":
        catalog.write_bytes(b"x" * 8192)
    elif damage == "missing":
        catalog.unlink()
    else:
        with edited(drumlin.db) as connection:
            connection.executescript("DELETE FROM table_files; DELETE FROM files")
    files = drumlin.data_files()
    assert "catalog.sqlite" in drumlin.run("maintain", status=1).stderr
    assert drumlin.data_files() == files


def test_watch_reports_later_work_and_stops_at_ctrl_c(drumlin):
    drumlin.run("sql", NO_HISTORY)
    process = drumlin.start("maintain", "--watch", "--interval", 1, "--format", "json")
    try:
        assert json.loads(process.stdout.readline())["files_deleted"] == 0
        drumlin.run("sql", "DELETE FROM t")
        assert json.loads(process.stdout.readline())["files_deleted"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    finally:
        kill(process)


def test_recover_reads_a_dropped_table_from_the_fail_safe(drumlin):
    drumlin.run("sql", "CREATE TABLE t DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 7 AS i")
    [[time]] = drumlin.rows("SELECT CURRENT_TIMESTAMP")
    drumlin.run("sql", "DROP TABLE t")
    drumlin.run("sql", "UNDROP TABLE t", status=1)
    drumlin.run("maintain")
    assert drumlin.json("recover", "t", "--at", time, "--as", "a")["rows"] == 1
    text = drumlin.run("recover", "t", "--at", time, "--as", "b").stdout
    assert text.startswith("Recovered 1 row of t into new table b")
    assert drumlin.rows("SELECT i FROM a") == [[7]]
    assert len(drumlin.data_files()) == 1
    assert "noon" in drumlin.run("recover", "t", "--at", "noon", "--as", "c", status=2).stderr
    assert "--as" in drumlin.run("recover", "t", "--at", time, status=2).stderr


def test_history_is_shared_and_waits_for_no_writer(drumlin):
    drumlin.run("sql", NO_HISTORY)
    writer = sqlite3.connect(drumlin.db / "catalog.sqlite")
    writer.execute("BEGIN IMMEDIATE")
    statement = drumlin.json("sql", "SELECT i FROM t")["statement_id"]
    assert drumlin.rows(
        f"SELECT QUERY_TEXT FROM INFORMATION_SCHEMA.QUERY_HISTORY WHERE QUERY_ID = '{statement}'"
    ) == [["SELECT i FROM t"]]
    writer.close()


def test_a_read_only_database_is_queried_without_a_trace(drumlin):
    drumlin.run("sql", NO_HISTORY)
    paths = sorted([drumlin.db, *drumlin.db.rglob("*")])
    for path in paths:
        path.chmod(0o555)
    sizes = [path.stat().st_size for path in paths]
    # Root would write regardless.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        return subprocess.run(prefix + drumlin.command(*arguments), capture_output=True, text=True)

    query = run("sql", "SELECT COUNT(*) FROM t, INFORMATION_SCHEMA.QUERY_HISTORY", "--format=csv")
    assert query.stdout.split() == ["COUNT(*)", "1"], query.stderr
    assert "read-only" in run("maintain").stderr
    assert sorted([drumlin.db, *drumlin.db.rglob("*")]) == paths
    assert [path.stat().st_size for path in paths] == sizes


@pytest.mark.parametrize(("last", "status"), [("SELECT 1", 0), ("SELECT nope", 1)])
def test_a_script_that_leaves_a_transaction_open_says_so(drumlin, last, status):
    assert drumlin.run("sql", NO_HISTORY + "; BEGIN; COMMIT").stderr == ""
    done = drumlin.run("sql", f"BEGIN; DELETE FROM t; {last}", status=status)
    assert "rolled back" in done.stderr
    assert drumlin.rows("SELECT i FROM t") == [[1]]


def test_the_prompt_shows_an_open_transaction(drumlin, terminal):
    drumlin.run("sql", NO_HISTORY)
    shell = terminal("sql")
    shell.prompt()
    shell.enter("BEGIN;", prompt="drumlin*> ")
    shell.enter("ROLLBACK;")
    shell.enter("BEGIN;", prompt="drumlin*> ")
    shell.send(".quit\r")
    assert "rolled back" in shell.finish()
