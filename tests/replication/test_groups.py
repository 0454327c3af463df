"""Replication groups and failover groups: their statements, and replicas of some databases only."""

import pytest

import drumlin

HISTORY = "snowflake.account_usage.database_replication_usage_history"


@pytest.fixture
def group(a, b):
    """Failover group g sends database sales, and leaves MAIN and hr behind."""
    a.run(
        "CREATE TABLE t AS SELECT 1 AS i; CREATE DATABASE hr; CREATE DATABASE Sales;"
        "CREATE TABLE hr.public.pay AS SELECT 2 AS i; CREATE TABLE sales.public.o AS SELECT 3 AS i;"
        "CREATE FAILOVER GROUP g OBJECT_TYPES = DATABASES, ALLOWED_DATABASES = sales,"
        f" TARGET = '{b.path}'"
        " REPLICATION_SCHEDULE = '10 MINUTE'; ALTER FAILOVER GROUP g REFRESH; USE main"
    )


def shown(site, *columns, kind="REPLICATION"):
    return [tuple(row.values()) for row in listing(site, kind).select(columns).to_pylist()]


def listing(site, kind):
    return site.db.sql(f"SHOW {kind} GROUPS").to_arrow()


def databases(site):
    return [row[1] for row in site.db.sql("SHOW DATABASES").fetchall()]


def test_only_the_named_databases_travel(a, b, group):
    assert databases(b) == ["MAIN", "Sales"] and len(b.files()) == 1
    assert b.rows("SHOW TABLES") == [] and b.values("SELECT i FROM sales.public.o") == [3]
    assert a.db.replicate(b).group == "g" and len(b.files()) == 1
    columns = ("name", "type", "is_primary", "primary", "target", "allowed_databases")
    assert shown(a, *columns) == [("g", "FAILOVER", True, str(a.path), str(b.path), "Sales")]
    assert shown(b, *columns) == [("g", "FAILOVER", False, str(a.path), str(b.path), "Sales")]


def test_databases_join_and_leave(a, b, group):
    a.run(
        "ALTER FAILOVER GROUP g ADD hr, main TO ALLOWED_DATABASES; ALTER FAILOVER GROUP g REFRESH"
    )
    assert b.rows("SELECT * FROM t, hr.public.pay") == [(1, 2)]
    transfers = f"SELECT database_name, files_transferred FROM {HISTORY} WHERE is_current"
    assert a.rows(transfers) == b.rows(transfers) == [("MAIN", 1), ("Sales", 0), ("hr", 1)]
    a.run("ALTER FAILOVER GROUP g REMOVE hr, main FROM ALLOWED_DATABASES")
    a.db.replicate(b)
    assert databases(b) == ["MAIN", "Sales"] and b.db.maintain().files_deleted == 2
    a.run("ALTER FAILOVER GROUP g SET ALLOWED_DATABASES = hr")
    a.db.replicate(b)
    assert b.values("SELECT i FROM hr.public.pay") == [2] and b.db.check()
    b.db.promote()
    with pytest.raises(drumlin.BindingError, match="none of that name was dropped"):
        b.run("UNDROP DATABASE sales")


def test_a_clone_brings_the_files_of_a_table_that_stays_behind(a, b, group):
    a.run("CREATE TABLE sales.public.c CLONE hr.public.pay; INSERT INTO hr.public.pay VALUES (4)")
    assert a.db.replicate(b).files_copied == 1
    assert b.values("SELECT i FROM sales.public.c") == [2]
    assert databases(b) == ["MAIN", "Sales"] and b.db.maintain().files_deleted == 0 and b.db.check()


def test_a_failback_keeps_what_was_never_replicated(a, b, group):
    a.run("CREATE TABLE sales.public.c CLONE hr.public.pay")
    b.run("ALTER FAILOVER GROUP g REFRESH; ALTER FAILOVER GROUP g PRIMARY")
    assert shown(b, "target", "secondary_state") == [(str(a.path), "SUSPENDED")]
    b.run("DROP TABLE sales.public.c; UPDATE sales.public.o SET i = 30")
    assert b.db.maintain().refreshes == ()
    b.run("ALTER FAILOVER GROUP g RESUME")
    (refresh,) = b.db.maintain().refreshes
    assert refresh.failed_back and refresh.error is None
    a.run("ALTER FAILOVER GROUP g PRIMARY; INSERT INTO hr.public.pay VALUES (4)")
    a.db.maintain()
    assert a.rows("SELECT * FROM t, hr.public.pay, sales.public.o") == [(1, 2, 30), (1, 4, 30)]
    assert a.db.check()


@pytest.mark.parametrize(
    ("on_a", "on_b", "reason"),
    [
        ("INSERT INTO t VALUES (9)", "SELECT 1", 'table "t" was never replicated, and has changed'),
        ("CREATE OR REPLACE TABLE hr.public.pay (i INT)", "SELECT 1", 'table "pay" was never'),
        ("CREATE DATABASE more", "SELECT 1", 'database "more" was never'),
        (
            "SELECT 1",
            "CREATE DATABASE hr; ALTER FAILOVER GROUP g ADD hr TO ALLOWED_DATABASES",
            'database "hr" was never replicated, and .* used that name',
        ),
    ],
)
def test_a_failback_never_discards_what_lies_outside_the_group(a, b, group, on_a, on_b, reason):
    b.db.promote()
    a.run(on_a)
    b.run(on_b)
    with pytest.raises(drumlin.ConflictError, match=reason):
        b.db.replicate(a, discard_diverged=True)
    a.run("INSERT INTO main.public.t VALUES (5)")


