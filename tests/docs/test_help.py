"""Each command's --help has an example, and the example runs."""

import re
import signal
import subprocess

import pytest

from .commands import all_commands, help_of
from .reader import PATIENCE_S

ORDERS = "drumlin generate shop orders --rows 4000 --partition-rows 500"
PARQUET = "drumlin export shop orders orders.parquet"
QUERIES = "echo '-- at: 2026-03-01\nSELECT SUM(amount) FROM orders WHERE tenant_id = 7;' >"
KEYED = f"drumlin keys new shop.key; {ORDERS} --key-file shop.key"
ARRIVALS = "seq 0 100 900 > arrivals.txt"
# What the user has before each example. Without an entry, it is the table of ORDERS.
GIVEN = {
    "": [],
    "generate": [],
    "init": [],
    "keys": ["printf 'id\\n1\\n' > orders.csv"],
    "keys new": [],
    "keys rotate": [KEYED],
    "keys rekey": [KEYED],
    "load": [ORDERS, PARQUET, "mkdir -p logs/a; drumlin export shop orders logs/a/1.csv.gz"],
    "sql": [ORDERS, f"{QUERIES} report.sql"],
    "repair": [
        ORDERS,
        "drumlin sql shop 'DELETE FROM orders WHERE tenant_id = 7' --format json > deleted",
        """ID=$(grep -oP '(?<="statement_id":")[^"]+' deleted)""",
    ],
    "recover": [ORDERS, "now=$(date -u '+%F %T.%6N')"],
    "promote": [ORDERS, "drumlin replicate shop standby"],
    "clustering": [ORDERS, "mkdir lake; drumlin export shop orders lake/orders.parquet"],
    "recluster": [ORDERS, "drumlin sql shop 'ALTER TABLE orders CLUSTER BY (tenant_id)'"],
    "advise": [ORDERS, PARQUET, f"{QUERIES} queries.sql", "drumlin sql shop -f queries.sql"],
    "workload": [
        ORDERS,
        PARQUET,
        "printf 'START_TIME,QUERY_TEXT\\n2026-03-01,SELECT 1 FROM orders\\n' > history.csv",
    ],
    "measure": [
        ORDERS,
        f"{QUERIES} w.sql",
        "drumlin sql shop 'CREATE TABLE orders_by_day CLONE orders'",
        # Of one run, so that only the counts are compared, and no time can fail the test.
        "drumlin measure shop --workload w.sql --tables orders --runs 1 --format json > old.json",
    ],
    "forecast": [ORDERS, ARRIVALS],
    "forecast suspend": [
        ORDERS,
        ARRIVALS,
        f"{QUERIES} queries.sql",
        # One process runs the query cold and then warm, which gives the history both times.
        "(echo 'ALTER SESSION SET USE_CACHED_RESULT = FALSE;'; cat queries.sql queries.sql)"
        " | drumlin sql shop",
        "drumlin measure shop --workload queries.sql --tables orders --format json > measured.json",
    ],
}
# What the user would put in place of these.
OWN_VALUES = {"--statement ID": "--statement $ID", "'2026-03-01 09:30:00'": '"$now"'}


def examples_of(words):
    section = help_of(*words).partition("\nExample:\n")[2].split("\n\n")[0]
    return re.findall(r"^  (drumlin (?:.*\\\n)*.*)", section, re.MULTILINE)


def watch(example, folder):
    """It goes on until Ctrl-C, which it gets after its first report."""
    with subprocess.Popen(example.split(), cwd=folder, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_S) == 0


@pytest.mark.parametrize("words", [*all_commands()], ids=lambda words: "-".join(words) or "drumlin")
def test_the_example_runs(reader_for, words):
    examples = examples_of(words)
    assert any(example.startswith(" ".join(["drumlin", *words])) for example in examples)
    reader = reader_for("".join(examples))
    for script in [*GIVEN.get(" ".join(words), [ORDERS]), *examples]:
        for shown, own in (OWN_VALUES | {"s3://lake": reader.bucket}).items():
            script = script.replace(shown, own)
        if "--watch" in script:
            watch(script, reader.folder)
        else:
            status, printed = reader.shell.run(script)
            assert status == 0, f"{script}\n{printed}"
