"""DataFusion, on Arrow batches in memory, with a partition for each thread."""

from pathlib import Path
from typing import Any

import datafusion  # type: ignore[import-not-found, unused-ignore]

from bench.speed.peer import Peer, arrow_rows
from bench.speed.source import Column, Source, quoted

# Eight times its default, which makes short filters faster and costs the rest nothing.
BATCH_ROWS = 65_536


def _stored(column: Column) -> str:
    """Strings stay views, which it groups faster than dictionaries."""
    name = column.name
    return f"arrow_cast({name}, 'Int{column.bits}') AS {name}" if column.bits else name


class Engine(Peer):
    version = datafusion.__version__

    def __init__(self, path: Path, threads: int) -> None:
        super().__init__(path, threads)
        self._context = datafusion.SessionContext(
            datafusion.SessionConfig()
            .with_target_partitions(threads)
            .with_batch_size(BATCH_ROWS)
            .set("datafusion.sql_parser.parse_float_as_decimal", "true")
        )

    def load(self, source: Source) -> None:
        self.rows(f"CREATE EXTERNAL TABLE file STORED AS PARQUET LOCATION {quoted(source.parquet)}")
        columns = ", ".join(map(_stored, source.columns))
        self.rows(f"CREATE TABLE {source.table} AS SELECT {columns} FROM file")

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [row for batch in self._context.sql(sql).collect() for row in arrow_rows(batch)]
