"""`drumlin workload`, and its hand-over to Python. tests/python has the analysis itself."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[2] / "python"
HISTORY = """QUERY_ID,START_TIME,EXECUTION_STATUS,QUERY_TEXT
late,2026-03-19 10:00:00 +0100,SUCCESS,SELECT SUM(n) FROM prod.sales.orders WHERE day = CURRENT_DATE
early,2026-03-18 10:00:00.5,SUCCESS,SELECT MAX(n) FROM orders WHERE day = CURRENT_DATE AND n > ?
other,2026-03-18 11:00:00,SUCCESS,SELECT 1
failed,2026-03-18 12:00:00,FAIL,SELECT * FROM orders
broken,2026-03-20 12:00:00,SUCCESS,SELECT ( FROM dev.sales.orders
"""


@pytest.fixture
def shop(drumlin):
    drumlin.rows("CREATE TABLE orders AS SELECT DATE '2026-03-18' AS day, 5 AS n, 'x' AS \"é=1\"")
    drumlin.write("history.csv", HISTORY)
    return drumlin


def run_with(shop, environment, program=None, source="db"):
    command = [program or shutil.which("drumlin"), "workload", source, "orders", "history.csv"]
    environment = {k: v for k, v in os.environ.items() if k.startswith("AWS_")} | environment
    return subprocess.run(command, cwd=shop.folder, env=environment, capture_output=True, text=True)


def test_it_writes_a_workload_in_time_order_that_drumlin_runs(shop):
    done = shop.run("workload", "orders", "history.csv")
    lines = done.stdout.splitlines()
    assert lines[0] == lines[3] != lines[6]
    assert lines[0].startswith("-- name: day_")
    assert [line for line in lines if not line.startswith("-- name:")] == [
        "-- at: 2026-03-18 10:00:00.5",
        "SELECT day, n FROM orders WHERE day = DATE '2026-03-18';",
        "-- at: 2026-03-19 09:00:00",
        "SELECT day, n FROM orders WHERE day = DATE '2026-03-19';",
        "-- at: 2026-03-20 12:00:00",
        'SELECT day, n, "é=1" FROM orders;',
    ]
    assert done.stderr.splitlines() == [
        "Read 5 queries, and found 3 scans of orders.",
        "  1  fully understood   33.3%",
        "  1  partly understood  33.3%",
        "  1  not understood     33.3%",
        "  1  not touching the table",
        "  1  failed, and left out",
        "",
        "Left out of the filters, which are wider for it:",
        "  1  a bind variable (on n; first at line 3)",
        "  1  SQL that does not parse (first at line 6)",
    ]
    results = shop.run("sql", "--format", "json", stdin=done.stdout.encode()).stdout.splitlines()
    assert [len(json.loads(line)["rows"]) for line in results] == [1, 0, 1]
    assert shop.run("workload", "orders", "-", stdin=HISTORY.encode()).stdout == done.stdout
    assert shop.run("workload", "orders", "-", stdin=done.stdout.encode()).stdout == done.stdout


def test_json_and_csv_have_a_record_for_each_query(shop):
    def output(kind):
        return shop.run("workload", "orders", "history.csv", "--format", kind).stdout

    records = [json.loads(line) for line in output("json").splitlines()]
    found = [(each["query_id"], each["status"], each["filter"], each["reason"]) for each in records]
    assert found == [
        ("late", "full", "day = DATE '2026-03-19'", None),
        ("early", "partial", "day = DATE '2026-03-18'", "a bind variable"),
        ("other", "no_scan", None, "it does not name the table"),
        ("failed", "failed", None, "it failed when it ran"),
        ("broken", "not_understood", "TRUE", "SQL that does not parse"),
    ]
    assert records[1]["scans"][0]["unknown"] == [{"reason": "a bind variable", "columns": ["n"]}]
    rows = csv.DictReader(io.StringIO(output("csv")))
    assert [
        (r["query_id"], r["status"], r["filter"] or None, r["reason"] or None) for r in rows
    ] == found


def test_a_qualified_name_chooses_among_tables_of_one_name(shop):
    shop.write("two.sql", "SELECT n FROM prod.sales.orders; SELECT day FROM dev.sales.orders")
    both = shop.run("workload", "orders", "two.sql")
    assert both.stdout.count("SELECT") == 2
    assert "PROD.SALES.ORDERS (1), DEV.SALES.ORDERS (1)" in both.stderr
    one = shop.run("workload", "dev.sales.orders", "two.sql")
    assert one.stdout.splitlines()[1:] == ["SELECT day FROM orders;"]


def test_parquet_in_place_gives_the_same_workload_in_a_bare_environment(shop):
    shop.run("export", "orders", "orders.parquet")
    done = run_with(shop, {"LC_ALL": "C"}, source="orders.parquet")
    assert (done.returncode, done.stdout) == (
        0,
        shop.run("workload", "orders", "history.csv").stdout,
    )


def test_errors_keep_their_exit_status(shop):
    assert (
        "missing.csv: No such file"
        in shop.run("workload", "orders", "missing.csv", status=1).stderr
    )
    assert "orders" in shop.run("workload", "ordrs", "history.csv", status=1).stderr
    wrong = shop.run("workload", "orders", "history.csv", "--dialect", "cobol", status=2)
    assert "unknown dialect 'cobol'" in wrong.stderr
    done = run_with(shop, {"DRUMLIN_PYTHON": "no_such_python"})
    assert (done.returncode, done.stdout) == (1, "")
    assert "DRUMLIN_PYTHON is 'no_such_python'" in done.stderr


@pytest.mark.parametrize("environment", [{}, {"DRUMLIN_PYTHON": sys.executable}])
def test_nothing_is_imported_from_the_current_directory(shop, environment):
    for module in ("drumlin", "sqlglot", "csv", "sitecustomize"):
        shop.write(f"{module}.py", "import os; os._exit(9)")
    assert run_with(shop, environment | {"PYTHONPATH": ":."}).returncode == 0


def test_an_installed_program_finds_the_package_or_says_how_to_install_it(shop):
    program = shutil.copy(shutil.which("drumlin"), shop.folder / "installed")
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", shop.folder / "bare"], check=True
    )
    bare = shop.folder / "bare/bin/python"
    for path, missing in (("", "drumlin"), (str(PACKAGE), "sqlglot")):
        done = run_with(shop, {"DRUMLIN_PYTHON": str(bare), "PYTHONPATH": path}, program)
        assert (done.returncode, done.stdout) == (1, "")
        assert f"No module named '{missing}'" in done.stderr
        assert f"{bare} -m pip install '.[workload]'" in done.stderr
    subprocess.run([bare, "-c", "import drumlin"], env={"PYTHONPATH": PACKAGE}, check=True)
    complete = {"DRUMLIN_PYTHON": sys.executable, "PYTHONPATH": str(PACKAGE)}
    assert run_with(shop, complete, program).stdout.count("SELECT") == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_both_processes(shop, number):
    os.mkfifo(shop.folder / "pipe")
    # Opening it returns once Python has opened its end.
    with shop.start("workload", "orders", shop.folder / "pipe") as process:  # noqa: SIM117
        with (shop.folder / "pipe").open("w"):
            process.send_signal(number)
            # Python holds these too, so they end only when it has.
            assert process.communicate(timeout=60) == (b"", b"")
    assert process.returncode == -number
