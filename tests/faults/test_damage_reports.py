"""What the errors and `drumlin check` say of particular damage, and that their advice works."""

import contextlib
import csv
import ctypes
import io
import json
import shlex
import shutil
import sqlite3
import struct
import subprocess
import sys

import pytest

import drumlin
from tests.catalog_edits import edited

DAY_MICROS = 86_400_000_000
HISTORY = "SELECT query_text FROM information_schema.query_history"
RECLUSTERINGS = "SELECT num_rows_reclustered FROM information_schema.automatic_clustering_history"


def xxh3(data, seed=0):
    function = ctypes.CDLL(f"{sys.prefix}/lib/libxxhash.so.0").XXH3_64bits_withSeed
    function.restype = ctypes.c_uint64
    return function(bytes(data), ctypes.c_size_t(len(data)), ctypes.c_uint64(seed))


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


class Shop:
    """Each call opens the database afresh."""

    def __init__(self, path, key_file=None):
        self.path = path
        self.key_file = key_file

    def connect(self):
        return drumlin.connect(self.path, threads=1, key_file=self.key_file)

    def rows(self, script):
        with self.connect() as db:
            return [db.sql(sql).fetchall() for sql in script.split(";")][-1]

    def write(self, script):
        """Gives the one partition file that it makes."""
        before = set(self.path.glob("data/*"))
        self.rows(script)
        [file] = set(self.path.glob("data/*")) - before
        return file

    def check(self):
        with self.connect() as db:
            return db.check()

    def printed_check(self, style):
        flags = ["--key-file", self.key_file] if self.key_file else []
        command = ["drumlin", "check", self.path, "--format", style, *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1
        return done.stdout

    def as_if_killed(self, script):
        """Leaves the commits of `script` in the log alone."""
        with self.connect() as db:
            for sql in script.split(";"):
                db.sql(sql)
            shutil.copytree(self.path, self.path.with_name("killed"))
        return Shop(self.path.with_name("killed"))


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path.resolve() / "db")
    shop.first_file = shop.write("CREATE TABLE t AS SELECT 1 AS i")
    return shop


def recover(table):
    subprocess.run(table.recover_command, shell=True, check=True, stdout=subprocess.DEVNULL)
    return shlex.split(table.recover_command)[7]


def test_each_form_of_the_report_has_the_command_that_recovers_the_table(tmp_path):
    (tmp_path / "a key").write_bytes(bytes(range(32)))
    shop = Shop(tmp_path.resolve() / "it's $here", tmp_path / "a key")
    shop.rows("CREATE TABLE t AS SELECT 1 AS i; CREATE TABLE t_recovered (taken INT)")
    flip(shop.write("INSERT INTO t VALUES (2)"), 20)
    shop.rows("INSERT INTO t VALUES (3)")
    report = shop.check()
    [table] = report.damaged_tables
    assert (table.table, table.version, table.last_whole_version) == ("t", 4, 1)
    assert (table.rows, table.later_changes, table.dropped) == (1, 2, False)

    assert json.loads(shop.printed_check("json")) == report.to_dict()
    *_, row = csv.DictReader(io.StringIO(shop.printed_check("csv")))
    assert (row["kind"], row["table"], row["last_whole_version"]) == ("damaged_table", "t", "1")
    assert row["recover_command"] == table.recover_command
    _, problem, *_ = shop.printed_check("csv").splitlines()
    assert problem.endswith(",,")  # NULLs, and not empty texts.
    text = shop.printed_check("table")
    assert f"the last whole version is 1, of {table.committed_on}, with 1 row" in text
    assert f"To recover it: {table.recover_command}\n" in text

    assert recover(table) == "t_recovered_2"
    assert shop.rows("SELECT i FROM t_recovered_2") == [(1,)]


