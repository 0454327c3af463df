"""What --key-file hides, and what it refuses."""

import json
import subprocess

import pytest
from sealed import Sealed, fingerprint, holders, key_file, open_gcm, read_keys, unseal

from tests.catalog_edits import edited

# Each value, and where a database that is not encrypted shows it. None is in another's statement.
PLANTED = {
    "aaLeastValue": {"data", "catalog.sqlite", "results"},
    "mmMiddleValue": {"data"},
    "zzGreatestValue": {"data", "catalog.sqlite"},
    "FolderOfInput": {"catalog.sqlite", "history"},
    "InViewText": {"catalog.sqlite", "history"},
    "InClusteringKey": {"catalog.sqlite", "history"},
    "InWarehouseComment": {"catalog.sqlite", "history"},
    "InQueryTag": {"history"},
    "InQueryText": {"history", "results"},
    "InLargeResult": {"results"},
    "InErrorMessage": {"history"},
}


@pytest.fixture
def db(tmp_path):
    return Sealed(tmp_path, key=key_file(tmp_path, 1))


def plant(db):
    values = ["aaLeastValue", "mmMiddleValue", "zzGreatestValue"]
    rows = "".join(f"{i * 37 % 900},{values[i % 3]}\n" for i in range(900))
    path = db.write("FolderOfInput/rows.csv", "i,s\n" + rows)
    db.run("load", "t", path, "--partition-rows", 300, "--compression", "none")
    db.run(
        "sql",
        """CREATE VIEW v AS SELECT * FROM t WHERE s <> 'InViewText';
           CREATE WAREHOUSE w COMMENT = 'InWarehouseComment';
           ALTER SESSION SET QUERY_TAG = 'InQueryTag';
           ALTER SESSION SET AUTO_RECLUSTER = FALSE;
           ALTER TABLE t CLUSTER BY (i, s = 'InClusteringKey');
           ALTER TABLE t RECLUSTER;
           SELECT MIN(s) FROM v WHERE s <> 'InQueryText';
           SELECT i, 'InLarge' || 'Result' FROM t""",
    )
    db.run("sql", "SELECT CAST('InError' || 'Message' AS INTEGER) FROM t", status=1)


def test_no_planted_value_is_anywhere_under_the_database(db):
    twin = Sealed(db.folder, "twin")
    for each in (db, twin):
        plant(each)
    sealed, plain = db.contents(), twin.contents()
    for value, places in PLANTED.items():
        assert holders(plain, value.encode()) >= places, value
        assert holders(sealed, value.encode()) == set(), value
    assert b"InClusteringKey" in plain["history/reclustering.jsonl"]
    assert {name.rpartition(".")[2] for name in sealed} >= {"shelf", "result", "jsonl", "queries"}

    for sql in (
        "SELECT s, COUNT(*), SUM(i) FROM v GROUP BY s ORDER BY s",
        "SELECT view_definition FROM information_schema.views",
        "SELECT clustering_key FROM information_schema.tables ORDER BY 1",
        "SELECT num_rows_reclustered FROM information_schema.automatic_clustering_history",
        "SELECT query_text, query_tag, error_message FROM information_schema.query_history "
        "ORDER BY start_time",
    ):
        assert db.rows(sql) == twin.rows(sql) != []
    assert "InWarehouseComment" in db.run("sql", "SHOW WAREHOUSES", "--format", "csv").stdout
    again = db.json("load", "t", db.folder / "FolderOfInput/rows.csv", "--skip-loaded")
    assert again["rows"] == 0
    assert db.json("sql", "SELECT i, 'InLarge' || 'Result' FROM t")["profile"]["result_reused"]
    assert db.json("check")["ok"]


def test_keys_form_the_hierarchy_that_the_format_describes(db):
    db.run("sql", "CREATE TABLE t AS SELECT 'one value' AS s; INSERT INTO t VALUES ('one value')")
    db.run("sql", "CREATE TABLE u AS SELECT * FROM t LIMIT 1; CREATE VIEW v AS SELECT 7")
    database, tables, files = read_keys(db)
    keys = [db.key.read_bytes(), database, *tables.values(), *files.values()]
    assert len(set(keys)) == 1 + 1 + 2 + 3
    assert all(holders(db.contents(), key) == set() for key in keys)

    chunks = set()
    for name, key in files.items():
        data = (db.db / "data" / f"{name.hex()}.partition").read_bytes()
        assert data[:16] == b"DRUMLINP\1\0\0\0\1\0\0\0"
        footer_at = len(data) - 12 - int.from_bytes(data[-12:-8], "little")
        assert b"one value" in open_gcm(key, 0, data[footer_at + 16 : -12], data[:16] + name)
        place = name + (1).to_bytes(4, "little") + (16).to_bytes(8, "little")
        assert b"one value" in open_gcm(key, 16, data[16:footer_at], place)
        chunks.add(data[16:footer_at])
    assert len(chunks) == 3
    view = bytes.fromhex(db.column("SELECT query_text FROM views")[0])
    assert b"SELECT 7" in unseal(database, "views.query_text", view[8:])


