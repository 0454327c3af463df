"""Seeded tables, and ways to read a scan, for the tests of scans and of exports."""

import decimal

import numpy as np
import pyarrow as pa


def numbers(rows):
    ids = np.arange(rows)
    return pa.table({"id": ids, "k": ids * 7919 % 101, "v": ids * 31 % 1000})


def every_type(rows, seed):
    """Each type twice: without NULLs, and with runs and sprinkles of them."""
    random = np.random.default_rng(seed)

    def integers(bits):
        return random.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), rows)

    def decimals(values, precision):
        exact = decimal.Context(prec=38)
        scaled = [exact.scaleb(decimal.Decimal(value), -2) for value in values]
        return pa.array(scaled, pa.decimal128(precision, 2))

    def picks(values):
        return pa.array(values).take(random.integers(0, len(values), rows))

    words = ["", "a", "quick", "naïve", "größer als", "🙂", "pending deposits"]
    sentences = [" ".join(random.choice(words, n % 9)) + str(n) for n in range(min(rows, 5000))]
    columns = {
        "flag": pa.array(random.random(rows) < 0.3),
        "i8": pa.array(integers(8), pa.int8()),
        "i16": pa.array(integers(16), pa.int16()),
        "i32": pa.array(integers(32), pa.int32()),
        "narrow_i64": pa.array(integers(20)),
        "i64": pa.array(integers(64)),
        "narrow_decimal": decimals(integers(20).tolist(), 15),
        "long_decimal": decimals(integers(58).tolist(), 18),
        "wide_decimal": decimals([value * 10**18 for value in integers(60).tolist()], 38),
        "f32": pa.array(random.normal(size=rows).astype(np.float32)),
        "f64": pa.array(integers(16) / 100),
        "day": pa.array(integers(16).astype(np.int32), pa.date32()),
        "clock": pa.array(random.integers(0, 86_400 * 10**6, rows), pa.time64("us")),
        "moment": pa.array(integers(50), pa.timestamp("us")),
        "instant": pa.array(integers(60), pa.timestamp("ns", "UTC")),
        "text": picks(sentences),
        "bytes": picks([b"", b"\x00\xff", b"\x80" * 20]),
    }
    # Either side of each stride in which short strings are copied.
    for longest in (0, 1, 15, 16, 31, 32, 63, 64, 200):
        columns[f"up_to_{longest}"] = picks(["", "b"[:longest], "x" * longest])
    is_null = (random.random(rows) < 0.1) | (np.arange(rows) // 1500 % 3 == 1)
    is_null[:1100] = False
    places = pa.array(np.arange(rows), mask=is_null)
    holed = {f"{name}_or_null": column.take(places) for name, column in columns.items()}
    return pa.table({"id": np.arange(rows), **columns, **holed})


def read_splits(scan):
    return [scan.read_split(split).to_arrow() for split in range(scan.splits)]


def union(scan):
    return pa.concat_tables(read_splits(scan))
