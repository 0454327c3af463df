"""`drumlin clustering` and the SYSTEM$CLUSTERING functions, on tables and on Parquet in place."""

import csv
import json
import math
import random
import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# The second example of docs/reference/clustering.md.
RANGES = [(2, 4), (3, 6), (5, 5)]
EXAMPLE_TEXT = """\
t: 3 partitions by (a)

  Average depth        2  ranges that pile up on one key; 1 or 2 if sorted
  Average overlaps  1.33  other partitions that each one meets
  A lookup opens    1.67  of the partitions, or 55.6%
  Constant             1  with one key in all their rows
  Isolated             0  whose range meets no other

Depth, and the partitions that have it
  1  0
  2  3  ████████████████████████████████████████

Key ranges, across all rows in key order
  2  ━━━━━━━━━━━━━━━━━━━━━━━━━━━·································  4
  3  ··········━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━  6
  5  ·································━━━━━━━━━━━━━━━━━━━━·······  5

note: Bounds come from column statistics for all 3 partitions, and are exact.
"""


def histogram(**buckets):
    counts = {f"{depth:05}": 0 for depth in range(17)}
    return counts | {f"{int(name[1:]):05}": count for name, count in buckets.items()}


def figures(report):
    names = ["total_partition_count", "average_overlaps", "average_depth"]
    return tuple(float(report[name]) for name in names)


@pytest.fixture
def example(drumlin):
    inserts = "".join(f"INSERT INTO t VALUES ({lo}, 9), ({hi}, 0);" for lo, hi in RANGES)
    drumlin.run("sql", "CREATE TABLE t (a INT, b INT);" + inserts)
    return drumlin


@pytest.fixture
def lake(drumlin):
    """Makes SOURCE a folder, and writes a file there with a row group for each two rows."""
    drumlin.db = drumlin.folder / "lake"
    drumlin.db.mkdir()

    def write(name, values, **options):
        pq.write_table(pa.table({"a": values}), drumlin.db / name, row_group_size=2, **options)

    return write


def test_the_command_and_the_function_give_one_object(example):
    report = example.json("clustering", "t", "--key", "A")
    assert report == {
        "cluster_by_keys": "LINEAR(a)",
        "total_partition_count": 3,
        "total_constant_partition_count": 1,
        "total_isolated_partition_count": 0,
        "average_overlaps": Decimal("1.3333"),
        "average_depth": 2,
        "average_lookup_partitions": Decimal("1.6667"),
        "partition_depth_histogram": histogram(d2=3),
        "notes": "Bounds come from column statistics for all 3 partitions, and are exact.",
    }
    for key in ["a", "(a)", "LINEAR(a)"]:
        [[text]] = example.rows(f"SELECT SYSTEM$CLUSTERING_INFORMATION('main.public.T', '{key}')")
        assert json.loads(text, parse_float=Decimal) == report
    lines = example.run("clustering", "t", "--key", "a", "--format", "csv").stdout.splitlines()
    [record] = csv.DictReader(lines)
    assert figures(record) == figures(report)
    assert set(report) - set(record) == {"partition_depth_histogram"}


@pytest.mark.parametrize(
    ("condition", "depth"),
    [
        ("t.a >= 5", 2),
        ("a = 6", 1),
        ("a = (SELECT MAX(a) FROM t)", 1),
        ("a > 6", 0),
        ("FALSE", 0),
        ("a % 2 = 0 OR b = 9", 2),
    ],
)
def test_a_condition_leaves_the_partitions_that_a_query_would_open(example, condition, depth):
    assert example.rows(f"SELECT SYSTEM$CLUSTERING_DEPTH('t', '(a, b)', '{condition}')") == [
        [depth]
    ]


def test_exact_reads_what_statistics_leave_loose(drumlin):
    rows = ["(1, 1), (1, 5)", "(1, 6), (2, 1)", "(2, 2), (2, 9)"]
    inserts = "".join(f"INSERT INTO t VALUES {values};" for values in rows)
    drumlin.run("sql", "CREATE TABLE t (a INT, b INT);" + inserts)
    loose = drumlin.json("clustering", "t", "--key", "a, b")
    assert figures(loose) == (3, 1.3333, 2)
    assert "1 of them may be wider" in loose["notes"]
    exact = drumlin.json("clustering", "t", "--key", "a, b", "--exact")
    assert figures(exact) == (3, 0, 1)
    assert exact["notes"] == ""


