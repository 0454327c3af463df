"""The commands, flags and JSON fields that scripts may rely on for ever."""

import json
import re
import subprocess

import pytest

SPELLING = "--encoding --date-order --decimal-mark"
# Beside --format and --key-file, which every command with a database takes.
COMMANDS = {
    "load": "--cluster-by --partition-rows --replace --skip-loaded --no-folder-columns --null "
    f"--delimiter --skip-rows --no-header --all-text --keep-empty-rows {SPELLING}",
    "sql": "-f --threads --memory-limit --profile --device --cluster --encoding",
    "export": "--spreadsheet-safe",
    "generate": "--rows --seed",
    "check": "",
    "maintain": "--watch",
    "repair": "--statement --apply",
    "recover": "--at --as",
    "clustering": "--key --exact --no-folder-columns",
    "recluster": "--budget",
    "workload": f"--delimiter --skip-rows --no-folder-columns {SPELLING}",
    "advise": f"--workload --try --partition-rows --verify --report --no-folder-columns {SPELLING}",
    "measure": f"--workload --tables --try --runs --report {SPELLING}",
    "forecast retention": "",
    "forecast suspend": SPELLING,
    "init": "--store --restore",
    "replicate": "",
    "promote": "",
    "keys rotate": "",
    "keys rekey": "",
}
PROFILE = {
    "partitions_total",
    "partitions_scanned",
    "partitions_from_statistics",
    "bytes_scanned",
    "percentage_scanned_from_cache",
    "result_reused",
    "elapsed_ms",
    "device",
    "simd_target",
}


@pytest.fixture
def workload(drumlin):
    """For a table t of ten partitions, whose column j is in no order."""
    rows = "".join(f"{i},{i * 37 % 100}\n" for i in range(1000))
    drumlin.run("load", "t", drumlin.write("t.csv", "i,j\n" + rows), "--partition-rows", 100)
    return drumlin.write("w.sql", "".join(f"SELECT i FROM t WHERE j = {j};\n" for j in range(20)))


@pytest.mark.parametrize(("command", "flags"), COMMANDS.items(), ids=COMMANDS)
def test_a_command_has_its_flags(command, flags):
    words = ["drumlin", *command.split(), "--help"]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    declared = re.findall(r"^ +(?:(-\w), +)?(--[a-z-]+)", text, re.MULTILINE)
    assert {"--format", "--key-file", *flags.split()} <= {f for pair in declared for f in pair}


def test_the_json_of_sql_and_repair(drumlin, workload):
    result = drumlin.json(
        "sql", "SELECT 12345678901234567890123456789, DATE '2024-02-29', 'NaN'::DOUBLE"
    )
    assert result["rows"] == [[12345678901234567890123456789, "2024-02-29", "NaN"]]
    assert all(column.keys() >= {"name", "type"} for column in result["columns"])
    assert result["profile"].keys() >= PROFILE

    wrong = drumlin.json("sql", "UPDATE t SET j = -1 WHERE i < 6")["statement_id"]
    drumlin.run("sql", "UPDATE t SET j = -2 WHERE i < 2; DELETE FROM t WHERE i = 5")
    repair = drumlin.json("repair", "t", "--statement", wrong)
    assert [repair[name] for name in ("ready", "conflict", "missing_target")] == [3, 2, 1]


def test_the_json_of_advise_and_measure(drumlin, workload):
    advice = drumlin.json("advise", "t", "--workload", workload)
    best = advice["candidates"][0]
    assert (advice["verdict"], best["key"]) == ("cluster", "j")
    assert best["scanned_fraction"] < advice["baseline"]["scanned_fraction"] == 1
    assert best["rewrite_bytes"] > 0

    measured = drumlin.json("measure", "--workload", workload, "--tables", "t", "--runs", 1)
    (table,) = measured["tables"]
    assert (table["name"], table["partitions_scanned"]) == ("t", 200)
    assert table["bytes_scanned"] > 0
    assert table["cold"].keys() >= {"median_ms", "resident_fraction"}
    assert "median_ms" in table["warm"]
    assert measured["verdict"]["cold"] == measured["verdict"]["warm"] == "tie"


def test_the_history_has_the_scans_as_the_profile_names_them(drumlin, workload):
    result = drumlin.json("sql", "SELECT SUM(j) FROM t WHERE i < 150")
    ((text,),) = drumlin.rows(
        "SELECT scans FROM information_schema.query_history "
        f"WHERE query_id = '{result['statement_id']}'"
    )
    (scan,) = result["profile"]["scans"]
    del scan["batches"]
    assert scan["predicates"] and json.loads(text) == [scan]


def test_the_exit_statuses(drumlin, workload):
    for status, arguments in ((1, ["SELECT nothing FROM t"]), (2, ["--no-such-flag"])):
        done = drumlin.run("sql", *arguments, status=status)
        assert done.stdout == "" != done.stderr
