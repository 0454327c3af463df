"""Drumlin and DuckDB, each answering SQL with rows of the same Python values.

Exact numbers are int or Decimal, and FLOAT and DOUBLE are float. Dates, times and timestamps are
ISO text in UTC, and binary values are hexadecimal text.
"""

import contextlib
import json
import select
import struct
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

Row = tuple[Any, ...]
# A statement that stays silent this long is taken to hang, so that it fails with its text known.
PATIENCE_SECONDS = 300


class DrumlinError(Exception):
    """A statement ended the `drumlin` process: with status 1 for an error that it reported."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"exit status {status}: {message.strip()}")
        self.status = status


class Drumlin:
    """One long-lived `drumlin sql` process on a pipe. After an error, it starts again."""

    def __init__(
        self, db: Path, threads: int = 0, settings: Sequence[str] = (), flags: Sequence[str] = ()
    ) -> None:
        self._command = ["drumlin", "sql", str(db), "--format", "json", *flags]
        if threads:
            self._command += ["--threads", str(threads)]
        self._settings = ["USE_CACHED_RESULT = FALSE", *settings]
        self._process: subprocess.Popen[bytes] | None = None
        self.offloaded = 0  # Statements of which some batch ran on a device.
        # A file cannot fill up and block the process, as an unread pipe can.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115

    @property
    def pid(self) -> int:
        """Once it has run a statement."""
        assert self._process is not None
        return self._process.pid

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
        self._errors.close()

    def execute(self, sql: str) -> dict[str, Any]:
        """The JSON result of one statement, which is given without its semicolon."""
        if self._process is None:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
            )
            for setting in self._settings:
                self.execute(f"ALTER SESSION SET {setting}")
        process = self._process
        assert process.stdin is not None and process.stdout is not None
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(f"{sql}\n;\n".encode())
            process.stdin.flush()
        if not select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]:
            process.kill()
        line = process.stdout.readline()
        # A query that fails part of the way may leave an unfinished line.
        with contextlib.suppress(json.JSONDecodeError):
            result: dict[str, Any] = json.loads(line, parse_float=Decimal)
            self.offloaded += result["profile"]["device"] != "cpu"
            return result
        self._process = None
        process.communicate()
        self._errors.seek(0)
        message = self._errors.read().decode(errors="replace")
        self._errors.seek(0)
        self._errors.truncate()
        raise DrumlinError(process.returncode, message or f"no answer, but {line[:200]!r}")

    def rows(self, sql: str) -> list[Row]:
        return result_rows(self.execute(sql))


def result_rows(result: dict[str, Any]) -> list[Row]:
    if not result["rows"]:
        return []
    columns = []
    for column, values in zip(result["columns"], zip(*result["rows"], strict=True), strict=True):
        read = _READERS.get(column["type"].partition("(")[0])
        columns.append([v if v is None else read(v) for v in values] if read else list(values))
    return list(zip(*columns, strict=True))


def _read_timestamp(text: str) -> str:
    return text.replace("T", " ").removesuffix("+00:00")


_READERS: dict[str, Callable[[Any], object]] = {
    "DOUBLE": float,
    "FLOAT": lambda digits: struct.unpack("f", struct.pack("f", float(digits)))[0],
    "TIMESTAMP": _read_timestamp,
    "TIMESTAMP_TZ": _read_timestamp,
    "BINARY": str.upper,
}


def connect_duckdb(path: Path | str = ":memory:", threads: int = 1) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        path, config={"threads": threads, "autoinstall_known_extensions": False}
    )
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def duckdb_rows(connection: duckdb.DuckDBPyConnection, sql: str) -> list[Row]:
    def as_plain_value(column: str, type_name: str) -> str:
        if type_name == "BLOB":
            return f"HEX({column})"
        if type_name == "TIMESTAMP WITH TIME ZONE":
            return f"{column}::TIMESTAMP::VARCHAR"
        return f"{column}::VARCHAR" if type_name.startswith(("DATE", "TIME")) else column

    relation = connection.sql(sql)
    columns = [as_plain_value(f"#{i}", str(name)) for i, name in enumerate(relation.types, 1)]
    return relation.project(", ".join(columns)).fetchall()