@pytest.mark.parametrize(
    "later",
    [
        'CREATE TABLE u AS SELECT 9 AS i; ALTER TABLE "-a.b""c" SWAP WITH u',
        'ALTER TABLE "-a.b""c" RENAME TO main.public.v; DROP SCHEMA s',
        'CREATE OR REPLACE TABLE "-a.b""c" AS SELECT 9 AS i',
        "DROP SCHEMA s",
    ],
    ids=["swapped", "moved", "replaced", "dropped"],
)
def test_the_command_follows_a_table_whose_name_has_changed(shop, later):
    shop.rows('CREATE SCHEMA s; CREATE TABLE s."-a.b""c" AS SELECT 7 AS i')
    shop.write('INSERT INTO s."-a.b""c" VALUES (8)').unlink()
    shop.rows(f"USE SCHEMA s; {later}")
    [table] = shop.check().damaged_tables
    assert shop.rows(f"SELECT i FROM {recover(table)}") == [(7,)]


def test_a_version_counts_for_as_long_as_the_fail_safe_has_its_last_moment(shop):
    flip(shop.write("INSERT INTO t VALUES (2)"), 20)
    age = f"UPDATE versions SET time_micros = time_micros - 30 * {DAY_MICROS} WHERE version = ?"
    with edited(shop.path) as catalog:
        catalog.execute(age, [1])
    assert shop.rows(f"SELECT i FROM {recover(shop.check().damaged_tables[0])}") == [(1,)]
    with edited(shop.path) as catalog:
        catalog.execute(age, [2])
    assert shop.check().damaged_tables[0].last_whole_version is None
    assert "no whole version is left" in shop.printed_check("table")


def test_damage_to_history_or_to_a_new_layout_costs_no_row(shop):
    shop.rows("INSERT INTO t VALUES (0), (2); ALTER TABLE t CLUSTER BY (i)")
    sorted_file = shop.write("ALTER TABLE t RECLUSTER")
    whole = sorted_file.read_bytes()
    sorted_file.write_bytes(b"")
    assert "no row has changed since" in shop.printed_check("table")
    sorted_file.write_bytes(whole)
    shop.first_file.unlink()
    [table] = shop.check().damaged_tables
    assert table.last_whole_version == table.version and table.recover_command is None
    assert "only its history is damaged" in shop.printed_check("table")


def test_a_secondary_is_mended_as_its_note_says(shop):
    copy = Shop(shop.path.with_name("copy"))
    with shop.connect() as db:
        db.replicate(copy.path)
        flip(copy.path / "data" / shop.first_file.name, 20)
        report = copy.check()
        assert "the next refresh copies" in report.notes[0].message
        (copy.path / report.problems[0].file).unlink()
        db.replicate(copy.path)
    assert copy.check() and copy.rows("SELECT i FROM t") == [(1,)]


def test_a_lost_log_names_the_last_whole_version_and_is_left_alone(shop):
    killed = shop.as_if_killed("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)")
    log = killed.path / "catalog.sqlite-wal"
    flip(log, -2000)
    damaged = log.read_bytes()
    for sql in ("SELECT i FROM t", "INSERT INTO t VALUES (4)"):
        with pytest.raises(drumlin.CorruptionError, match="The last whole version is 2"):
            killed.rows(sql)
    assert "up to version 3" in killed.printed_check("json") and log.read_bytes() == damaged
    (killed.path / "catalog.mark").unlink()
    assert killed.check() and killed.rows("SELECT SUM(i) FROM t") == [(3,)]


def test_a_lost_write_that_made_no_version_is_noticed_too(shop):
    killed = shop.as_if_killed("CREATE WAREHOUSE w")
    (killed.path / "catalog.sqlite-wal").unlink()
    with pytest.raises(drumlin.CorruptionError, match="has lost its last write"):
        killed.rows("SELECT i FROM t")


def test_an_old_log_put_back_is_not_copied_over_the_catalog(shop):
    killed = shop.as_if_killed("INSERT INTO t VALUES (2)")
    shop.rows("INSERT INTO t VALUES (3)")
    log = shutil.copy(killed.path / "catalog.sqlite-wal", shop.path)
    with pytest.raises(drumlin.CorruptionError, match="remove the log"):
        shop.rows("SELECT i FROM t")
    (shop.path / log).unlink()
    assert shop.check() and shop.rows("SELECT SUM(i) FROM t") == [(6,)]


