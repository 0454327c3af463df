"""Each Arrow type and layout loads exactly, or is refused with its column and the cause."""

import ctypes
import datetime as dt
import mmap
import random
import re
import struct
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from arrow_producer import Producer, walk
from arrow_samples import TYPES, comparable, random_array, random_layers

import drumlin

pytestmark = pytest.mark.filterwarnings("ignore::drumlin.Notice")


def rows_of(db, source, **options):
    db.load("t", source, replace=True, **options)
    return db.sql("SELECT * FROM t").fetchall()


def types_of(db):
    return [column.type for column in db.sql("SELECT * FROM t").columns]


def refusal(db, source):
    with pytest.raises((drumlin.DataError, drumlin.UnsupportedError)) as raised:
        db.load("refused", source)
    return raised.value.message


def forget_null_counts(batch):
    for array in walk(batch):
        # A run-end encoded array must say 0.
        if array.n_buffers > 0:
            array.null_count = -1


@pytest.mark.parametrize("seed", range(12))
def test_random_arrays_load_as_pyarrow_reads_them(db, seed):
    rng = random.Random(seed)
    layers = [random_layers(rng) for _ in TYPES]
    names = [f"c{i}" for i in range(len(TYPES))]
    expected = {name: [] for name in names}
    batches = []
    # One of them crosses the end of a block.
    for rows in rng.sample([0, 0, 1, 7, 64, 1030 if seed == 0 else 90], 6):
        skipped = rng.choice([0, 5])
        columns = [
            random_array(rng, kind, make, over, skipped + rows)
            for (kind, _, make), over in zip(TYPES, layers, strict=True)
        ]
        nulls = rng.choice([0, 0.2])
        absent = [rng.random() < nulls for _ in range(skipped + rows)]
        batch = pa.StructArray.from_arrays(columns, names, mask=pa.array(absent, pa.bool_()))
        batches.append(batch.slice(skipped))
        for name, column in zip(names, columns, strict=True):
            values = zip(absent[skipped:], column.slice(skipped), strict=True)
            expected[name] += [None if gone else comparable(value) for gone, value in values]

    producer = Producer(batches[0].type, batches, forget_null_counts if seed % 2 else None)
    db.load("t", producer)
    producer.check()
    assert types_of(db) == [sql for _, sql, _ in TYPES]
    loaded = db.sql("SELECT * FROM t").to_arrow()
    for name, field in zip(names, batches[0].type, strict=True):
        assert [comparable(value) for value in loaded[name]] == expected[name], field


def test_no_batches_make_an_empty_table_of_the_right_types(db):
    schema = pa.schema([(f"c{i}", kind) for i, (kind, _, _) in enumerate(TYPES)])
    assert rows_of(db, pa.RecordBatchReader.from_batches(schema, [])) == []
    assert types_of(db) == [sql for _, sql, _ in TYPES]


def test_an_empty_batch_needs_no_buffers(db):
    def drop_buffers(batch):
        column = batch.children[0].contents
        for i in range(column.n_buffers * (batch.length == 0)):
            column.buffers[i] = None

    batch = pa.record_batch({"s": ["a"]})
    assert rows_of(db, Producer(batch.schema, [batch.slice(1), batch], drop_buffers)) == [("a",)]


def test_a_union_is_null_where_its_member_is(db):
    members = [pa.array([1, None, 3]), pa.array(["a", "b", None])]
    kinds = pa.array([0, 0, 1], pa.int8())
    dense = pa.UnionArray.from_dense(kinds, pa.array([1, 2, 0], pa.int32()), members)
    table = pa.table({"sparse": pa.UnionArray.from_sparse(kinds, members), "dense": dense})
    assert rows_of(db, table) == [("1", None), (None, "3"), (None, '"a"')]
    assert rows_of(db, table.slice(1)) == [(None, "3"), (None, '"a"')]


def test_nothing_is_read_outside_a_buffer(db):
    """Each buffer is unaligned, and ends where readable memory does."""
    page = mmap.PAGESIZE

    def at_the_edge(buffer):
        if buffer is None:
            return None
        size = -(-buffer.size // page) * page
        memory = mmap.mmap(-1, size + page)
        memory[size - buffer.size : size] = buffer.to_pybytes()
        whole = pa.py_buffer(memory)
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(whole.address + size), page, 0) == 0
        return whole.slice(size - buffer.size, buffer.size)

    words = [f"{i * 7919 % 3001} quick brown foxes"[: 5 + i % 20] for i in range(3001)]
    arrays = [pa.array(words, kind) for kind in (pa.string(), pa.string_view(), pa.large_binary())]
    arrays += [pa.array([None, *"ab" * 1500]), pa.array([None, *[True] * 3000])]
    moved = [
        pa.Array.from_buffers(a.type, len(a), [*map(at_the_edge, a.buffers())]) for a in arrays
    ]
    expected = list(zip(*(array.to_pylist() for array in arrays), strict=True))
    table = pa.table(moved, list("abcde"))
    assert rows_of(db, table) == expected
    assert rows_of(db, table, cluster_by="a") == sorted(expected, key=lambda row: row[0])


