"""What a refresh brings to a secondary, and what it leaves behind."""

import pytest

import drumlin


def test_only_missing_files_are_copied(a, b):
    a.numbers("t", 5)
    first = a.db.replicate(b)
    assert (first.files_copied, first.files_present, first.commits, first.tables) == (5, 0, 1, 1)
    assert first.bytes_copied == a.db.check().bytes
    a.run("INSERT INTO t VALUES (5); UPDATE t SET i = 6 WHERE i = 5; DELETE FROM t WHERE i = 0")
    second = a.db.replicate(b)
    assert (second.files_copied, second.files_present, second.commits) == (1, 4, 3)
    assert b.values("SELECT i FROM t") == [1, 2, 3, 4, 6]
    idle = a.db.replicate(b)
    assert (idle.files_copied, idle.commits, idle.version) == (0, 0, second.version)
    assert b.db.check() and not b.db.check().notes


def test_definitions_follow(a, b, tmp_path):
    (tmp_path / "x.csv").write_text("i,s\n1,a\n")
    a.db.load("t", tmp_path / "x.csv")
    a.run("CREATE TABLE u AS SELECT 2 AS j; CREATE TABLE gone AS SELECT 3 AS k")
    a.db.replicate(b)
    assert b.values("SELECT j FROM u") == [2]
    a.run(
        "ALTER TABLE t RENAME COLUMN s TO z; ALTER TABLE t CLUSTER BY (z); DROP TABLE gone;"
        "ALTER TABLE t SWAP WITH u; CREATE DATABASE d; CREATE SCHEMA d.s;"
        "CREATE VIEW d.s.v (n) AS SELECT j + 1 FROM main.public.t; USE main"
    )
    a.db.replicate(b)
    for listing in ("TABLES", "VIEWS", "SCHEMAS"):
        assert b.rows(f"SHOW {listing} IN ACCOUNT") == a.rows(f"SHOW {listing} IN ACCOUNT")
    assert b.values("SELECT n FROM d.s.v") == [3] and b.values("SELECT z FROM u") == ["a"]
    b.db.promote()
    assert b.db.load("u", tmp_path / "x.csv", skip_loaded=True).rows == 0
    b.run("UNDROP TABLE gone")
    assert b.values("SELECT k FROM gone") == [3]


def test_time_travel_has_the_refresh_points_only(a, b):
    first = a.run("CREATE TABLE t AS SELECT 1 AS i")
    a.db.replicate(b)
    between = a.run("UPDATE t SET i = 2")
    last = a.run("UPDATE t SET i = 3")
    a.db.replicate(b)
    assert len(b.files()) == 2
    assert b.values("SELECT version FROM information_schema.table_versions") == [1, 3]
    assert b.values(f"SELECT i FROM t AT(STATEMENT => '{first}')") == [1]
    changes = "SELECT i, metadata$action FROM t CHANGES(INFORMATION => {}) AT(VERSION => 1)"
    assert b.rows(changes.format("DEFAULT")) == [(1, "DELETE"), (3, "INSERT")]
    b.db.promote()
    for query in (
        "SELECT i FROM t AT(VERSION => 2)",
        f"SELECT i FROM t AT(STATEMENT => '{between}')",
        f"SELECT i FROM t BEFORE(STATEMENT => '{last}')",
        changes.format("DEFAULT") + " END(VERSION => 2)",
        "CREATE TABLE c CLONE t AT(VERSION => 2)",
        "CREATE DATABASE d CLONE main AT(VERSION => 2)",
        "CREATE STREAM s ON TABLE t AT(VERSION => 2)",
    ):
        with pytest.raises(drumlin.BindingError, match="nearest is VERSION => 1 or VERSION => 3"):
            b.rows(query)
    with pytest.raises(drumlin.BindingError, match="refresh points"):
        b.rows(changes.format("APPEND_ONLY"))
    with pytest.raises(drumlin.BindingError, match="refresh points"):
        b.db.repair("t", last)


def test_a_table_that_changed_before_its_drop_is_recovered_and_not_undropped(a, b):
    a.run("CREATE TABLE t AS SELECT 1 AS i")
    refreshed = a.db.replicate(b).primary_snapshot_time
    a.run("UPDATE t SET i = 2; DROP TABLE t")
    assert a.db.replicate(b).files_copied == 0
    b.db.promote()
    with pytest.raises(drumlin.BindingError, match="drumlin recover"):
        b.run("UNDROP TABLE t")
    b.db.recover("t", refreshed, "t")
    assert b.values("SELECT i FROM t") == [1]


