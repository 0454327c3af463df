"""A table as a Polars LazyFrame."""

from collections.abc import Iterator

import polars as pl
from polars.io.plugins import register_io_source

from drumlin.hosts.feed import COUNTED_BATCH_ROWS, Feed
from drumlin.hosts.polars_filters import rows_including
from drumlin.hosts.predicate import EVERY_ROW, Predicate, fixed_strings
from drumlin.result import Result
from drumlin.table import Table

# Each call of Polars has a fixed cost, which a frame of this many rows hides.
_JOINED_ROWS = 1 << 17


def _joined(result: Result) -> Iterator[pl.DataFrame]:
    """Frames grow by doubling, so that a query for the first few rows still ends early."""
    held: list[pl.DataFrame] = []
    held_rows = given_rows = 0
    while (batch := result._next_batch()) is not None:
        held.append(pl.DataFrame(batch))
        held_rows += held[-1].height
        if held_rows >= min(given_rows, _JOINED_ROWS):
            yield pl.concat(held, rechunk=False)
            given_rows += held_rows
            held, held_rows = [], 0
    if held:
        yield pl.concat(held, rechunk=False)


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
        rows: Predicate = EVERY_ROW
        if predicate is not None and limit is None:  # A limit counts rows before the predicate.
            rows = rows_including(predicate, self.feed.schema)
        is_empty = True
        for frame in self._frames(names, rows, limit):
            is_empty = False
            yield frame if predicate is None else frame.filter(predicate)
        if is_empty:  # Polars checks the predicate's types only as it filters.
            frame = pl.DataFrame([self.empty.get_column(name) for name in names])
            yield frame if predicate is None else frame.filter(predicate)

    def _frames(
        self, names: list[str], rows: Predicate, limit: int | None
    ) -> Iterator[pl.DataFrame]:
        """Polars asks for the predicate's columns too. One that holds one value is not read."""
        known = {self.feed.filler: None, **fixed_strings(rows, names)}
        stored = [name for name in names if name not in known]
        if stored:
            frames = _joined(self.feed.read(stored, rows, limit))
        else:
            frames = self._counted(rows, limit)
        if stored == names:
            return frames
        constants = [pl.lit(known[name]).alias(name) for name in names if name in known]
        order = pl.selectors.by_name(names)
        return (frame.with_columns(constants).select(order) for frame in frames)

    def _counted(self, rows: Predicate, limit: int | None) -> Iterator[pl.DataFrame]:
        count = self.feed.count(rows)
        filler = self.empty.get_column(self.feed.filler)
        frame = filler.clear(count if limit is None else min(count, limit)).to_frame()
        return frame.iter_slices(COUNTED_BATCH_ROWS)


def lazy_frame(table: Table) -> pl.LazyFrame:
    source = _Source(table)
    frame = register_io_source(source, schema=source.empty.schema, is_pure=True)
    return frame.drop(source.feed.filler)