def packed(code, *values):
    return pa.py_buffer(struct.pack(f"{len(values)}{code}", *values))


def coded(indices, kind, values):
    return pa.DictionaryArray.from_arrays(pa.array(indices, kind), values, safe=False)


BAD_TEXT = pa.array([b"ok", b"\xff"]).view(pa.string())
LONG_VIEW = struct.pack("i4sii", 20, b"abcd", 0, 0)
NO_VIEW = bytes(16)

# The second row of each is at fault.
BAD_ROWS = [
    (r"'\xFF' is not valid UTF-8", BAD_TEXT),
    (
        "not valid UTF-8",
        pa.array([b"", b"long and \xed\xa0\x80 bad"], pa.binary_view()).view(pa.string_view()),
    ),
    ("not valid UTF-8", coded([0, 1], pa.int8(), BAD_TEXT)),
    ("not valid UTF-8", pa.ListArray.from_arrays([0, 1, 2], BAD_TEXT)),
    ("the index -1 is out of bounds", coded([0, -1], pa.int8(), list(range(300)))),
    ("the index 18446744073709551615 is out of", coded([0, 2**64 - 1], pa.uint64(), ["a"])),
    ("the index 1 is out of bounds", coded([0, 1], pa.uint16(), ["a"])),
    ("the date has a time of day", pa.array([0, 1]).view(pa.date64())),
    ("does not fit TIME", pa.array([0, -1], pa.int32()).view(pa.time32("s"))),
    ("does not fit TIMESTAMP_TZ", pa.array([0, 2**62], pa.timestamp("s", "UTC"))),
    (
        "does not fit DECIMAL(38,0)",
        pa.array([0, 10**35], pa.decimal128(38)).view(pa.decimal128(38, -5)),
    ),
    (
        "does not fit DECIMAL(38,38)",
        pa.array([0, 1], pa.decimal256(50)).view(pa.decimal256(50, 40)),
    ),
    (
        "lies outside its buffer",
        pa.Array.from_buffers(pa.string(), 3, [None, packed("i", 0, 1, 9, 2), pa.py_buffer(b"ab")]),
    ),
    (
        "lies outside its buffer",
        pa.Array.from_buffers(
            pa.binary_view(), 2, [None, pa.py_buffer(NO_VIEW + LONG_VIEW), pa.py_buffer(b"abcd")]
        ),
    ),
    (
        "lies outside its buffer",
        pa.Array.from_buffers(pa.binary_view(), 2, [None, pa.py_buffer(NO_VIEW + LONG_VIEW)]),
    ),
    (
        "lies outside its elements",
        pa.Array.from_buffers(
            pa.list_(pa.int64()), 3, [None, packed("i", 0, 1, 9, 2)], children=[pa.array([1, 2])]
        ),
    ),
    (
        "none of the union's members",
        pa.Array.from_buffers(
            pa.sparse_union([pa.field("n", pa.int64())]),
            2,
            [None, packed("b", 0, 5)],
            children=[pa.array([1, 2])],
        ),
    ),
]


@pytest.mark.parametrize(("cause", "array"), BAD_ROWS, ids=range(len(BAD_ROWS)))
def test_a_bad_row_is_named(db, cause, array):
    batch = pa.record_batch({"v": array})
    producer = Producer(batch.schema, [pa.record_batch({"v": pa.nulls(3, array.type)}), batch])
    message = refusal(db, producer)
    assert message.startswith('the Arrow stream, row 5, column "v": ')
    assert cause in message
    producer.check()


def test_a_fault_that_no_row_reads_does_no_harm(db):
    table = pa.table({"coded": coded([0], pa.int8(), BAD_TEXT), "cut": BAD_TEXT.slice(0, 1)})
    assert rows_of(db, table) == [("ok", "ok")]


def test_runs_that_do_not_rise_are_refused(db):
    ends = bytearray(struct.pack("3i", 2, 3, 4))
    array = pa.Array.from_buffers(pa.int32(), 3, [None, pa.py_buffer(ends)])
    table = pa.table({"v": pa.RunEndEncodedArray.from_arrays(array, list("abc"))})
    ends[4] = 1
    assert re.search('column "v": .* run ends', refusal(db, table))


def test_a_map_with_a_null_key_is_refused(db):
    none_valid = ctypes.c_uint64(0)

    def null_the_keys(batch):
        keys = list(walk(batch))[3]
        keys.buffers[0], keys.null_count = ctypes.addressof(none_valid), -1

    table = pa.table({"m": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8()))})
    assert 'column "m": a map has a NULL key' in refusal(
        db, Producer.of(table, tamper=null_the_keys)
    )


def test_an_unknown_format_is_named(db):
    def rename(schema):
        schema.children[1].contents.format = b"?new"

    producer = Producer.of(pa.table({"a": [1], "b": [2]}), tamper_schema=rename)
    assert re.search(r"""column "b": .*'\?new'""", refusal(db, producer))
    producer.check()


@pytest.mark.parametrize("source", [pa.chunked_array([[1]]), pa.array([1]), pl.Series([1])])
def test_values_without_a_struct_are_refused(db, source):
    assert "bare int64 values" in refusal(db, source)


