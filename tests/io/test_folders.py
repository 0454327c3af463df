"""Files that differ in their columns, and folders named as Hive does, make one table."""

import datetime as dt
import random
from decimal import Decimal
from urllib.parse import quote

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import drumlin
from tests import soak

pytestmark = pytest.mark.filterwarnings("ignore::drumlin.Notice")

NULL = "__HIVE_DEFAULT_PARTITION__"
KEYS = {
    "year": [2026, -1, None, 2026],
    "region": ["a/b ü+%=", "", None, "NA"],
    "zip": ["08123", "10115", "08123", None],
    "day": [dt.date(2026, 4, 3), None, dt.date(1999, 1, 2), dt.date(2026, 4, 3)],
    "at": [dt.datetime(2026, 1, 2, 3, 4, 5), dt.datetime(2026, 1, 2, 3, 4, 5, 6), None, None],
    "rate": [2.0, None, 1.5, -0.25],
    "paid": [True, False, None, True],
}
SALES = pa.table({"id": range(4), **KEYS})


def put(root, name, **columns):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), root / name)
    return root / name


def put_text(root, name, text):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)
    return root / name


def table_of(db):
    result = db.sql("SELECT * FROM t")
    return ", ".join(f"{c.name} {c.type}" for c in result.columns), result.fetchall()


def write_as_spark(root):
    """It escapes only some ASCII, and leaves markers and checksums beside the data."""
    for row in SALES.to_pylist():
        texts = {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in row.items()}
        names = (f"{k}={NULL if row[k] is None else quote(texts[k], safe=' +')}" for k in KEYS)
        folder = root.joinpath(*(name.replace("%C3%BC", "ü") for name in names))
        put(folder, "part-00000.c000.snappy.parquet", id=[row["id"]])
        put_text(folder, ".part-00000.c000.snappy.parquet.crc", "x")
    put_text(root, "_SUCCESS", "")
    put(root, "_temporary/0/year=1/part-00001.parquet", id=[9])