@pytest.mark.parametrize(
    ("key", "respelt"), [("a, b", '( "A",B )'), ("HILBERT(a, b)", "hilbert(A,b)")]
)
def test_the_tables_own_key_uses_recorded_ranges_however_it_is_spelt(drumlin, key, respelt):
    pairs = [f"{a},{b}\n" for a in range(20) for b in range(20)]
    random.Random(1).shuffle(pairs)
    path = drumlin.write("pairs.csv", "a,b\n" + "".join(pairs))
    drumlin.run("load", "t", path, "--cluster-by", key, "--partition-rows", 30)
    for file in drumlin.data_files():
        file.unlink()
    report = drumlin.json("clustering", "t")
    assert (report["cluster_by_keys"], report["notes"]) == (f"LINEAR({key})", "")
    assert report["average_depth"] <= 2
    assert drumlin.json("clustering", "t", "--key", respelt, "--exact") == report
    assert drumlin.rows("SELECT SYSTEM$CLUSTERING_DEPTH('t', NULL, 'a >= 0')") == [
        [report["average_depth"]]
    ]


def test_another_curve_is_ranked_by_the_rows(drumlin):
    quarters = [(a, b) for a in (0, 1000) for b in (0, 10)]
    rows = [f"{a + i},{b + j}\n" for a, b in quarters for i in range(8) for j in range(8)]
    drumlin.run(
        "load", "t", drumlin.write("t.csv", "a,b\n" + "".join(rows)), "--partition-rows", 64
    )
    report = drumlin.json("clustering", "t", "--key", "ZORDER(a, b)")
    assert figures(report) == (4, 0, 1)
    assert "sample" in report["notes"]


@pytest.mark.parametrize(
    ("key", "note"),
    [
        ("i", "i has a very high cardinality: nearly every row has its own value."),
        ("i, i % 2", "the terms after it order almost nothing"),
        ("i >= 1000", "few distinct values"),
        ("NULLIF(i % 100, 0)", "has NULL beside other values in all 20 partitions"),
    ],
)
def test_notes_warn_of_a_poor_key_alone(drumlin, key, note):
    drumlin.numbers(2000, "--partition-rows", 100)
    assert note in drumlin.json("clustering", "t", "--key", key)["notes"]
    assert drumlin.json("clustering", "t", "--key", "FLOOR(i / 50)")["notes"].count(".") == 1


def test_an_empty_table_has_zeros(drumlin):
    drumlin.run("sql", "CREATE TABLE t (a INT, b INT)")
    for key in ["a", "HILBERT(a, b)"]:
        report = drumlin.json("clustering", "t", "--key", key)
        assert figures(report) == (0, 0, 0)
        assert report["partition_depth_histogram"] == histogram()
    assert "no rows" in drumlin.run("clustering", "t", "--key", "a").stdout


def test_parquet_is_measured_by_row_group_or_by_file(drumlin, lake):
    lake("1.parquet", [1, 2, 5, 6])
    lake("2.parquet", [3, 4, 7, 8])
    lake("3.parquet", pa.array([], pa.int64()))
    assert figures(drumlin.json("clustering", "--key", "a")) == (4, 0, 1)
    assert figures(drumlin.json("clustering", "--key", "a", "--by", "file")) == (2, 1, 2)
    by_file = ["--key", "a", "--by", "file", "--where"]
    assert figures(drumlin.json("clustering", *by_file, "a IN (1, 8)")) == (2, 1, 2)
    assert figures(drumlin.json("clustering", *by_file, "a = 3")) == (1, 0, 1)
    assert len(list(drumlin.db.iterdir())) == 3


@pytest.mark.parametrize(
    ("values", "options", "from_footer"),
    [
        (pa.array([1, 2**63 + 1, 2**63, 2**64 - 1], pa.uint64()), {}, True),
        (pa.array([1, 2**31 + 1, 2**31, 2**32 - 1], pa.uint32()), {}, True),
        (pa.array([-5, 3, 2, 4], pa.timestamp("ms")), {}, True),
        (
            pa.array([-5, 3, 2, 4], pa.timestamp("ns")),
            {"use_deprecated_int96_timestamps": True},
            False,
        ),
        ([1.0, math.nan, 2.0, 3.0], {}, False),
        (pa.array([1.0, 3.0, 2.0, 4.0]).cast(pa.float16()), {}, False),
        ([1, None, 2, 3], {}, True),
        ([1, 3, 2, 4], {"write_statistics": False}, False),
        (["a", "é", "z", "ü"], {}, True),
        (["a" * 5000, "c" * 5000, "b" * 5000, "d" * 5000], {}, False),
        ([[1], [3], [2], [4]], {}, False),
    ],
)
def test_footers_are_used_only_where_they_hold(drumlin, lake, values, options, from_footer):
    lake("a.parquet", values, **options)
    report = drumlin.json("clustering", "--key", "a")
    assert figures(report) == (2, 1, 2)
    assert ("statistics" in report["notes"]) == from_footer