def test_a_replication_group_is_never_promoted(a, b):
    a.db.sql(
        "CREATE REPLICATION GROUP r ALLOWED_DATABASES = main ALLOWED_ACCOUNTS = ?", [str(b.path)]
    )
    a.db.replicate(b)
    assert shown(b, "name") == [("r",)] and shown(b, "name", kind="FAILOVER") == []
    with pytest.raises(drumlin.IoError, match="REPLICATION GROUP"):
        b.db.promote()
    with pytest.raises(drumlin.BindingError, match="never promoted"):
        b.run("ALTER REPLICATION GROUP r PRIMARY")
    with pytest.raises(drumlin.IoError, match="rules out `drumlin promote`"):
        b.run("CREATE TABLE x (i INT)")


def test_groups_are_renamed_replaced_and_dropped(a, b, group):
    a.run("ALTER FAILOVER GROUP G RENAME TO h; ALTER FAILOVER GROUP IF EXISTS g SUSPEND")
    create = f"FAILOVER GROUP {{}} ALLOWED_DATABASES = hr TARGET = '{b.path}'"
    a.run("CREATE " + create.format("IF NOT EXISTS h"))
    assert shown(a, "name", "allowed_databases", "replication_schedule") == [
        ("h", "Sales", "10 MINUTE")
    ]
    a.run("CREATE OR REPLACE " + create.format("h"))
    assert shown(a, "allowed_databases", "replication_schedule") == [("hr", None)]
    assert a.rows("SHOW FAILOVER GROUPS LIKE 'g%'") == []
    a.run("DROP FAILOVER GROUP h; DROP FAILOVER GROUP IF EXISTS h")
    with pytest.raises(drumlin.BindingError, match='no longer has a group "g"'):
        b.run("ALTER FAILOVER GROUP g REFRESH")
    assert a.db.replicate(b).tables == 3 and shown(b, "name") == []


CREATE = "CREATE FAILOVER GROUP x ALLOWED_DATABASES = hr "
SCHEDULE = "ALTER FAILOVER GROUP g SET REPLICATION_SCHEDULE = "
REFUSALS = [
    (CREATE, "needs TARGET"),
    ("CREATE FAILOVER GROUP x TARGET = 'c'", "needs ALLOWED_DATABASES"),
    (CREATE + "TARGET = c", "folder in quotes"),
    (CREATE + "TARGET = 'c', 'd'", "more than one target"),
    (CREATE + "TARGET = 'c' TARGET = 'd'", "given twice"),
    (CREATE + "TARGET = 'c' OBJECT_TYPES = DATABASES, ROLES", "anything but DATABASES"),
    (CREATE + "TARGET = 'a/../a'", "is the database itself"),
    (CREATE + "TARGET = 'a/data/x'", "lies within"),
    (CREATE + "TARGET = '.'", "holds other things"),
    (CREATE + "TARGET = 's3://lake/x'", "drumlin init"),
    (CREATE + "TARGET = 'b/'", 'already the target of group "g"'),
    ("CREATE FAILOVER GROUP x AS REPLICA OF o.a.g", "first refresh makes it"),
    ("CREATE REPLICATION GROUP G ALLOWED_DATABASES = hr TARGET = 'c'", "already exists"),
    ("ALTER FAILOVER GROUP g ADD sale TO ALLOWED_DATABASES", 'did you mean "Sales"'),
    ("ALTER FAILOVER GROUP g REMOVE hr FROM ALLOWED_DATABASES", "is not in group"),
    ("ALTER FAILOVER GROUP g REMOVE sales FROM ALLOWED_DATABASES", "is the last"),
    ("ALTER FAILOVER GROUP g PRIMARY", "run this in its target"),
    ("ALTER FAILOVER GROUP nope REFRESH", "does not exist"),
    ("DROP REPLICATION GROUP g", "is a FAILOVER GROUP"),
    (SCHEDULE + "'0 MINUTE'", "from 1 to 11520"),
    (SCHEDULE + "'hourly'", "such as '10 MINUTE'"),
    (SCHEDULE + "'USING CRON 60 * * * * UTC'", "a minute from 0 to 59"),
    (SCHEDULE + "'USING CRON 5-1 * * * * UTC'", '"5-1"'),
    (SCHEDULE + "'USING CRON 0 0 31 2 * UTC'", "no day that exists"),
    (SCHEDULE + "'USING CRON 0 * * * * America/Denver'", "but UTC"),
]


def test_bad_statements_say_why_and_change_nothing(a, group, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = listing(a, "REPLICATION")
    for statement, reason in REFUSALS:
        with pytest.raises(drumlin.Error, match=reason):
            a.run(statement)
    assert listing(a, "REPLICATION") == before
    assert a.values(f"SELECT commits_behind FROM {HISTORY}") == [0]
