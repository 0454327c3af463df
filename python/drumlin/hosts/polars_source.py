"""A table as a Polars LazyFrame."""

from collections.abc import Iterator

import polars as pl
from polars.io.plugins import register_io_source

from drumlin.hosts.feed import Feed
from drumlin.hosts.polars_filters import rows_including
from drumlin.hosts.predicate import EVERY_ROW, Predicate
from drumlin.table import Table


class _Source:
    def __init__(self, table: Table) -> None:
        self.feed = Feed(table)
        self.empty = pl.DataFrame(self.feed.schema.empty_table())

    def __call__(
        self,
        names: list[str] | None,
        predicate: pl.Expr | None,
        limit: int | None,
        batch_rows: int | None,
    ) -> Iterator[pl.DataFrame]:
        if names is None:
            names = self.empty.columns
        if predicate is None:
            yield from self._frames(names, EVERY_ROW, limit)
            return
        # The limit counts the table's rows, before the predicate.
        rows = rows_including(predicate, self.feed.schema) if limit is None else EVERY_ROW
        for frame in self._frames(names, rows, limit):
            yield frame.filter(predicate)

    def _frames(
        self, names: list[str], rows: Predicate, limit: int | None
    ) -> Iterator[pl.DataFrame]:
        """At least one, so that Polars checks the predicate's types whatever the rows are."""
        filler = self.empty.get_column(self.feed.filler)
        if set(names) <= {filler.name}:
            count = self.feed.count(rows)
            yield filler.clear(count if limit is None else min(count, limit)).to_frame()
            return
        with self.feed.read(names, rows, limit) as result:
            batch = result._next_batch()
            if batch is None:
                yield pl.DataFrame(map(self.empty.get_column, names))
            while batch is not None:
                frame = pl.DataFrame(batch)
                if filler.name in names:
                    frame.insert_column(names.index(filler.name), filler.clear(frame.height))
                yield frame
                batch = result._next_batch()


def lazy_frame(table: Table) -> pl.LazyFrame:
    source = _Source(table)
    frame = register_io_source(source, schema=source.empty.schema, is_pure=True)
    return frame.drop(source.feed.filler)