WRITERS = {
    "pyarrow": lambda root: pq.write_to_dataset(SALES, root, partition_cols=list(KEYS)),
    "duckdb": lambda root: (
        duckdb.connect().from_arrow(SALES).write_parquet(str(root), partition_by=list(KEYS))
    ),
    "polars": lambda root: pl.from_arrow(SALES).write_parquet(root, partition_by=list(KEYS)),
    "spark": write_as_spark,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_each_writers_folders_give_the_table_back(db, tmp_path, writer):
    WRITERS[writer](tmp_path / "lake")
    db.load("t", tmp_path / "lake")
    assert db.sql("SELECT * FROM t ORDER BY id").to_arrow().equals(SALES)
    for key in KEYS:
        in_place = db.clustering("t", key, files=tmp_path / "lake", filter=f'"{key}" IS NULL')
        assert in_place.total_partition_count == KEYS[key].count(None), key


def test_keys_may_differ_in_order_case_and_number(db, tmp_path):
    put(tmp_path, "a/Year=2025/_kind=x/1.parquet", id=[1])
    put(tmp_path, "b/_KIND=100%/year=2026/more/2.parquet", id=[2], note=["n"])
    put(tmp_path, "c/3.parquet", ID=[3], YEAR=pa.array([2027], pa.int16()))
    with pytest.warns(drumlin.Notice) as notices:
        db.load("t", tmp_path)
    assert table_of(db) == (
        "id BIGINT, note VARCHAR, YEAR BIGINT, _kind VARCHAR",
        [(1, None, 2025, "x"), (2, "n", 2026, "100%"), (3, None, 2027, None)],
    )
    said = 'and 1 more: folder names give the columns "YEAR", "_kind" (see folder_columns=False)'
    assert any(said in str(notice.message) for notice in notices)


@pytest.mark.parametrize(
    ("values", "kind", "loaded"),
    [
        (["01", "10"], "VARCHAR", ["01", "10"]),
        (["1.1", "1.10"], "VARCHAR", ["1.1", "1.10"]),
        (["1,000", "03-04-2026"], "VARCHAR", ["1,000", "03-04-2026"]),
        (["7", "null"], "BIGINT", [7, None]),
        (["%FF", "a%2"], "VARCHAR", ["%FF", "a%2"]),
        ([NULL], "VARCHAR", [None]),
    ],
)
def test_a_keys_type_changes_no_value(db, tmp_path, values, kind, loaded):
    for value in values:
        put(tmp_path, f"k={value}/0.parquet", id=[1])
    db.load("t", tmp_path)
    assert table_of(db) == (f"id BIGINT, k {kind}", [(1, value) for value in loaded])


def test_the_files_own_column_outranks_its_folder(db, tmp_path):
    put(tmp_path, "Day=2026-04/0.parquet", day=[dt.date(2026, 4, 3)])
    with pytest.warns(drumlin.Notice, match='"Day" is read from the file'):
        db.load("t", tmp_path)
    assert table_of(db) == ("day DATE", [(dt.date(2026, 4, 3),)])


def test_keys_above_the_named_path_count_only_without_a_gap(db, tmp_path, monkeypatch):
    lake = tmp_path / "run=7" / "lake"
    file = put(lake, "year=2026/month=4/0.parquet", id=[1])
    monkeypatch.chdir(file.parent)
    for source in (lake, file.parent, file, lake / "*/*/*.parquet", ".", "../month=4/0.parquet"):
        db.load("t", source, replace=True)
        assert table_of(db) == ("id BIGINT, year BIGINT, month BIGINT", [(1, 2026, 4)]), source
    db.load("t", lake, replace=True, folder_columns=False)
    assert table_of(db) == ("id BIGINT", [(1,)])
    with pytest.raises(drumlin.BindingError, match="year"):
        db.clustering("t", "year", files=lake, folder_columns=False)


def test_an_append_takes_the_tables_types_or_says_why_not(db, tmp_path):
    db.sql("CREATE TABLE t (month TINYINT, id INT, price DECIMAL(5,2))")
    with pytest.warns(drumlin.Notice) as notices:
        db.load("t", put(tmp_path, "month=04/price=1.50/0.parquet", id=[1]))
    assert any("leading zeros" in str(notice.message) for notice in notices)
    for folder, message in [
        ("month=April", "the value 'April', which does not load unchanged as TINYINT"),
        ("mont=4", 'lacks; folder_columns=False would leave it out; did you mean "month"'),
        ("month=4/MONTH=5", 'two of its folders give column "MONTH" a value'),
    ]:
        with pytest.raises(drumlin.DataError, match=message):
            db.load("t", put(tmp_path, f"{folder}/0.parquet", id=[2]))
    assert table_of(db)[1] == [(4, 1, Decimal("1.50"))]


def test_csv_files_take_keys_with_and_without_a_header(db, tmp_path):
    put_text(tmp_path, "a/year=2026/0.csv", "id;note\n1;x\n")
    put_text(tmp_path, "b/year=2027/0.csv", "2,y\n")
    put_text(tmp_path, "c/year=1/0.csv", "3,z,2028\n")
    db.load("t", tmp_path / "a")
    db.load("t", [tmp_path / "b", tmp_path / "c"], header=False)
    assert table_of(db)[1] == [(1, "x", 2026), (2, "y", 2027), (3, "z", 2028)]
    db.load("t", tmp_path / "b", header=False, all_text=True, replace=True)
    assert table_of(db) == ("column1 VARCHAR, column2 VARCHAR, year VARCHAR", [("2", "y", "2027")])


def test_the_same_bytes_under_another_key_are_no_copy(db, tmp_path):
    put(tmp_path, "lake/day=1/0.parquet", id=[1])
    db.load("t", tmp_path / "lake", skip_loaded=True)
    put(tmp_path, "lake/day=11/0.parquet", id=[1])
    put(tmp_path, "lake/day=1/copy.parquet", id=[1])
    assert len(db.load("t", tmp_path / "lake", skip_loaded=True).files_skipped) == 2
    assert db.load("t", tmp_path / "lake", skip_loaded=True).files_loaded == []
    assert table_of(db)[1] == [(1, 1), (1, 11)]


def test_keys_prune_parquet_in_place(db, tmp_path):
    for year in range(4):
        put(tmp_path, f"year={year}/0.parquet", id=list(range(100)))
    workload = [f"SELECT id FROM t WHERE year = {year}" for year in range(4)]
    advice = db.advise("t", workload, files=tmp_path, verify=1)
    assert (advice.verdict, advice.baseline.scanned_fraction) == ("keep", 0.25)
    assert db.clustering("t", "year", files=tmp_path).total_constant_partition_count == 4


WIDTHS = {
    "n": ([pa.int8(), pa.uint8(), pa.int32(), pa.int64(), pa.uint64()], [0, 1, 127]),
    "f": ([pa.float32(), pa.float64()], [0.5, -2.25]),
    "price": ([pa.decimal128(5, 2), pa.decimal128(30, 4)], [Decimal("1.25"), Decimal(-7)]),
    "at": ([pa.timestamp(unit) for unit in ("ms", "us", "ns")], [dt.datetime(2026, 4, 3, 1, 2)]),
    "s": ([pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())], ["", "ü"]),
}


def test_files_that_differ_in_order_case_and_width_make_one_table(db, tmp_path):
    draw = random.Random(soak.SEED)
    for number in range(soak.size(8, 500)):
        lake, rows = tmp_path / str(number), []
        for part in range(4):
            names = draw.sample(list(WIDTHS), draw.randint(1, 5) if part else len(WIDTHS))
            values = {name: draw.choices([*WIDTHS[name][1], None], k=3) for name in names}
            columns = {
                draw.choice([name, name.upper()]): pa.array(column, draw.choice(WIDTHS[name][0]))
                for name, column in values.items()
            }
            put(lake, f"part={part}/0.parquet", **columns)
            rows += zip(*(values.get(name, [None] * 3) for name in WIDTHS), [part] * 3, strict=True)
        db.load("t", lake, replace=True)
        assert db.sql('SELECT n, f, price, "at", s, part FROM t').fetchall() == rows
        soak.tally("folders of unlike Parquet files")