def test_plain_sqlite_may_read_the_catalog_and_recover_its_log_but_not_write(shop):
    killed = shop.as_if_killed("INSERT INTO t VALUES (2)")
    path = killed.path / "catalog.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as plain:
        assert plain.execute("SELECT max(version) FROM versions").fetchall() == [(2,)]
    assert killed.check() and killed.rows("SELECT SUM(i) FROM t") == [(3,)]
    data = path.read_bytes()
    for number, start in enumerate(range(0, len(data), 4096), 1):
        assert struct.unpack_from("<Q", data, start + 4080)[0] == xxh3(data[start:][:4080], number)

    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as plain:
        plain.execute("UPDATE columns SET name = 'j'")
    with pytest.raises(drumlin.CorruptionError, match=r"sqlite is damaged: page \d+ fails its"):
        killed.rows("SELECT * FROM t")


def test_pages_of_the_catalog_in_each_others_place_are_damage(shop):
    path = shop.path / "catalog.sqlite"
    with edited(shop.path) as catalog:
        roots = "SELECT rootpage FROM sqlite_schema WHERE name IN ('live_tables', 'live_views')"
        first, second = (slice((n - 1) * 4096, n * 4096) for (n,) in catalog.execute(roots))
    data = bytearray(path.read_bytes())
    data[first], data[second] = data[second], data[first]
    path.write_bytes(data)
    with pytest.raises(drumlin.CorruptionError, match="fails its checksum"):
        shop.rows("SELECT * FROM t")


@pytest.mark.parametrize("name", ["1.queries", "reclustering.jsonl"])
def test_no_byte_of_a_log_of_history_can_change_unnoticed(shop, name):
    shop.rows("INSERT INTO t VALUES (0), (2); ALTER TABLE t CLUSTER BY (i)")
    (shop.path / "history/1.queries").unlink()
    shop.rows("ALTER TABLE t RECLUSTER")
    log = shop.path / "history" / name
    whole = log.read_bytes()
    with shop.connect() as db:
        # But for the end of the last line, whose record is read without it.
        for offset in range(len(whole) - name.endswith("jsonl")):
            log.write_bytes(whole)
            flip(log, offset)
            with pytest.raises(drumlin.CorruptionError, match=f"{log} is damaged"):
                db.sql(HISTORY if name == "1.queries" else RECLUSTERINGS).fetchall()
        assert [problem.file for problem in db.check().problems] == [str(log)]
        log.unlink()
        assert db.check()


@pytest.mark.parametrize("name", ["1.queries", "reclustering.jsonl"])
@pytest.mark.parametrize("filler", [b"", b"\0"], ids=["cut", "zeros"])
def test_a_torn_record_is_a_note_and_hides_no_other(shop, name, filler):
    shop.rows("ALTER TABLE t CLUSTER BY (i)")
    disorder = "INSERT INTO t VALUES (0), (2); ALTER TABLE t RECLUSTER"
    shop.rows(disorder)
    log = shop.path / "history" / name
    log.write_bytes(log.read_bytes()[:-30] + filler * 30)
    shop.rows(disorder)
    report = shop.check()
    assert report and [note.file for note in report.notes] == [str(log)]
    if name == "1.queries":
        assert len(shop.rows(f"{HISTORY} WHERE query_text LIKE '%RECLUSTER'")) == 1
    else:
        assert shop.rows(RECLUSTERINGS) == [(5,)]


@pytest.mark.parametrize("length", [1, 5000], ids=["shelved", "filed"])
def test_a_damaged_cached_result_is_a_note_until_it_is_computed_again(shop, length):
    query = f"SELECT REPEAT('x', {length}), i FROM t"
    right = shop.rows(query)
    [entry] = (path for path in (shop.path / "results").iterdir() if path.name != "tally")
    flip(entry, -1)
    assert [note.file for note in shop.check().notes] == [str(entry)]
    assert shop.rows(query) == right and shop.check().notes == ()


@pytest.mark.parametrize("harm", ["removed", "cut", "flipped"])
def test_a_write_whose_lease_was_damaged_does_not_commit(shop, harm):
    with shop.connect() as db:
        db.sql("BEGIN")
        db.sql("INSERT INTO t VALUES (2)")
        [lease] = shop.path.glob("leases/*.writer")
        harms = {"removed": lease.unlink, "cut": lambda: lease.write_bytes(b"")}
        harms.get(harm, lambda: flip(lease, 5))()
        with pytest.raises(drumlin.CorruptionError, match=str(lease)):
            db.sql("COMMIT")
        db.sql("INSERT INTO t VALUES (3)")
    assert shop.rows("SELECT i FROM t") == [(1,), (3,)] and shop.check()


