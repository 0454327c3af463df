"""Scans a table on a host's behalf."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from drumlin.hosts.predicate import EVERY_ROW, Predicate, render
from drumlin.result import Result
from drumlin.table import Table

# Enough to hide the cost of a batch, and few enough that a host's threads can share the rows.
COUNTED_BATCH_ROWS = 1 << 20


class Feed:
    """The table's columns, after one of NULLs that the user never sees. Safe from any thread.

    A host that only counts rows asks for the first column. With this *filler* there, no real
    column is read for that, and statistics can give the count.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        stored = table.schema
        taken = {name.casefold() for name in stored.names}
        self.filler = "drumlin_row"
        while self.filler in taken:
            self.filler += "_"
        self.schema = stored.insert(0, pa.field(self.filler, pa.null()))

    def read(self, names: Sequence[str], rows: Predicate, limit: int | None = None) -> Result:
        """Those columns in that order, but for the filler."""
        return self._run(rows, columns=[name for name in names if name != self.filler], limit=limit)

    def count(self, rows: Predicate) -> int:
        return int(self._run(rows, aggregates=["COUNT(*)"]).fetchall()[0][0])

    def stream(self, names: Sequence[str], rows: Predicate) -> Result | pa.RecordBatchReader:
        """Those columns. Unless the filler is beside others, no batch passes through Python."""
        if set(names) <= {self.filler}:
            nulls = pa.table({self.filler: pa.nulls(self.count(rows))})
            return nulls.select(names).to_reader(COUNTED_BATCH_ROWS)
        result = self.read(names, rows)
        if self.filler not in names:
            return result
        position = names.index(self.filler)
        return pa.RecordBatchReader.from_batches(
            pa.schema(map(self.schema.field, names)),
            (b.add_column(position, self.filler, pa.nulls(len(b))) for b in result.batches()),
        )

    def _run(self, rows: Predicate, **settings: Any) -> Result:
        if rows != EVERY_ROW:
            condition = render(rows)
            settings |= {"filter": condition.sql, "parameters": condition.parameters}
        scan = self.table.scan(**settings)
        self.table._note_scan(scan)
        return scan.read()
