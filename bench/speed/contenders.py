"""The engines as the driver sees them: each a process of its own, which answers SQL with rows."""

import contextlib
import importlib.util
import multiprocessing
import os
import re
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import engines, loading
from bench.engines import Row
from bench.speed.source import Source


@dataclass(frozen=True)
class Kind:
    title: str
    package: str | None
    has_storage: Callable[[Source], bool]  # Otherwise it keeps that table in memory.


KINDS = {
    "drumlin": Kind("Drumlin", None, lambda _: True),
    "duckdb": Kind("DuckDB", "duckdb", lambda _: True),
    "polars": Kind("Polars", "polars", lambda _: False),
    "clickhouse": Kind("ClickHouse", "chdb", lambda source: source.is_order_selective),
    "datafusion": Kind("DataFusion", "datafusion", lambda _: False),
}


class PeerError(Exception):
    """A peer reported an error, or its process ended."""


def is_installed(name: str) -> bool:
    package = KINDS[name].package
    return package is None or importlib.util.find_spec(package) is not None


class Contender(ABC):
    """Its process starts when it is first needed, and again after `close`."""

    version = ""

    def __init__(self, name: str, path: Path, threads: int, has_storage: bool) -> None:
        self.name, self.path, self.threads = name, path, threads
        self.has_storage = has_storage

    @abstractmethod
    def load(self, source: Source) -> loading.Load: ...

    @abstractmethod
    def translate(self, sql: str) -> str: ...

    @abstractmethod
    def rows(self, sql: str) -> list[Row]: ...

    @abstractmethod
    def drop_caches(self) -> None:
        """Those of the process, which is then ready for a query."""

    @abstractmethod
    def pid(self) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    def peak_resident_bytes(self) -> int:
        """Since the process began, or since the last call. It is 0 once the process has ended."""
        process = Path(f"/proc/{self.pid()}")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if peak := re.search(r"VmHWM:\s*(\d+) kB", (process / "status").read_text()):
                (process / "clear_refs").write_text("5")
                return int(peak[1]) * 1024
        return 0


class Ours(Contender):
    """`drumlin sql` on a pipe."""

    def __init__(self, path: Path, threads: int) -> None:
        super().__init__("drumlin", path, threads, has_storage=True)
        self.version = subprocess.check_output(["drumlin", "--version"], text=True).split()[1]
        self.profile: dict[str, Any] = {}  # Of the last query.
        self._shell: engines.Drumlin | None = None

    def _started(self) -> engines.Drumlin:
        if self._shell is None:
            self._shell = engines.Drumlin(self.path, self.threads)
            self._shell.execute("SELECT 1")
        return self._shell

    def load(self, source: Source) -> loading.Load:
        return loading.load_drumlin(source.parquet, self.path, self.threads)

    def translate(self, sql: str) -> str:
        return sql

    def rows(self, sql: str) -> list[Row]:
        result = self._started().execute(sql)
        self.profile = result["profile"]
        return engines.result_rows(result)

    def cached_bytes(self) -> int:
        result = self._started().execute("SHOW WAREHOUSES")
        names = [column["name"] for column in result["columns"]]
        return sum(row[names.index("cached_bytes")] for row in result["rows"])

    def drop_caches(self) -> None:
        self.close()
        self._started()

    def pid(self) -> int:
        return self._started().pid

    def close(self) -> None:
        if self._shell is not None:
            self._shell.close()
            self._shell = None


class Theirs(Contender):
    """A peer, in a Python process on a socket pair."""

    def __init__(self, name: str, folder: Path, threads: int, source: Source) -> None:
        path = folder.resolve() / ("duckdb.db" if name == "duckdb" else name)
        super().__init__(name, path, threads, KINDS[name].has_storage(source))
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self) -> subprocess.Popen[bytes]:
        if self._process is not None:
            return self._process
        self._socket, theirs = multiprocessing.Pipe()
        arguments = (f"bench.speed.peer_{self.name}", self.path, self.threads, theirs.fileno())
        # These pools are sized as their libraries load.
        pools = dict.fromkeys(("POLARS_MAX_THREADS", "TOKIO_WORKER_THREADS"), str(self.threads))
        with theirs:
            self._process = process = subprocess.Popen(
                [sys.executable, "-m", "bench.speed.peer_host", *map(str, arguments)],
                cwd=Path(__file__).resolve().parents[2],
                env=os.environ | pools | {"TZ": "UTC"},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self.version = self._receive()
        return process

    def _receive(self) -> Any:
        assert self._process is not None
        if not self._socket.poll(engines.PATIENCE_SECONDS):
            self._process.kill()
        try:
            error, result = self._socket.recv()
        except (EOFError, ConnectionError):
            raise PeerError(f"its process ended with status {self._process.wait()}") from None
        if error:
            raise PeerError(error)
        return result

    def _call(self, method: str, *arguments: object) -> Any:
        self._start()
        with contextlib.suppress(ConnectionError):
            self._socket.send((method, arguments))
        return self._receive()

    def load(self, source: Source) -> loading.Load:
        """The time leaves out the start of Python, and the memory includes it."""
        self.close()
        loading.remove(self.path)
        loading.remove(self.path.with_name(f"{self.path.name}.wal"))
        self._start()
        loading.read_through(source.parquet)
        os.sync()
        start = time.perf_counter()
        self._call("load", source)
        load = loading.Load(time.perf_counter() - start, self.peak_resident_bytes())
        if self.has_storage:
            self.close()
        return load

    def translate(self, sql: str) -> str:
        translated: str = self._call("translate", sql)
        return translated

    def rows(self, sql: str) -> list[Row]:
        rows: list[Row] = self._call("rows", sql)
        return rows

    def drop_caches(self) -> None:
        self._call("drop_caches")

    def pid(self) -> int:
        return self._start().pid

    def close(self) -> None:
        if self._process is not None:
            self._socket.close()
            try:
                self._process.wait(engines.PATIENCE_SECONDS)
            finally:
                self._process.kill()
                self._process = None
