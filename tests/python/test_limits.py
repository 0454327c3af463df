"""Each limit of docs/reference/limits.md, from just inside and just past it."""

import ctypes
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

import drumlin
from tests import soak
from tests.python import deep_statements as deep
from tests.python.deep_statements import chained, listed, nested

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
VALUE, COLUMNS, NAME = 128 * MIB, 16_384, 4096
IS_SANITIZED = any(hasattr(ctypes.CDLL(None), name) for name in ("__asan_init", "__tsan_init"))


@pytest.fixture
def db():
    with drumlin.connect(memory_limit="4GB") as connection:
        connection.sql(deep.TABLE)
        yield connection


def rows(db, sql, *parameters):
    return db.sql(sql, *parameters).fetchall()


def refused(limit):
    """An error that names the limit, which the manual must state too."""
    assert limit in (ROOT / "docs/reference/limits.md").read_text()
    return pytest.raises(drumlin.Error, match=rf"limit (is|of) {re.escape(limit)}(?![\d,]\d)")


def test_statement_bytes(db):
    sql = "SELECT 1 --".ljust(64 * MIB, "x")
    assert rows(db, sql) == [(1,)]
    with refused("64 MiB"):
        db.sql(sql + "x")


def test_statement_tokens(db):
    sql = "SELECT 1" + ";" * (5_000_000 - 2)
    if soak.IS_LONG:
        assert rows(db, sql) == [(1,)]
    with refused("5,000,000"):
        db.sql(sql + ";")


def test_an_open_quote_ends_an_endless_script(tmp_path):
    script = f'(printf "SELECT 1; SELECT \'"; yes) | drumlin sql {tmp_path}/db --format csv'
    done = subprocess.run(script, shell=True, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (1, "1\n1\n")
    assert "the limit is 64 MiB; is a quote left open?" in done.stderr


def joins(count):
    return "SELECT COUNT(*) FROM t t0 " + listed("JOIN t t{n} ON t{n}.a = t{i}.a", count, " ")


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's frames are several times as large")
@pytest.mark.parametrize(
    ("make", "most", "answer", "limit"),
    [
        (lambda n: "SELECT " + nested("(@)", "7", n), 995, 7, "1,000"),
        (lambda n: f"SELECT {listed('a', n, '+')} FROM t WHERE a = 1", 1000, 1000, "1,000"),
        (lambda n: nested("SELECT * FROM (@)", "SELECT 7", n), 248, 7, "1,000"),
        (joins, 249, 2, "1,000"),
        (lambda n: chained("SELECT a + 1 a FROM {p}", n, "MAX(a)"), 996, 998, "1,000"),
        (lambda n: chained(f"SELECT {nested('ABS(@)', 'a', 99)} a FROM {{p}}", n), 29, 1, "3,000"),
    ],
    ids=["brackets", "sum", "subqueries", "joins", "with", "with and expressions"],
)
def test_nesting(db, make, most, answer, limit):
    assert rows(db, make(most))[0][0] == answer
    with refused(limit):
        db.sql(make(most + 1))


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        (lambda: "SELECT " + nested("(@)", "7", 200_000), "1,000"),
        (lambda: "SELECT " + nested("CASE WHEN TRUE THEN @ END", "7", 20_000), "1,000"),
        (lambda: "SELECT " + "NOT " * 50_000 + "TRUE", "1,000"),
        (lambda: "SELECT 1" + "::INT" * 50_000, "1,000"),
        (lambda: "SELECT * FROM " + nested("(@)", "t", 50_000), "1,000"),
        (lambda: f"ALTER TABLE t CLUSTER BY {nested('(@)', 'a', 2000)}", "1,000"),
        (lambda: listed("SELECT a FROM t", 1001, " EXCEPT "), "1,000"),
        (lambda: f"SELECT {listed('SUM(d) OVER (ORDER BY a + {i})', 5000)} FROM t", "1,000"),
        (lambda: f"SELECT {listed('a IN (SELECT {i})', 5000)} FROM t", "1,000"),
        (lambda: f"SELECT {nested('(@ BETWEEN TRUE AND TRUE)', 'a = 1', 99)} FROM t", "2,000,000"),
        (lambda: chained("SELECT * FROM {p} UNION ALL SELECT * FROM {p}", 99), "250,000"),
        (lambda: chained("SELECT x.a FROM {p} x JOIN {p} y ON x.a = y.a", 10), "1,000"),
        (lambda: chained("SELECT *, * FROM {p}", 99), "65,536"),
        (
            lambda: (
                f"WITH t AS (SELECT {listed('{i} c{i}', 500)}) SELECT 1 FROM ("
                + chained("SELECT * FROM {p} UNION ALL SELECT * FROM {p}", 13)
                + ")"
            ),
            "10,000,000",
        ),
    ],
)
def test_runaway_statements(db, sql, limit):
    with refused(limit):
        db.sql(sql())
    assert rows(db, "SELECT COUNT(*) FROM t") == [(3,)]


