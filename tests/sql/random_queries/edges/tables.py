"""One small table for each number: its columns, and how it is cut and encoded."""

import random
from dataclasses import dataclass

import pyarrow as pa

from ..tables import SHAPES, Table, arrange, make_column, make_table, punch_nulls
from .values import EDGE_DOMAINS

NAME = "t"
COLUMNS = 7
BLOCK_ROWS = 1024
ENCODINGS = ["constant", "frame_of_reference", "run_length", "dictionary", "scaled_double"]
ENCODINGS += ["symbol_table", "plain", "auto", "auto", "auto"]
# Each of these tables costs as much as several of the others.
BLOCKS_EVERY = 4
# The pruner takes 1,024 partitions at a time, and a scan 32 blocks, so a few tables have more.
CROWDED_SHARE, LONG_SHARE = 0.001, 0.004


@dataclass(frozen=True)
class EdgeTable(Table):
    """Its first columns are `id`, in the order of the rows, and the random `mark`."""

    partition_rows: int
    encoding: str
    compression: str
    cluster_by: str | None
    # Whether expressions may pass 64 bits, where an error is as right as the exact answer.
    may_overflow: bool

    @property
    def has_blocks(self):
        return self.partition_rows > BLOCK_ROWS

    def describe(self):
        return (
            f"{self.data.num_rows} rows in partitions of {self.partition_rows}, "
            f"encoding {self.encoding}, compression {self.compression}, key {self.cluster_by}"
        )

    def store(self, connection):
        connection.sql(f"ALTER SESSION SET FORCE_ENCODING = '{self.encoding}'")
        connection.sql(f"DROP TABLE IF EXISTS {self.name}")
        layout = {"partition_rows": self.partition_rows, "compression": self.compression}
        first = self.data.slice(0, self.partition_rows)
        empty = [name for name in first.column_names if first[name].null_count == first.num_rows]
        if self.cluster_by or not empty:
            connection.load(self.name, self.data, cluster_by=self.cluster_by, **layout)
            return
        # The first partition is then older than the column, and has no chunk of it.
        connection.load(self.name, first, **layout)
        (column,) = connection.sql(f"SELECT {empty[0]} FROM {self.name}").columns
        connection.sql(f"ALTER TABLE {self.name} DROP COLUMN {column.name}")
        connection.sql(f"ALTER TABLE {self.name} ADD COLUMN {column.name} {column.type}")
        connection.load(self.name, self.data.slice(self.partition_rows))


def sizes(rng, number, rarity):
    """The rows of the table, and of a partition."""
    if rarity < CROWDED_SHARE:
        return BLOCK_ROWS + rng.randint(1, 40), 1
    if rarity < CROWDED_SHARE + LONG_SHARE:
        rows = 32 * BLOCK_ROWS + rng.choice([1, 1500])
        return rows, rows
    if number % BLOCKS_EVERY == BLOCKS_EVERY - 1:
        rows = rng.choice([2, 3, 3]) * BLOCK_ROWS + rng.choice([-1, 0, 1, 33, 500])
        return rows, rng.choice([rows, rows, BLOCK_ROWS + 1, 2 * BLOCK_ROWS])
    partition_rows = rng.choice([1, 2, 2, 3, 3, 4, 5, 8, 33])
    return partition_rows * rng.randint(4, 9) + rng.randrange(partition_rows), partition_rows


def column_values(rng, draw, rows, zone_rows):
    """`zone_rows` is the size of what has bounds of its own: a partition, or else a block."""
    if rows > BLOCK_ROWS and rng.random() < 0.7:
        # Drawing is slow, and values that repeat lie on both sides of a block's end.
        pool = [draw(rng) for _ in range(rng.choice([4, 12, 60, 400]))]

        def draw(rng):
            return rng.choice(pool)

    values = arrange(rng, draw, rng.choice([*SHAPES, "sorted", "sorted"]), rows)
    if rng.random() < 0.25:
        values.reverse()
    values = punch_nulls(rng, values)
    if rng.random() < 0.2:
        # A zone of NULLs alone, or of all but one.
        start = rng.randrange(0, rows, zone_rows)
        end = min(rows, start + zone_rows) - rng.randrange(2)
        values[start:end] = [None] * (end - start)
    return values


def edge_table(seed, number):
    rng = random.Random(f"{seed}/table/{number}")
    rows, partition_rows = sizes(rng, number, random.Random(f"{seed}/rarity/{number}").random())
    columns = [make_column("mark", "int", pa.int64(), [rng.getrandbits(40) for _ in range(rows)])]
    domains = rng.sample(EDGE_DOMAINS, COLUMNS - 1)
    # Two columns of one domain give comparisons between columns some ties.
    for place, (name, kind, arrow_type, choose) in enumerate([*domains, domains[0]]):
        values = column_values(rng, choose(rng), rows, min(partition_rows, BLOCK_ROWS))
        columns.append(make_column(f"{name}_{place}", kind, arrow_type, values))
    table = make_table(NAME, columns)
    return EdgeTable(
        table.name,
        table.data,
        table.columns,
        partition_rows,
        encoding=rng.choice(ENCODINGS),
        compression=rng.choice(["auto", "auto", "none", "lz4", "zstd"]),
        cluster_by=rng.choice(table.columns[2:]).ours if rng.random() < 0.15 else None,
        may_overflow=rng.random() < 0.1,
    )
