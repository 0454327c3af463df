"""Every way to save a history gives the same queries, or an error that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, timezone

import pyarrow
import pyarrow.parquet
import pytest

from drumlin.workload import Analyser, HistoryError, Table, analyse_history, read_history

TEXT = "SELECT \"a\", 'é;\t|'\r\nFROM t"
TIME = datetime(2026, 3, 18, 17, 0, 0, 250000)
QUOTED = '"' + TEXT.replace('"', '""') + '"'
CSV = f"QUERY_TEXT,START_TIME\n{QUOTED},2026-03-18 10:00:00.250 -0700\n"


def zipped(*names):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name in names:
            writer.writestr(name, CSV)
    return archive.getvalue()


def parquet(times, **options):
    file = io.BytesIO()
    table = pyarrow.table({"rows": [[1]], "start_time": times, "query_text": [TEXT]})
    pyarrow.parquet.write_table(table, file, **options)
    return file.getvalue()


def read(folder, content, name="history"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_history(str(folder / name))


INSTANT = TIME.replace(tzinfo=timezone.utc)
FORMS = {
    **{name: CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    **{repr(d): f"START_TIME{d}x{d}QUERY_TEXT\r\n{TIME}{d}{d}{QUOTED}\r\n" for d in ",;\t|"},
    "title": f'Last week\nsep=,\n\n"Query Text", startTime,,\n\n,,,\n{QUOTED}, {TIME},,\n\n',
    "gzip": gzip.compress(CSV.encode("utf-16")),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zstd": pyarrow.compress(CSV.encode(), "zstd", asbytes=True),
    "zip": zipped("history.csv", "__MACOSX/._history.csv"),
    "parquet": parquet([TIME]),
    "parquet zone": parquet(pyarrow.array([INSTANT], pyarrow.timestamp("ns", "Asia/Kolkata"))),
    "parquet int96": parquet([TIME], use_deprecated_int96_timestamps=True),
    "parquet epoch": parquet([int(INSTANT.timestamp() * 1000)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_file_gives_the_same_query(tmp_path, form):
    assert [(query.text, query.time) for query in read(tmp_path, FORMS[form])] == [(TEXT, TIME)]


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-18T17:00:00Z",
        "2026-03-18 17:00:00.000000001 Z",
        "2026-03-18 22:30:00.000 +05:30",
        "2026-03-19 02:00+09",
        "2026/3/18 5:00 PM UTC",
        "Wed, 18 Mar 2026 10:00:00 -0700",
        "18-MAR-26 17:00:00",
        "March 18, 2026, 5:00:00 PM",
        "3/18/2026 17:00",
        "18.03.2026 17:00",
        "46099.7083333333",
        "1773853200",
        "1773853200000000000",
    ],
)
def test_each_spelling_of_a_time(tmp_path, time):
    [query] = read(tmp_path, f'QUERY_TEXT,START_TIME\nx,"{time}"\n')
    assert query.time == datetime(2026, 3, 18, 17)


def test_one_clear_date_settles_the_order_of_the_others(tmp_path):
    queries = read(tmp_path, "QUERY_TEXT,START_TIME\nx,03/04/2026\nx,13/04/2026\nx,\\N\n")
    assert [query.time for query in queries] == [datetime(2026, 4, 3), datetime(2026, 4, 13), None]


def test_a_stray_nul_stays_in_its_text(tmp_path):
    assert read(tmp_path, f"QUERY_TEXT,START_TIME\nx\0y,{TIME}")[0].text == "x\0y"


def test_a_huge_field_and_the_optional_columns(tmp_path):
    header = "schema_name,query_id,query_text,start_time,execution_status,database_name"
    rows = f"S,a,{'x' * 300_000},{TIME},success,D\nNULL,b,y,{TIME},FAILED_WITH_ERROR,\n"
    found = [
        (q.id, len(q.text), q.namespace, q.failed) for q in read(tmp_path, f"{header}\n{rows}")
    ]
    assert found == [("a", 300_000, ("D", "S"), False), ("b", 1, ("", ""), True)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "but it is empty"),
        ("SQL,START_TIME\nx,1\n", "expected a header with QUERY_TEXT .* SQL,START_TIME"),
        ("QUERY_TEXT,END_TIME\nx,1\n", "no column START_TIME; it has QUERY_TEXT, END_TIME"),
        ("QUERY_TEXT,START_TIME,query_text\nx,,y\n", "line 2: columns 1 and 3 are both QUERY_TEXT"),
        (CSV + "SELECT a, b,2026-03-18\n", "line 4: a row has 3 fields, but the header has 2"),
        (CSV + "SELECT a\n", "line 4: a row has 1 field"),
        (CSV + '"SELECT\n', "line 4: a quoted field is cut short"),
        (CSV + "x,yesterday\n", "line 4: cannot read 'yesterday' as a time"),
        (CSV + "x,03/04/2026\n", "line 4: '03/04/2026' may have its day or its month first"),
        (FORMS["gzip"][:-12], "damaged or cut short"),
        (FORMS["parquet"][:-12], "cannot read it as Parquet"),
        (zipped("a.csv", "b.csv"), "holds 2 files"),
        (zipped("[Content_Types].xml"), "Excel workbook"),
        (bytes(range(256)), "not CSV, Parquet or SQL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(HistoryError, match=f"history.csv: .*{message}"):
        read(tmp_path, content, "history.csv")


@pytest.mark.parametrize("name", ["queries.sql", "queries.txt"])
def test_a_file_of_sql_keeps_its_labels_and_follows_use(tmp_path, name):
    script = """-- It's a start; QUERY_TEXT follows.
        USE prod.sales;
        -- name: daily
        -- at: 2026-03-18 10:00:00.25 -0700
        -- weight: 3
        SELECT ';', 'a\\';', "b;" /* ; */, $$;$$ // ;
        FROM t;;
        use schema web;
        SELECT 2
    """
    _, first, _, last = read(tmp_path, script.replace("\n", "\r\n").encode("utf-16"), name)
    assert (first.name, first.time, first.weight, first.place) == ("daily", TIME, "3", "line 6")
    assert first.text.endswith("FROM t")
    assert (first.namespace, last.namespace) == (("prod", "sales"), ("prod", "web"))
    assert (last.text, last.name, last.time) == ("SELECT 2", None, None)


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_processes_give_each_repeat_of_a_text_its_own_day(tmp_path):
    rows = [(n % 1000, 1 + n // 1000) for n in range(2000)]
    lines = (
        f"SELECT 1 FROM t WHERE d = CURRENT_DATE - 1 AND n = {n},2026-03-1{d}" for n, d in rows
    )
    queries = read(tmp_path, "\n".join(["QUERY_TEXT,START_TIME", *lines]))
    analyser = Analyser(Table("t", [("d", "DATE"), ("n", "INTEGER")]), "snowflake")
    filters = [outcome.scans[0].filter for outcome in analyse_history(queries, analyser, 2)]
    assert filters == [f"d = DATE '2026-03-1{d - 1}' AND n = {n}" for n, d in rows]
