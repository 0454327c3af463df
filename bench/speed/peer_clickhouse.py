"""ClickHouse, embedded as chdb: a Memory table, or an uncompressed MergeTree where it prunes."""

import re
from pathlib import Path
from typing import Any

import chdb  # type: ignore[import-not-found, import-untyped, unused-ignore]
import pyarrow as pa

from bench.speed.peer import Peer, arrow_rows
from bench.speed.source import Column, Source, quoted

_TYPES = {"VARCHAR": "String", "DATE": "Date", "DOUBLE": "Float64", "TIMESTAMP": "DateTime64(6)"}
_CACHES = ("MARK", "UNCOMPRESSED", "MMAP", "PRIMARY INDEX")
_SETTINGS = {
    "use_query_cache": "0",
    "use_query_condition_cache": "0",
    "input_format_parquet_preserve_order": "1",
    "output_format_arrow_compression_method": "'none'",
    # It compiles in the warm-up, and not in one of the timed runs.
    "min_count_to_compile_expression": "0",
    "min_count_to_compile_aggregate_expression": "0",
    "min_count_to_compile_sort_description": "0",
}


def _type(column: Column) -> str:
    name = f"Int{column.bits}" if column.bits else _TYPES.get(column.type, column.type)
    if column.is_whole_seconds:
        name = "DateTime"
    if column.has_nulls:
        name = f"Nullable({name})"
    return f"LowCardinality({name})" if column.values else name


def _as_decimal(number: re.Match[str]) -> str:
    return f"toDecimal64('{number[0]}', {len(number[1])})"


class Engine(Peer):
    version = chdb.engine_version

    def __init__(self, path: Path, threads: int) -> None:
        super().__init__(path, threads)
        self._session = chdb.session.Session(str(path))
        for name, value in (_SETTINGS | {"max_threads": str(threads)}).items():
            self._run(f"SET {name} = {value}")
        self._run("CREATE DATABASE IF NOT EXISTS bench")
        self._run("USE bench")

    def _run(self, sql: str) -> bytes:
        answer: bytes = self._session.query(sql, "ArrowStream").bytes()
        return answer

    def load(self, source: Source) -> None:
        codec, engine = "", "Memory"
        if source.is_order_selective:
            codec = " CODEC(NONE)"
            engine = f"MergeTree ORDER BY ({', '.join(source.order)})"
            engine += " SETTINGS old_parts_lifetime = 0"
        columns = ", ".join(f"{column.name} {_type(column)}{codec}" for column in source.columns)
        self._run(f"CREATE TABLE {source.table} ({columns}) ENGINE = {engine}")
        rows = f"SELECT * FROM file({quoted(source.parquet)}, Parquet)"
        self._run(f"INSERT INTO {source.table} {rows}")
        if source.is_order_selective:
            self._run(f"OPTIMIZE TABLE {source.table} FINAL")

    def _has_decimals(self) -> bool:
        mine = "database = currentDatabase() AND type LIKE '%Decimal%'"
        return bool(self.rows(f"SELECT name FROM system.columns WHERE {mine}"))

    def translate(self, sql: str) -> str:
        sql = re.sub(r"\bTO_DATE\(", "toDate(", sql)
        sql = re.sub(r"\bLENGTH\(", "lengthUTF8(", sql)
        # It reads such a number as a float, which is slow to compare with a decimal.
        sql = re.sub(r"(?<![\w.'])\d+\.(\d+)", _as_decimal, sql) if self._has_decimals() else sql
        # Its own SUM of no rows is 0.
        return sql if "GROUP BY" in sql else re.sub(r"\bSUM\(", "sumOrNull(", sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        answer = self._run(sql)
        return arrow_rows(pa.ipc.open_stream(answer).read_all()) if answer else []

    def drop_caches(self) -> None:
        for cache in _CACHES:
            self._run(f"SYSTEM DROP {cache} CACHE")

    def close(self) -> None:
        self._session.close()
