"""DuckDB, on a database file."""

from pathlib import Path
from typing import Any

import duckdb

from bench.engines import connect_duckdb
from bench.speed.peer import Peer
from bench.speed.source import Column, Source, quoted


def _stored(column: Column) -> str:
    if column.values:
        return f"{column.name}::ENUM({', '.join(map(quoted, column.values))}) AS {column.name}"
    return f"{column.name}::INT{column.bits // 8} AS {column.name}" if column.bits else column.name


class Engine(Peer):
    version = duckdb.__version__

    def __init__(self, path: Path, threads: int) -> None:
        super().__init__(path, threads)
        self._connection = connect_duckdb(path, threads)

    def load(self, source: Source) -> None:
        columns = ", ".join(map(_stored, source.columns))
        create = f"CREATE TABLE {source.table} AS SELECT {columns} FROM read_parquet(?)"
        self._connection.execute(create, [str(source.parquet)])
        self._connection.execute("CHECKPOINT")

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def drop_caches(self) -> None:
        self._connection.close()
        self._connection = connect_duckdb(self.path, self.threads)

    def close(self) -> None:
        self._connection.close()
