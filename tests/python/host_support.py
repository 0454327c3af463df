"""Tables for the tests of DuckDB and Polars as hosts."""

import math
import random
import struct
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa

DAY = 86_400
MAY = (date(2024, 5, 1) - date(1970, 1, 1)).days
INT64 = 2**63 - 1
# The one float that its shortest digits, read as a double and rounded again, do not give back.
TWICE_ROUNDED = struct.unpack("f", struct.pack("I", 0x15AE43FD))[0]
SPECIAL_FLOATS = [-math.inf, -0.0, 0.0, math.inf, math.nan, -math.nan]


def _integers(bits):
    most = 2 ** (bits - 1) - 1
    wide = [2**24, 2**24 + 1, 2**53, 2**53 + 1, 1000]
    return [-most - 1, -most, -2, -1, 0, 1, 2, 100, *(n for n in wide if n < most), most - 1, most]


def _decimals(precision, scale):
    most, one = 10**precision - 1, 10**scale
    counts = {-most, -one, -1, 0, 1, 5, 7, one // 10, one, one + 1, one * 3 // 2, most - 1, most}
    return [Decimal(f"{count}e-{scale}") for count in sorted(counts) if abs(count) <= most]


def _instants(per_second):
    may, new_year = MAY * DAY * per_second, (MAY - 121) * DAY * per_second
    near = [-DAY * per_second, -1001, -1000, -1, 0, 1, 999, 1000, new_year - 1, new_year]
    return [-INT64 + 1000, *near, may - 1, may, may + 1, may + 4 * 3600 * per_second, INT64 - 1000]


def _times(per_second):
    return [0, 1, 999, 1000, 1001, 36_000 * per_second, DAY * per_second - 1]


# Each column's type, and its values in order. Dates and times are counts of ticks.
EDGES = {
    "flag": (pa.bool_(), [False, True]),
    **{
        f"int{bits}": (pa.type_for_alias(f"int{bits}"), _integers(bits)) for bits in (8, 16, 32, 64)
    },
    **{
        f"decimal{precision}_{scale}": (
            pa.decimal128(precision, scale),
            _decimals(precision, scale),
        )
        for precision, scale in [(1, 0), (4, 2), (9, 9), (18, 3), (19, 0), (38, 10), (38, 38)]
    },
    "float32": (pa.float32(), [-1.5, 1e-45, TWICE_ROUNDED, 0.1, 1, 2.0**24, 3e38, *SPECIAL_FLOATS]),
    "float64": (pa.float64(), [-1e308, -1.5, 5e-324, 0.1, 0.3, 1, 2.0**53, *SPECIAL_FLOATS]),
    "day": (
        pa.date32(),
        [-(2**31) + 2, -719_163, -1, 0, 1, MAY - 122, MAY - 121, MAY, 2_932_897, 2**31 - 2],
    ),
    "time_us": (pa.time64("us"), _times(10**6)),
    "time_ns": (pa.time64("ns"), _times(10**9)),
    "naive_us": (pa.timestamp("us"), _instants(10**6)),
    "naive_ns": (pa.timestamp("ns"), _instants(10**9)),
    "zoned_us": (pa.timestamp("us", "UTC"), _instants(10**6)),
    "zoned_ns": (pa.timestamp("ns", "UTC"), _instants(10**9)),
    "text": (
        pa.string(),
        [
            *["", " ", "%", "?", "A", "\\", "_", "a", "a\0", "a\n", "a.c", "ab", "abc", "it's"],
            *["x" * 300, "x" * 300 + "y", "é", "éa", "\uffff", "😀"],
        ],
    ),
    "bytes": (pa.binary(), [b"", b"\0", b"'", b"a", b"ab", b"\x80", b"\xff", b"\xff\xff"]),
}
EDGE_ROWS = 192
EDGE_PARTITION_ROWS = 16


def edge_rows():
    """The first half is nearly sorted, so that pruning has work. The second half is shuffled."""
    chance, half = random.Random(1), EDGE_ROWS // 2
    columns = {"id": pa.array(range(EDGE_ROWS))}
    for name, (kind, values) in EDGES.items():
        choices = [*values, None]
        ordered = [choices[row * len(choices) // half] for row in range(half)]
        columns[name] = pa.array(ordered + chance.choices(choices, k=half), kind)
    return pa.table(columns)


SALES_ROWS = 1000
SALES_PARTITIONS = 10


def sales_rows():
    """Every column but `note` rises with `id`. Only the first partition has a NULL or a NaN."""
    ids = range(SALES_ROWS)
    noon = [((MAY + i) * DAY + DAY // 2) * 10**6 for i in ids]
    return pa.table(
        {
            "note": [f"{random.Random(i).getrandbits(400):x}" for i in ids],
            "id": ids,
            "small": pa.array([i // 10 for i in ids], pa.int8()),
            "late": [i >= 900 for i in ids],
            "price": pa.array([Decimal(i) / 100 for i in ids], pa.decimal128(6, 2)),
            "weight": [math.nan if i == 3 else i / 10 for i in ids],
            "ratio": pa.array([i / 1000 for i in ids], pa.float32()),
            "day": [date(2024, 5, 1) + timedelta(i) for i in ids],
            "clock": pa.array([i * 60 * 10**6 for i in ids], pa.time64("us")),
            "sold": pa.array(noon, pa.timestamp("us")),
            "sold_ns": pa.array([t * 1000 + 1 for t in noon], pa.timestamp("ns")),
            "zoned": pa.array(noon, pa.timestamp("us", "UTC")),
            "code": [None if i == 5 else f"c{i:03}" for i in ids],
            "tag": [b"\xff" + i.to_bytes(2, "big") for i in ids],
        }
    )


def load_sales(db):
    db.load("sales", sales_rows(), partition_rows=SALES_ROWS // SALES_PARTITIONS)
    return db.table("sales")


ODD_NAMES = [
    'a "b"',
    "select",
    "x.y",
    "?",
    ":n",
    "it's",
    "é 😀",
    "back\\slash",
    "-- c",
    "^a.*$",
    "*",
]
ODD_NAMES += ["DRUMLIN_ROW", "drumlin_row_"]


def odd_rows():
    return pa.table({name: [n, n + 100, None] for n, name in enumerate(ODD_NAMES)})