def test_clones_stay_shared(a, b):
    a.numbers("t", 4)
    a.run("CREATE TABLE c CLONE t; CREATE DATABASE d CLONE main; DELETE FROM t WHERE i < 2")
    assert a.db.replicate(b).files_copied == 4 and b.files() == a.files()
    groups = "SELECT id, clone_group_id, active_bytes FROM information_schema.table_storage_metrics"
    assert b.rows(groups) == a.rows(groups)
    assert b.values("SELECT i FROM d.public.c") == [0, 1, 2, 3]


@pytest.mark.parametrize("mode", ["", "APPEND_ONLY = TRUE", "SHOW_INITIAL_ROWS = TRUE"])
def test_a_stream_goes_on_where_it_was(a, b, mode):
    a.numbers("t", 3)
    a.db.replicate(b)
    a.run(
        "CREATE TABLE sink (i INT); UPDATE t SET i = 10 WHERE i = 0;"
        f"CREATE STREAM s ON TABLE t {mode};"
        "INSERT INTO t VALUES (20), (21); DELETE FROM t WHERE i IN (1, 20);"
        "UPDATE t SET i = i + 100 WHERE i IN (10, 21); ALTER TABLE t SET PARTITION_ROWS = 100;"
        "ALTER TABLE t CLUSTER BY (i); ALTER TABLE t RECLUSTER"
    )
    a.db.replicate(b)
    unread = a.rows("SELECT * FROM s")
    expected = {"": [1, 10, 110, 121], "A": [20, 21], "S": [1, 2, 10]}[mode[:1]]
    assert [row[0] for row in unread] == expected and b.rows("SELECT * FROM s") == unread
    assert b.values("SELECT i FROM t AT(STREAM => 's')") == [1, 2, 10]
    assert b.rows("SHOW STREAMS") == a.rows("SHOW STREAMS")

    b.db.promote()
    for each in (a, b):
        each.run("INSERT INTO sink SELECT i FROM s; UPDATE t SET i = -i WHERE i = 2")
    assert b.values("SELECT i FROM sink") == expected
    assert b.rows("SELECT * FROM s") == a.rows("SELECT * FROM s")


def test_temporary_tables_stay_behind(a, b):
    a.run(
        "CREATE TABLE t AS SELECT 1 AS i; CREATE TEMPORARY TABLE t AS SELECT 2 AS i;"
        "CREATE TEMPORARY TABLE scratch AS SELECT 3 AS i; CREATE STREAM s ON TABLE scratch"
    )
    with pytest.warns(drumlin.Notice, match='stream "s" stays behind'):
        assert a.db.replicate(b).files_copied == 1
    assert b.values("SELECT table_name FROM information_schema.table_storage_metrics") == ["t"]
    assert b.values("SELECT i FROM t") == [1] and b.rows("SHOW STREAMS") == []

    b.db.promote()
    b.db.replicate(a)
    assert a.values("SELECT i FROM t") == [1]
    a.db.close()
    with drumlin.connect(a.path) as again:
        assert again.maintain().files_deleted == 2 and again.check()


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (1)",
        "UPDATE t SET i = 0 WHERE FALSE",
        "BEGIN; DELETE FROM t",
        "CREATE TEMPORARY TABLE x (i INT)",
        "CREATE TABLE c CLONE t",
        "CREATE VIEW v AS SELECT 1",
        "CREATE SCHEMA x",
        "ALTER TABLE t RECLUSTER",
        "DROP STREAM s",
        "CREATE FAILOVER GROUP g ALLOWED_DATABASES = main TARGET = '{0}/c'",
    ],
)
def test_a_secondary_refuses_writes(a, b, tmp_path, statement):
    a.run("CREATE TABLE t CLUSTER BY (i) AS SELECT 1 AS i; CREATE STREAM s ON TABLE t")
    a.db.replicate(b)
    with pytest.raises(drumlin.IoError, match=f"primary {a.path}, .*`drumlin promote {b.path}`"):
        b.run(statement.format(tmp_path))
    assert b.files() == a.files() and a.db.replicate(b).commits == 0


@pytest.mark.filterwarnings("error")
def test_a_secondary_can_be_queried_analysed_and_maintained(a, b):
    a.numbers("t", 40)
    a.run("ALTER TABLE t SET PARTITION_ROWS = 20; CREATE STREAM s ON TABLE t")
    a.db.replicate(b)
    b.run("CREATE WAREHOUSE own; BEGIN; SELECT 1; COMMIT")
    assert b.values("SELECT SYSTEM$STREAM_HAS_DATA('s')") == [False]
    assert b.db.advise("t", ["SELECT * FROM t WHERE i = 1"], try_keys=["i"], verify=True).candidates
    assert b.db.maintain().rewrites == () and a.db.maintain().rewrites != ()
    assert a.db.replicate(b).diverged == ()
    b.run("USE WAREHOUSE own")