def test_plans_just_within_their_size(db):
    assert rows(db, chained("SELECT x.a FROM {p} x JOIN {p} y ON x.a = y.a", 7, "SUM(a)")) == [(3,)]
    # Unused, so it is bound and measured but never run.
    unused = "WITH c AS ({}) SELECT 7"
    for body, most in [
        ("SELECT * FROM {p} UNION ALL SELECT * FROM {p}", 15),
        ("SELECT x.a FROM {p} x JOIN {p} y ON x.a = y.a", 9),
    ]:
        assert rows(db, unused.format(chained(body, most))) == [(7,)]
        with pytest.raises(drumlin.UnsupportedError, match="too large"):
            db.sql(unused.format(chained(body, most + 1)))
    widest = f"WITH c AS (SELECT {listed('1', 256)}), w AS (SELECT {listed('*', 256)}{{}} FROM c)"
    assert rows(db, widest.format("") + " SELECT 7") == [(7,)]
    with refused("65,536"):
        db.sql(widest.format(", 1") + " SELECT 7")


def test_views_on_views(db):
    db.sql("CREATE VIEW v1 AS SELECT 7 a")
    for n in range(2, 101):
        db.sql(f"CREATE VIEW v{n} AS SELECT a FROM v{n - 1}")
    assert rows(db, "SELECT * FROM v100") == [(7,)]
    with refused("100"):
        db.sql("CREATE VIEW v101 AS SELECT a FROM v100")
    mentions = listed("SELECT a FROM v100", 3, " UNION ALL ")
    assert rows(db, mentions) == [(7,)] * 3

    db.sql("CREATE VIEW hundred AS " + listed("SELECT a FROM v1", 99, " UNION ALL "))
    body = listed("SELECT a FROM hundred", 100, " UNION ALL ")
    db.sql(f"CREATE VIEW most AS {body}")
    with refused("10,000"):
        db.sql(f"CREATE VIEW more AS {body} UNION ALL SELECT a FROM v1")


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        (lambda n: "SELECT MAX(a) FROM t WHERE " + listed("a = {i} * 2", n, " OR "), 2),
        (lambda n: "SELECT MAX(a) FROM t WHERE " + listed("a <> {n} * 2", n, " AND "), 1),
        (lambda n: f"SELECT MAX(CASE a {listed('WHEN {i} THEN {n}', n, ' ')} END) FROM t", 3),
        (lambda n: f"SELECT MIN(x) FROM ({listed('SELECT {n} x', n, ' UNION ALL ')})", 1),
        (lambda n: f"SELECT MIN($1) FROM VALUES {listed('({n}, 1.5)', n)}", 1),
        (lambda n: f"WITH {listed('c{i} AS (SELECT {i})', n)} SELECT * FROM c7", 7),
        (lambda n: f"SELECT {listed('SUM(a + {i})', n)} FROM t", 3),
        (lambda n: f"SELECT {listed('MAX(a + {i}) OVER ()', n)} FROM t", 2),
    ],
    ids=["or", "and", "case", "union", "values", "with", "aggregates", "windows"],
)
def test_chains_are_flat(db, sql, answer):
    assert rows(db, sql(5000))[0][0] == answer


@pytest.mark.parametrize("is_bound", [False, True], ids=["literals", "parameters"])
@pytest.mark.parametrize("column", ["n", "s"])
def test_a_list_of_100_000_items_prunes(db, column, is_bound):
    spell = {"n": int, "s": "{:07}".format}[column]
    numbers = range(0, 1_000_000, 100)
    data = pa.table({"n": numbers, "s": [f"{n:07}" for n in numbers]})
    db.load("big", data, partition_rows=1000)
    # They lie in the first partition and the last, so their range alone would prune none.
    items = [spell(n) for n in (*range(50_000), *range(950_000, 1_000_000))]
    text = ",".join("?" if is_bound else repr(item) for item in items)
    result = db.sql(f"SELECT COUNT(*) FROM big WHERE {column} IN ({text})", items * is_bound)
    assert result.fetchall() == [(1000,)]
    assert (result.profile["partitions_scanned"], result.profile["partitions_total"]) == (2, 10)