def test_a_table_needs_a_column(db):
    assert "there is no column" in refusal(db, pa.table({}))


def test_repeated_and_empty_names_are_mended_with_a_notice(db):
    with pytest.warns(drumlin.Notice) as notices:
        assert rows_of(db, pa.table([[1], [2], [3], [4]], ["a", "A", "", "a_2"])) == [(1, 2, 3, 4)]
    assert [column.name for column in db.sql("SELECT * FROM t").columns] == [
        "a",
        "A_3",
        "column3",
        "a_2",
    ]
    assert len(notices) == 2


def test_polars_frames(db):
    frame = pl.DataFrame(
        [
            pl.Series("category", ["skipped", "b", None, "a"], pl.Categorical),
            pl.Series("enum", ["lo", "hi", "lo", None], pl.Enum(["lo", "hi"])),
            pl.Series("text", ["", "longer than a view holds", None, "é"]),
            pl.Series("huge", [0, 10**38 - 1, None, 1 - 10**38], pl.Int128),
            pl.Series("unsigned", [0, 10**38 - 1, None, 0], pl.UInt128),
            pl.Series("u64", [0, 2**64 - 1, None, 0], pl.UInt64),
            pl.Series("money", [None, Decimal("-1.25"), None, Decimal(3)], pl.Decimal(10, 2)),
            pl.Series("time", [None, dt.time(1, 2, 3, 4), None, dt.time()]),
            pl.Series("at", [0, 1, None, -1]).cast(pl.Datetime("ms", "Asia/Tokyo")),
            pl.Series("nothing", [None] * 4),
        ]
    )
    frame = pl.concat([frame.slice(1), frame], rechunk=False)
    assert rows_of(db, frame) == frame.rows()
    nested = pl.DataFrame(
        [
            pl.Series("l", [[10**30]], pl.List(pl.Int128)),
            pl.Series("c", [["a"]], pl.List(pl.Categorical)),
        ]
    )
    assert rows_of(db, nested) == [(f"[{10**30}]", '["a"]')]


@pytest.mark.parametrize(
    ("value", "kind"), [(-(2**127), pl.Int128), (10**38, pl.UInt128), (2**128 - 1, pl.UInt128)]
)
def test_a_polars_integer_of_39_digits_is_refused(db, value, kind):
    message = refusal(db, pl.DataFrame([pl.Series("v", [0, value], kind)]))
    assert re.search(r'row 2, column "v": .* does not fit DECIMAL\(38,0\)', message)


def test_python_objects_in_a_polars_frame_are_refused(db):
    frame = pl.DataFrame([pl.Series("v", [object()], pl.Object)])
    assert re.search('column "v".* Python objects', refusal(db, frame))


def test_pandas_frames(db):
    frame = pd.DataFrame(
        {
            "category": pd.Categorical(["b", None]),
            "nullable": pd.array([2**63 - 1, None], "Int64"),
            "flag": pd.array([None, True], "boolean"),
            "objects": pd.Series([Decimal("1.5"), None], dtype=object),
            "days": pd.Series([dt.date(2024, 2, 29), None], dtype=object),
            "missing": [float("nan"), 0.5],
            "at": pd.to_datetime(["2024-01-01 12:00+01:00", None]),
        }
    )
    noon = dt.datetime(2024, 1, 1, 11, tzinfo=dt.timezone.utc)
    assert rows_of(db, frame) == [
        ("b", 2**63 - 1, None, Decimal("1.5"), dt.date(2024, 2, 29), None, noon),
        (None, None, True, None, None, 0.5, None),
    ]


def test_a_pandas_index_loads_if_it_has_a_name(db):
    frame = pd.DataFrame({"key": ["a", "b", "c", "d"], "n": [1, 2, 3, 4]})
    assert rows_of(db, frame[frame.n != 2]) == [("a", 1), ("c", 3), ("d", 4)]
    assert rows_of(db, frame.set_index("key").head(1)) == [("a", 1)]
    assert rows_of(db, frame.set_index("n").head(1)) == [(1, "a")]


def test_a_pandas_index_that_may_be_missed_gets_a_notice(db):
    frame = pd.DataFrame([[1, 2]], columns=["a", "a"], index=pd.to_datetime(["2024-02-29"]))
    with pytest.warns(drumlin.Notice, match="index has no name"):
        assert rows_of(db, frame) == [(1, 2)]


@pytest.mark.parametrize("values", [[1, "a"], ["a", 1], [2**70], [1j], [object()]])
def test_a_pandas_column_of_no_one_type_is_named(db, values):
    assert 'column "v" has no Arrow type' in refusal(db, pd.DataFrame({"v": values}))


def test_an_unknown_extension_type_loads_as_its_storage_with_a_notice(db):
    frame = pd.DataFrame({"month": pd.period_range("1970-03", periods=1, freq="M")})
    with pytest.warns(drumlin.Notice, match="\"month\" is of the extension type 'pandas.period'"):
        assert rows_of(db, frame) == [(2,)]
