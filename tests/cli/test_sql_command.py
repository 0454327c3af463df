import csv
import io
import json
import signal
import subprocess
from decimal import Decimal

import pytest


def bare(*arguments):
    return subprocess.run(["drumlin", *arguments], capture_output=True, text=True)


def test_version():
    assert bare("--version").stdout.startswith("drumlin 0.")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("lode db", '"lode"'),
        ("sql", "DB"),
        ("sql db --format xml", "xml"),
        ("sql db --threads 0", "--threads"),
        ("sql db --threads -1", "--threads"),
        ("sql db --memory-limit lots", "lots"),
        ("sql db --memory-limit 4", "memory limit"),
        ("sql db --device tpu", "cuda-host"),
        ("sql db one two", "two"),
        ("sql db one -f two", "excludes"),
        ("load db t", "FILE"),
        ("load db t a.csv --replace --skip-loaded", "excludes"),
        ("load db t a.csv --partition-rows 1e3", "1e3"),
        ("load db t a.csv --delimiter ab", "--delimiter"),
        ("load db a.csv b.csv", "table's name"),
        ("generate db moons", "lineitem"),
    ],
)
def test_wrong_usage_exits_with_2(line, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = bare(*line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [("sql", "SELECT * FROM t"), ("sql", "SHOW TABLES"), ("export", "t", "t.csv"), ("check",)],
)
def test_a_mistyped_database_is_an_error_and_is_not_made(drumlin, arguments):
    done = drumlin.run(*arguments, status=1)
    assert f'no database at "{drumlin.db}"' in done.stderr
    assert not list(drumlin.folder.iterdir())


def test_a_folder_of_other_things_is_no_database(drumlin):
    notes = drumlin.write("db/notes.txt", "mine")
    assert "notes.txt" in drumlin.run("sql", "CREATE TABLE t (a INT)", status=1).stderr
    assert list(drumlin.db.iterdir()) == [notes]


def test_json_has_one_line_of_the_designed_fields_for_each_statement(drumlin):
    script = "CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (NULL); SELECT a FROM t"
    done = drumlin.run("sql", script, "--format", "json", "--device", "cpu")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.stderr == ""
    assert len({result["statement_id"] for result in results}) == 3
    assert results[1]["rows"] == [[2]]
    assert results[2]["columns"] == [{"name": "a", "type": "INTEGER"}]
    assert results[2]["rows"] == [[1], [None]]
    for result in results:
        assert list(result) == ["statement_id", "columns", "rows", "profile"]
        assert list(result["profile"]) == [
            "partitions_total",
            "partitions_scanned",
            "partitions_from_statistics",
            "bytes_scanned",
            "percentage_scanned_from_cache",
            "bytes_spilled_to_local_storage",
            "bytes_spilled_to_remote_storage",
            "result_reused",
            "elapsed_ms",
            "warehouse",
            "device",
            "simd_target",
            "scans",
        ]


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("9" * 38, int("9" * 38)),
        ("-0.12345678901234567890123", Decimal("-0.12345678901234567890123")),
        ("0.1::DOUBLE + 0.2::DOUBLE", Decimal("0.30000000000000004")),
        ("3::DOUBLE", Decimal("3.0")),
        ("1e300::DOUBLE", Decimal("1e300")),
        ("'NaN'::DOUBLE", "NaN"),
        ("'inf'::DOUBLE", "Infinity"),
        ("'-inf'::FLOAT", "-Infinity"),
        ("TRUE", True),
        ("DATE '2024-02-29'", "2024-02-29"),
        ("'2024-02-29 13:00:00.25'::TIMESTAMP", "2024-02-29T13:00:00.25"),
        ("'a \"b\"\n\x01\u2028é😀'", 'a "b"\n\x01\u2028é😀'),
    ],
)
def test_json_values_are_exact(drumlin, sql, value):
    [[actual]] = drumlin.rows(f"SELECT {sql}")
    assert (actual, type(actual)) == (value, type(value))


def test_csv_tells_null_from_empty_and_quotes_the_rest(drumlin):
    sql = """SELECT NULL AS n, '' AS e, 'a,"b"\nc' AS "x,y", 1.50 AS d"""
    text = drumlin.run("sql", sql, "--format", "csv").stdout
    assert text == 'n,e,"x,y",d\n,"","a,""b""\nc",1.50\n'
    assert list(csv.reader(io.StringIO(text)))[1][2] == 'a,"b"\nc'


def test_a_table_aligns_by_display_width_and_escapes_controls(drumlin):
    sql = """SELECT '日本語' AS word, 5 AS n, NULL AS x
             UNION ALL SELECT 'e\u0301', -1200, 'a\x1b[2J\nb'"""
    assert drumlin.run("sql", sql).stdout.splitlines() == [
        "word        n  x",
        "------  -----  -----------",
        "日本語      5  NULL",
        "e\u0301       -1200  a\\x1b[2J\\nb",
        "(2 rows)",
    ]