@pytest.mark.parametrize(
    "command",
    [
        ["sql", "SELECT 1"],
        ["load", "t", "numbers.csv"],
        ["export", "t", "out.csv"],
        ["check"],
        ["maintain"],
        ["clustering", "t", "--key", "i"],
    ],
    ids=lambda command: command[0],
)
def test_a_wrong_or_missing_key_is_named_and_changes_nothing(db, command):
    db.numbers(10)
    before = db.contents()
    other = key_file(db.folder, 2)
    wrong = db.having(other).run(*command, status=1).stderr
    assert "wrong key" in wrong and fingerprint(db.key) in wrong and fingerprint(other) in wrong
    missing = db.having(None).run(*command, status=1).stderr
    assert "is encrypted" in missing and "--key-file" in missing
    assert db.contents() == before
    db.run(*command)


def test_a_plain_database_refuses_a_key(db):
    db.having(None).numbers(3)
    assert "is not encrypted" in db.run("sql", "INSERT INTO t VALUES (9)", status=1).stderr
    assert db.having(None).rows("SELECT COUNT(*) FROM t") == [[3]]


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "No such file"), (b"", "has 0 bytes"), (b"k" * 31, "31"), (b"k" * 33, "more than 32")],
)
def test_a_bad_key_file_makes_no_database(db, content, reason):
    db.key = db.folder / "bad.key"
    if content is not None:
        db.key.write_bytes(content)
    assert reason in db.run("sql", "CREATE TABLE t (i INT)", status=1).stderr
    assert reason in db.run("init", status=1).stderr
    assert "name of a file" in db.having("").run("init", status=2).stderr
    assert not db.db.exists()


def test_the_key_may_come_through_a_pipe(db):
    db.run("init")
    piped = db.having("/dev/stdin")
    piped.run("sql", "CREATE TABLE t AS SELECT 5 AS i", stdin=db.key.read_bytes())
    piped.run("keys rekey", stdin=db.key.read_bytes())
    assert db.rows("SELECT i FROM t") == [[5]]


def test_a_process_without_the_key_leaves_nothing_in_a_database_made_after_it_began(db):
    keyless = db.having(None).start("sql", "--format", "json")
    keyless.stdin.write(b"SELECT 1;\n")
    keyless.stdin.flush()
    assert json.loads(keyless.stdout.readline())["rows"] == [[1]]
    db.numbers(3)
    errors = keyless.communicate(b"INSERT INTO t VALUES (LENGTH('NotToBeSeen'));\n")[1]
    assert keyless.returncode == 1 and b"is encrypted" in errors
    assert holders(db.contents(), b"NotToBeSeen") == set()


@pytest.mark.parametrize(
    ("table", "column", "reason"),
    [
        ("database_keys", "wrapped_key", "its database key"),
        ("table_keys", "wrapped_key", "its table key"),
        ("files", "wrapped_key", "its key is missing, changed"),
        ("files", "frame", "fails its checksum"),
        ("clustering_keys", "details", "clustering_keys.details has been changed"),
        ("views", "query_text", "views.query_text has been changed"),
    ],
)
def test_a_changed_byte_in_the_catalog_is_damage(db, table, column, reason):
    db.run(
        "sql", "CREATE TABLE t CLUSTER BY (i) AS SELECT 1 AS i; CREATE VIEW v AS SELECT i FROM t"
    )
    [value] = db.column(f"SELECT {column} FROM {table}")
    other = bytes([value[40] ^ 1]) if isinstance(value, bytes) else "01"[value[40] == "0"]
    with edited(db.db) as catalog:
        catalog.execute(f"UPDATE {table} SET {column} = ?", [value[:40] + other + value[41:]])
    message = db.run("sql", "SELECT * FROM v", status=1).stderr
    assert "is damaged" in message and reason in message
    done = db.run("check", status=1)
    assert reason in done.stdout + done.stderr


def test_the_shell_keeps_no_history_file(drumlin, terminal):
    shell = terminal("sql", "--key-file", key_file(drumlin.folder, 1))
    shell.prompt()
    shell.enter("SELECT 'NotToBeSeen';")
    shell.send("\x1b[A")
    shell.expect("NotToBeSeen")
    shell.enter("")
    shell.send("\x04")
    shell.finish()
    assert not (drumlin.folder / "state").exists()


def test_keys_new_writes_a_private_file_once(tmp_path):
    def new(name):
        command = ["drumlin", "keys", "new", tmp_path / name, "--format", "json"]
        return subprocess.run(command, capture_output=True, text=True)

    path = tmp_path / "a"
    assert json.loads(new("a").stdout) == {"file": str(path), "fingerprint": fingerprint(path)}
    key = path.read_bytes()
    assert len(key) == 32 and path.stat().st_mode & 0o777 == 0o600
    again = new("a")
    assert again.returncode == 1 and "exists already" in again.stderr
    assert new("b").returncode == 0
    assert path.read_bytes() == key != (tmp_path / "b").read_bytes()