def test_a_removed_lock_file_doubles_no_row(shop):
    upsert = "MERGE INTO t USING (SELECT 2 AS j) ON i = j WHEN NOT MATCHED THEN INSERT VALUES (j)"
    with shop.connect() as db:
        db.sql("BEGIN")
        db.sql(upsert)
        (shop.path / "tables.lock").unlink()
        shop.rows(upsert)
        with pytest.raises(drumlin.ConflictError, match=r"tables\.lock was removed"):
            db.sql("COMMIT")
    assert shop.rows("SELECT i FROM t") == [(1,), (2,)]


def test_a_session_that_lost_its_lease_does_not_read_the_table_that_its_own_had_hidden(shop):
    with shop.connect() as db, shop.connect() as other:
        db.sql("CREATE TEMPORARY TABLE t AS SELECT 2 AS i")
        [lease] = shop.path.glob("leases/*.session")
        lease.unlink()
        other.maintain()
        with pytest.raises(drumlin.CorruptionError, match=f"{lease} is missing"):
            db.sql("SELECT i FROM t").fetchall()


def newer_catalog(path):
    with contextlib.closing(sqlite3.connect(path)) as plain:
        plain.execute("PRAGMA user_version = 2")


def newer_partition(path):
    data = path.read_bytes()
    path.write_bytes(data[:8] + struct.pack("<I", 2) + data[12:])


def newer_mark(path):
    fields = b"DRUMLINM" + struct.pack("<Q", 2) + bytes(24)
    path.write_bytes(fields + struct.pack("<Q", xxh3(fields)) + b"more")


def newer_query_log(path):
    path.write_bytes(b"\xffDQ\x02" + struct.pack("<IQ", 3, xxh3(b"new", 2)) + b"new\n")


def newer_reclustering_log(path):
    fields = b'{"format":2'
    path.write_bytes(fields + b',"checksum":"%016x"}\n' % xxh3(fields))


def newer_store_record(path):
    path.write_text('{"format": 2}')


@pytest.mark.parametrize(
    ("name", "make_newer", "query"),
    [
        ("catalog.sqlite", newer_catalog, "SELECT * FROM t"),
        ("catalog.mark", newer_mark, "SELECT * FROM t"),
        (None, newer_partition, "SELECT * FROM t"),
        ("store.json", newer_store_record, "SELECT * FROM t"),
        ("history/1.queries", newer_query_log, HISTORY),
        ("history/reclustering.jsonl", newer_reclustering_log, RECLUSTERINGS),
    ],
)
def test_a_newer_format_is_refused_by_name(shop, name, make_newer, query):
    path = shop.path / name if name else shop.first_file
    make_newer(path)
    with pytest.raises(drumlin.UnsupportedError, match=f"{path} is from a newer .* version 2"):
        shop.rows(query)
    [problem] = shop.check().problems
    assert problem.file == str(path) and "version 2" in problem.message


def test_the_local_files_of_a_remote_store(s3, tmp_path):
    shop = Shop(tmp_path.resolve() / "db")
    subprocess.run(["drumlin", "init", shop.path, "--store", s3.url()], check=True)
    shop.rows("CREATE TABLE t AS SELECT * FROM (VALUES (1), (2)) AS v (i)")
    query = "ALTER SESSION SET USE_CACHED_RESULT = FALSE; SELECT i FROM t"
    [chunk] = shop.path.glob("cache/*/*.*")
    for harm in (lambda: flip(chunk, 9), lambda: chunk.write_bytes(b"x")):
        harm()
        assert [note.file for note in shop.check().notes] == [str(chunk)]
        assert shop.rows(query) == [(1,), (2,)] and shop.check().notes == ()

    record = shop.path / "store.json"
    whole = record.read_text()
    shutil.rmtree(shop.path / "cache")
    for text in (whole[:9], whole.replace("s3:", "s2:"), whole.replace(s3.root, s3.root + "0"), ""):
        record.write_text(text) if text else record.unlink()
        with pytest.raises(drumlin.CorruptionError, match=str(record)):
            shop.rows(query)
        assert str(record) in shop.check().problems[0].message