def test_decimal_bounds_are_not_taken_from_a_writer_that_got_them_wrong(drumlin, lake):
    lake("a.parquet", [Decimal(n) for n in (-1, 3, 2, 4)], store_schema=False)
    assert "statistics" in drumlin.json("clustering", "--key", "a")["notes"]
    path = drumlin.db / "a.parquet"
    writer = pq.read_metadata(path).created_by.encode()
    old_writer = b"parquet-cpp version 1.5.1".ljust(len(writer))
    path.write_bytes(path.read_bytes().replace(writer, old_writer))
    report = drumlin.json("clustering", "--key", "a")
    assert (figures(report), report["notes"]) == ((2, 1, 2), "")


def test_the_text_has_figures_histogram_and_picture(example):
    assert example.run("clustering", "t", "--key", "a").stdout == EXAMPLE_TEXT


def test_the_text_fits_a_terminal_and_has_colour_only_there(drumlin, terminal):
    name = "長" * 60
    rows = "".join(f"{'東京' * 20}\x1b[2J{i % 7},{i}\n" for i in range(400))
    drumlin.run("load", "t", drumlin.write("t.csv", f"{name},i\n{rows}"), "--partition-rows", 3)
    arguments = ["clustering", "t", "--key", f'"{name}", i']
    plain = drumlin.run(*arguments).stdout
    assert "\x1b" not in plain
    assert max(len(line) + len(re.findall("[長東京]", line)) for line in plain.splitlines()) == 80
    shown = terminal(*arguments).finish()
    assert shown != plain
    assert re.sub(r"\x1b\[[0-9;]*m", "", shown) == plain


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "is a database, so name a TABLE after it: t"),
        (["t"], 1, 'table "t" has no clustering key'),
        (["tt", "--key", "a"], 1, 'there is no table "tt"'),
        (["t", "--key", "aa"], 1, "in the key 'aa': "),
        (["t", "--key", "a,"], 1, "in the key 'a,': "),
        (["t", "--key", "a", "--where", "a > 1 ORDER BY a"], 1, "the end of the condition"),
        (["t", "--key", "a", "--where", "SUM(a) > 1"], 1, "in the condition 'SUM(a) > 1': "),
        (["t", "--key", "1 / b"], 1, "fails for a row"),
    ],
)
def test_a_mistake_is_named(example, arguments, status, message):
    done = example.run("clustering", *arguments, status=status)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_mistaken_source_is_named(drumlin, lake):
    assert "holds no" in drumlin.run("clustering", "--key", "a", status=1).stderr
    lake("a.parquet", [1])
    assert "--key" in drumlin.run("clustering", status=2).stderr
    drumlin.db = drumlin.folder / "laek"
    assert "laek: no such file" in drumlin.run("clustering", "t", status=1).stderr
    assert not drumlin.db.exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("SYSTEM$CLUSTERING_DEPTH('t')", "has no clustering key"),
        ("SYSTEM$CLUSTERING_DEPTH('t', 1)", "takes a string"),
        ("SYSTEM$CLUSTERING_DEPTH('', 'a')", "name is empty"),
        ("SYSTEM$CLUSTERING_DEPTH('t', 'a', 'b IN (1, 2, 3, 4, 5, 6, 7, 8, 9) OR c')", '"c"'),
        ("SYSTEM$CLUSTERING_INFORMATION('t', 'a', 'a > 1')", "takes (table [, key])"),
    ],
)
def test_a_mistaken_call_is_pointed_at(example, call, message):
    error = example.run("sql", f"SELECT {call}", status=1).stderr
    assert message in error
    *_, text, mark = error.splitlines()
    assert text[mark.index("^") :].startswith("SYSTEM$")


def test_a_report_is_written_beside_the_output(example):
    done = example.run("clustering", "t", "--key", "a", "--format", "json", "--report", "r.html")
    assert figures(json.loads(done.stdout)) == (3, 1.3333, 2)
    assert "1.67 of 3 partitions" in (example.folder / "r.html").read_text()
    refused = example.run("clustering", "t", "--key", "a", "--report", "no/r.html", status=1)
    assert "no/r.html" in refused.stderr
    assert refused.stdout == ""


def test_a_report_may_not_replace_the_source(drumlin, lake):
    lake("one.parquet", [1, 2, 3])
    drumlin.db /= "one.parquet"
    done = drumlin.run("clustering", "--key", "a", "--report", drumlin.db, status=2)
    assert "would overwrite the input" in done.stderr
    assert pq.read_table(drumlin.db).num_rows == 3