def test_a_blank_line_follows_a_table_in_a_script(drumlin):
    script = "CREATE TABLE t (a INT); INSERT INTO t VALUES (7); SELECT a FROM t; DROP TABLE t"
    assert drumlin.run("sql", script).stdout.splitlines() == [
        "Table t successfully created.",
        "number of rows inserted: 1",
        "a",
        "-",
        "7",
        "(1 row)",
        "",
        "t successfully dropped.",
    ]


def test_a_table_in_a_file_is_whole(drumlin):
    drumlin.numbers(5000)
    lines = drumlin.run("sql", "SELECT i FROM t").stdout.splitlines()
    assert [int(line) for line in lines[2:-1]] == list(range(5000))


def test_the_profile_says_which_predicate_pruned_what(drumlin):
    drumlin.numbers(1000, "--partition-rows", 100)
    sql = "SELECT SUM(i * 2) FROM t WHERE i >= 250 AND i + 1 <= 420"
    lines = [line.split() for line in drumlin.run("sql", sql, "--profile").stdout.splitlines()]
    assert ["partitions", "scanned", "3", "of", "10"] in lines
    assert [line[-4] for line in lines if line[:1] == ["i"]] == ["2", "5"]

    as_csv = drumlin.run("sql", sql, "--profile", "--format", "csv")
    assert as_csv.stdout.splitlines()[1:] == [str(2 * sum(range(250, 420)))]
    assert drumlin.json("sql", sql)["profile"]["simd_target"] in as_csv.stderr


def test_a_script_stops_at_its_first_error_and_points_at_it(drumlin):
    script = drumlin.write(
        "script.sql",
        "\ufeffCREATE TABLE t (price INT);\n-- a; b\nSELECT 1; SELECT prise FROM t;\nDROP TABLE t;",
    )
    done = drumlin.run("sql", "-f", script, status=1)
    assert done.stderr.splitlines()[1:] == [
        "  at line 3, column 18:",
        "    SELECT prise FROM t",
        "           ^",
    ]
    assert drumlin.rows("SELECT COUNT(*) FROM t") == [[0]]


def test_sql_may_start_with_a_comment(drumlin):
    assert drumlin.rows("-- name: one\nSELECT 1") == [[1]]


def test_a_missing_script_is_named(drumlin):
    assert "absent.sql" in drumlin.run("sql", "-f", "absent.sql", status=1).stderr


@pytest.mark.parametrize("output_format", ["table", "csv", "json"])
def test_a_query_that_fails_early_prints_nothing(drumlin, output_format):
    drumlin.numbers(10)
    done = drumlin.run("sql", "SELECT 1 / (i - 7) FROM t", "--format", output_format, status=1)
    assert done.stdout == ""


def test_a_pipe_answers_each_statement_as_it_arrives(drumlin):
    with drumlin.start("sql", "--format", "json") as process:
        for text, rows in [(b"SELECT 1; SEL", [[1]]), (b"ECT ';';", [[";"]])]:
            process.stdin.write(text)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["rows"] == rows
        process.stdin.write(b"SELECT nothing; SELECT 3;")
        process.stdin.flush()
        assert process.wait() == 1
        assert process.stdout.read() == b""


def test_ctrl_c_ends_a_waiting_pipe(drumlin):
    with drumlin.start("sql", "--format", "json") as process:
        process.stdin.write(b"SELECT 1;")
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT


@pytest.mark.parametrize(("rest", "status"), [("", 0), ("; DROP TABLE t", 1)])
def test_a_closed_pipe_is_a_failure_only_if_statements_are_left(drumlin, rest, status):
    drumlin.numbers(200_000)
    with drumlin.start("sql", "SELECT i FROM t" + rest, "--format", "csv") as process:
        assert process.stdout.readline() == b"i\n"
        process.stdout.close()
        assert process.wait() == status
        assert bool(process.stderr.read()) == bool(status)
    assert drumlin.rows("SELECT COUNT(*) FROM t") == [[200_000]]


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_a_write_error_is_a_failure(drumlin, redirection):
    drumlin.numbers(10)
    command = drumlin.command("sql", "SELECT i FROM t")
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True)
    assert done.returncode == 1
    assert b"cannot write to standard output" in done.stderr


def test_more_threads_than_cores_print_no_warning(drumlin):
    drumlin.numbers(5000, "--partition-rows", 100)
    done = drumlin.run("sql", "SELECT SUM(i % 2) FROM t", "--threads", 300, "--format", "csv")
    assert (done.stdout.split()[-1], done.stderr) == ("2500", "")


def test_the_memory_limit_holds(drumlin):
    drumlin.numbers(300_000)
    sql = "SELECT MEDIAN(i) OVER () FROM t"
    assert "2.0 MiB" in drumlin.run("sql", sql, "--memory-limit", "2MiB", status=1).stderr
