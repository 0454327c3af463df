"""`drumlin repair`, after the accident of docs/recovery.md."""

import csv

import pytest


@pytest.fixture
def bad(drumlin):
    """The id of the statement to undo."""
    drumlin.run(
        "sql",
        "CREATE TABLE orders (id VARCHAR NOT NULL, amount INTEGER);"
        "INSERT INTO orders VALUES ('A', 100), ('B', 80)",
    )
    mistake = drumlin.json("sql", "UPDATE orders SET amount = 0")
    drumlin.run(
        "sql", "UPDATE orders SET amount = 85 WHERE id = 'B'; INSERT INTO orders VALUES ('C', 30)"
    )
    return mistake["statement_id"]


def test_a_second_repair_says_that_nothing_is_left(drumlin, bad):
    repair = ["repair", "orders", "--statement", bad, "--apply", "--list", 0]
    assert "2 rows not listed; --list N lists more." in drumlin.run(*repair).stdout
    assert drumlin.run(*repair).stdout.endswith(
        "0 READY, 2 CONFLICT, 0 MISSING_TARGET.\n"
        "Nothing to repair: 1 row is already back as before the statement.\n"
    )
    assert drumlin.rows("SELECT SUM(amount) FROM orders") == [[215]]
    drumlin.run("check")


def test_json_has_the_counts_totals_and_rows(drumlin, bad):
    preview = drumlin.json("repair", "orders", "--statement", bad)
    assert (preview["ready"], preview["conflict"], preview["missing_target"]) == (1, 1, 0)
    assert (preview["applied"], preview["statement_id"]) == (False, None)
    assert preview["totals"] == [{"column": "amount", "now": 115, "repaired": 215}]
    conflict = preview["rows"][1]
    assert (conflict["status"], conflict["was"]) == ("CONFLICT", "updated")
    assert [conflict[stage]["amount"] for stage in ("before", "after", "now")] == [80, 0, 85]

    assert drumlin.json("repair", "orders", "--statement", bad, "--apply")["applied"]
    files = drumlin.data_files()
    again = drumlin.json("repair", "orders", "--statement", bad, "--apply")
    assert (again["ready"], again["already_undone"], again["applied"]) == (0, 1, False)
    assert drumlin.data_files() == files


def test_csv_says_when_it_lists_only_some_rows(drumlin, bad):
    done = drumlin.run("repair", "orders", "--statement", bad, "--format=csv", "--list=1")
    [row] = csv.DictReader(done.stdout.splitlines())
    assert (row["status"], row["before.amount"], row["now.amount"]) == ("CONFLICT", "80", "85")
    assert "listed 1 of 2 rows" in done.stderr


def test_bad_arguments_are_named(drumlin, bad):
    assert "--statement" in drumlin.run("repair", "orders", status=2).stderr
    assert "nonsense" in drumlin.run("repair", "orders", "--statement=nonsense", status=1).stderr
    assert "orders" in drumlin.run("repair", "order", "--statement", bad, status=1).stderr