def test_a_table_of_5_000_columns(db, tmp_path):
    names = [f"c{i}" for i in range(5000)]
    expected = [
        tuple(f"s{row}" if i % 3 == 2 else row + i for i in range(5000)) for row in (2, 0, 1)
    ]
    file = tmp_path / "wide.csv"
    file.write_text("".join(",".join(map(str, row)) + "\n" for row in [names, *expected]))
    types = (f"c{i} {'TEXT' if i % 3 == 2 else 'BIGINT'}" for i in range(5000))
    db.sql(f"CREATE TABLE wide ({', '.join(types)})")
    db.load("wide", file, partition_rows=2)
    assert rows(db, "SELECT * FROM wide") == expected

    db.sql("UPDATE wide SET c4999 = -1 WHERE c0 = 2")
    db.sql("DELETE FROM wide WHERE c0 = 1")
    db.sql("MERGE INTO wide USING t ON c0 = a WHEN MATCHED THEN UPDATE SET c4997 = s")
    db.sql("INSERT INTO wide (c0) VALUES (1)")
    expected = [expected[1], (1, *[None] * 4999), (*expected[0][:4997], "b", 5000, -1)]
    db.sql("ALTER TABLE wide CLUSTER BY (c0)")
    db.recluster("wide")
    assert db.clustering("wide").average_depth == 1
    workload = tmp_path / "workload.sql"
    workload.write_text("SELECT * FROM wide WHERE c4998 = 5000")
    assert db.advise("wide", workload=workload).queries == 1
    for name in ("out.csv", "out.parquet"):
        db.export("wide", tmp_path / name)
        db.load("copy", tmp_path / name, replace=True)
        assert rows(db, "SELECT * FROM copy ORDER BY c0") == expected
    assert db.check().ok

    with refused("50,000,000"):
        db.sql(f"INSERT INTO wide (c0) VALUES {listed('(1)', 10_001)}")


def ways_in(folder, table):
    """The table as an Arrow stream, and as a file of each format."""
    (folder / "t.csv").write_text(",".join(table.column_names) + "\n")
    pyarrow.parquet.write_table(table, folder / "t.parquet")
    with pa.ipc.new_file(folder / "t.arrow", table.schema) as file:
        file.write_table(table)
    return [table, folder / "t.csv", folder / "t.parquet", folder / "t.arrow"]


def without_rows(names):
    return pa.table([pa.array([], pa.int32())] * len(names), names)


def test_columns(db, tmp_path):
    db.sql(f"CREATE TABLE widest ({listed('c{i} INT', COLUMNS - 1)})")
    db.sql("ALTER TABLE widest ADD COLUMN last INT")
    assert len(db.sql("SELECT * FROM widest NATURAL JOIN widest other").columns) == COLUMNS
    for sql in (
        "ALTER TABLE widest ADD COLUMN more INT",
        f"CREATE TABLE wider ({listed('c{i} INT', COLUMNS + 1)})",
        "CREATE TABLE wider AS SELECT *, 1 more FROM widest",
    ):
        with refused("16,384"):
            db.sql(sql)
    for source in ways_in(tmp_path, without_rows([f"c{i}" for i in range(COLUMNS + 1)])):
        with refused("16,384"):
            db.load("wider", source)
    (tmp_path / "alike.csv").write_text(listed("x", COLUMNS) + "\n")
    with pytest.warns(drumlin.Notice):
        db.load("alike", tmp_path / "alike.csv")
    assert db.table("alike").columns[-1].name == f"x_{COLUMNS}"


