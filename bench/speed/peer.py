"""What the driver asks of another engine. Each runs in a process of its own: see peer_host.py."""

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from bench.speed.source import Source


class Peer(ABC):
    version: str

    def __init__(self, path: Path, threads: int) -> None:
        """An engine with storage of its own keeps it at `path`."""
        self.path, self.threads = path, threads

    @abstractmethod
    def load(self, source: Source) -> None:
        """Makes the table, and leaves no work in the background."""

    def translate(self, sql: str) -> str:
        """From Drumlin's dialect. This is not timed."""
        return re.sub(r"\bTO_DATE\((\w+)\)", r"CAST(\1 AS DATE)", sql)

    @abstractmethod
    def rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    def drop_caches(self) -> None:
        """Forgets what it has read from its storage."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Only an engine with files has anything to close."""


def arrow_rows(table: Any) -> list[tuple[Any, ...]]:
    """Of a pyarrow table or batch."""
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
