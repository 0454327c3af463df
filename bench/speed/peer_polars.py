"""Polars: its SQL front end and streaming engine, on a data frame in memory."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from bench.speed.peer import Peer
from bench.speed.source import Column, Source

_INTEGERS = {8: pl.Int8, 16: pl.Int16, 32: pl.Int32, 64: pl.Int64}


def _stored(column: Column) -> pl.Expr:
    read = pl.col(column.name)
    if column.values:
        return read.cast(pl.Enum(column.values))
    return read.cast(_INTEGERS[column.bits]) if column.bits else read


class Engine(Peer):
    version = pl.__version__

    def __init__(self, path: Path, threads: int) -> None:
        super().__init__(path, threads)
        if pl.thread_pool_size() != threads:
            raise RuntimeError(f"Polars has {pl.thread_pool_size()} threads, not {threads}")
        self._context = pl.SQLContext()
        self._enums: list[str] = []

    def load(self, source: Source) -> None:
        columns = [_stored(column) for column in source.columns]
        frame = pl.scan_parquet(source.parquet).select(columns).collect().rechunk()
        if source.order:
            frame = frame.set_sorted(source.order[0])
        self._context.register(source.table, frame)
        self._enums = [column.name for column in source.columns if column.values]

    def translate(self, sql: str) -> str:
        """Its string functions take no Enum."""
        for name in self._enums:
            as_text = rf"\b{name}(?= (?:NOT )?I?LIKE\b)|(?<=\bLENGTH\(){name}\b"
            sql = re.sub(as_text, f"CAST({name} AS VARCHAR)", sql)
        return super().translate(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._context.execute(sql).collect(engine="streaming").rows()