def test_names(db, tmp_path):
    longest = "é" * (NAME // 2)
    db.sql(f'CREATE TABLE {longest} AS SELECT 7 "{longest}"')
    assert rows(db, f'SELECT {longest} FROM "{longest}"') == [(7,)]
    for sql in ("SELECT 1 AS {}x", 'CREATE VIEW "{}x" AS SELECT 1', 'CREATE SCHEMA "{}"""'):
        with refused("4,096"):
            db.sql(sql.format(longest))
    with refused("4,096"):
        db.sql(f"CREATE TABLE unnamed AS SELECT '{longest}'")
    with refused("4,096"):
        db.load(longest + "x", without_rows(["a"]))
    for source in ways_in(tmp_path, without_rows([longest + "x"])):
        with refused("4,096"):
            db.load("long", source)
    with pytest.raises(drumlin.UnsupportedError, match="NUL"):
        db.sql('CREATE TABLE u ("a\0b" INT)')


@pytest.mark.parametrize(
    "call",
    [
        "REPEAT('x', {most} + 1)",
        "SPACE({most} + 1)",
        "RPAD('x', {most} + 1)",
        "RANDSTR({most} + 1, 1)",
        "SPACE({most} / 2) || SPACE({most} / 2) || 'x'",
        "HEX_ENCODE(SPACE({most} / 2 + 1))",
        "INSERT(SPACE({most}), 1, 0, 'x')",
        "REPLACE(SPACE(1000000), ' ', SPACE(1000000))",
        "REGEXP_REPLACE(SPACE(1000000), ' +', REPEAT('\\\\0', 1000000))",
    ],
)
def test_functions_that_grow_strings(db, call):
    sql = call.replace("{most} / 2", str(VALUE // 2)).format(most=VALUE)
    with refused("128 MiB"):
        rows(db, f"SELECT LENGTH({sql})")


def test_edit_distance(db):
    assert rows(db, "SELECT EDITDISTANCE(SPACE(3000), SPACE(2000))") == [(1000,)]
    with refused("1,000,000,000"):
        rows(db, "SELECT EDITDISTANCE(SPACE(40000), SPACE(25001))")


def test_values_and_rows(db, tmp_path):
    most = pa.array([b"x" * VALUE])
    db.load("big", pa.table({"a": most, "b": most}), compression="none")
    assert rows(db, "SELECT LENGTH(a), LENGTH(b) FROM big") == [(VALUE, VALUE)]
    for key in (None, "c"):
        with refused("256 MiB"):
            db.load("bigger", pa.table({"a": most, "b": most, "c": ["x"]}), cluster_by=key)

    more = b"x" * (VALUE + 1)
    with refused("128 MiB"):
        db.sql("SELECT LENGTH(?)", [more])
    table = pa.table({"a": [more]})
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet", use_dictionary=False)
    for source in (table, tmp_path / "t.parquet"):
        with refused("128 MiB"):
            db.load("bigger", source)
    assert {name for (name,) in rows(db, "SELECT table_name FROM information_schema.tables")} == {
        "t",
        "big",
    }


def test_a_workload_skips_what_is_over_a_limit(db, tmp_path):
    workload = tmp_path / "workload.sql"
    workload.write_text(
        f"SELECT * FROM t WHERE a IN ({listed('{i}', 100_000)});\n"
        f"SELECT * FROM t WHERE {nested('(@)', 'a = 1', 5000)};\n"
    )
    advice = db.advise("t", workload=workload)
    assert advice.queries == 1
    assert "the limit is 1,000" in advice.skipped[0].reason


def test_an_error_does_not_repeat_a_long_text(db):
    with pytest.raises(drumlin.SqlSyntaxError, match="needs double quotes") as caught:
        db.sql("SELECT 1" + "é" * MIB)
    assert len(str(caught.value)) < 20_000


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's frames are several times as large")
@pytest.mark.parametrize("stack_kib", [256, 1024])
def test_a_small_stack_never_overflows(stack_kib):
    # In a process of its own, which an overflow would end.
    command = [sys.executable, deep.__file__, str(stack_kib)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    deepest = dict(line.rsplit(" ", 1) for line in done.stdout.splitlines())
    assert deepest.keys() == deep.SHAPES.keys()
    assert min(map(int, deepest.values())) >= 3


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's frames are several times as large")
def test_workers_have_room_for_the_deepest_plan():
    sql = chained(f"SELECT {nested('COALESCE(-@, 0)', 'a', 49)} a FROM {{p}}", 29, "MIN(a)")
    with drumlin.connect(threads=2) as db:
        db.load("t", pa.table({"a": range(8)}), partition_rows=1)

        def run(number):
            with db.connect() as own:
                return rows(own, sql + f" WHERE a <> {number}")

        # With more callers than threads, workers also plan whole statements.
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(run, range(4))) == [[(-7,)]] * 4
