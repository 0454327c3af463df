"""What the tests of the Python API share."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[2]
# On load_numbers' table these would run for hours: one in sql(), and one as it is read.
_PAIRS = "FROM numbers a, numbers b, numbers c WHERE (a.n + b.n + c.n) % 1000003 = -1"
ENDLESS_CHANGE = f"INSERT INTO numbers SELECT a.n {_PAIRS}"
ENDLESS_QUERY = f"SELECT COUNT(*) {_PAIRS}"
ROWS = 100_000


def load_numbers(db):
    db.load("numbers", pa.table({"n": range(ROWS)}), partition_rows=10_000)


def one(db, text, parameters=None):
    [(value,)] = db.sql(text, parameters).fetchall()
    return value


@contextlib.contextmanager
def sigint_handler(handler):
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def run_python(script, *arguments, cwd=None, **variables):
    """Runs a script in a new interpreter, which must end well and quietly, and gives its output."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")} | variables
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=environment, cwd=cwd, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout
