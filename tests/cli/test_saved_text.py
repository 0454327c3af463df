"""Workloads, scripts, arrivals and histories as people save them, and loads from pipes."""

import datetime as dt
import json
import os
import random
import signal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import drumlin as package
from drumlin.workload import HistoryError, HistoryOptions, read_history
from tests import soak

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
LINE_ENDS = ["\n", "\r\n", "\r"]
DATES = [
    *("%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S"),
    *("%Y/%m/%d %H:%M", "%d-%b-%Y %H:%M:%S", "%B %d, %Y %H:%M", "%a, %d %b %Y %H:%M:%S +0000"),
]
TIMES = [dt.datetime(2026, 4, 3, 9, 30), dt.datetime(2026, 4, 23, 17, 5)]
SPAN_S = (TIMES[1] - TIMES[0]).total_seconds()
QUERIES = ["SELECT n FROM t WHERE s = 'Müller'", "SELECT n FROM t WHERE s = 'Café €'"]


def saved(lines, draw):
    return (
        "".join(line + "\n" for line in lines)
        .replace("\n", draw.choice(LINE_ENDS))
        .encode(draw.choice(ENCODINGS))
    )


def workload(draw):
    date, mark = draw.choice(DATES), draw.choice(".,")
    case = draw.choice([str.lower, str.upper, str.title])
    lines = draw.choice([[], ["-- Last week's queries", ""]])
    for name, time, weight, query in zip("éb", TIMES, ["1.5", "4.500"], QUERIES, strict=True):
        labels = {"name": name, "at": time.strftime(date), "weight": weight.replace(".", mark)}
        lines += [f"--{draw.choice(['', '  '])}{case(k)}: {v} " for k, v in labels.items()]
        lines += [query + ";", ""]
    return saved(lines, draw)


def quoted(cell):
    return '"' + cell + '"' if "," in cell else cell


def arrivals(draw):
    date = draw.choice(DATES)
    stamps = [time.strftime(date) for time in TIMES]
    cells = draw.choice([stamps, ["0.5", f"{SPAN_S + 0.5:,}"], ["0,5", f"{SPAN_S:.0f},5"]])
    title = draw.choice([[], ["arrival"], ["sep=;", "Queries of 2026", "", " ARRIVAL "]])
    padding = draw.choice(["", ";;", "\t", "|"])
    cells = [*title, quoted(cells[0]), "", draw.choice(["", "NA", "\\N"]), quoted(cells[1])]
    return saved([cell + padding for cell in cells], draw)


def history(draw):
    date, null = draw.choice(DATES), draw.choice(["", "NA", "\\N"])
    case = draw.choice([str.lower, str.upper, lambda name: f" {name.title()} "])
    header = [case(name) for name in ("query_id", "query_text", "start_time", "query_text")]
    rows = [
        [null, q, quoted(time.strftime(date)), q] for q, time in zip(QUERIES, TIMES, strict=True)
    ]
    width = draw.choice([3, 4])
    title = draw.choice([[], [["Query text"], [""] * width]])
    records = [*title, header, rows[0], [], [""] * width, rows[1]]
    delimiter = draw.choice(",;\t|")
    return saved([delimiter.join(record[:width]) for record in records], draw)


@pytest.mark.filterwarnings("ignore::drumlin.Notice")
def test_each_kind_of_file_in_mixed_forms(db, tmp_path):
    db.load("t", pa.table({"n": range(4), "s": ["Müller", "Café €", "Café €", "x"]}))
    draw, path = random.Random(soak.SEED), tmp_path / "saved"
    for _ in range(soak.size(25, 2000)):
        path.write_bytes(workload(draw))
        shapes = db.advise("t", path, max_candidates=0).shapes
        found = [(shape.name, shape.weight_share, shape.floor_fraction) for shape in shapes]
        assert found == [("b", 0.75, 0.5), ("é", 0.25, 0.25)], path.read_bytes()
        for content in (path.read_bytes(), arrivals(draw)):
            path.write_bytes(content)
            forecast = db.forecast_suspend(path, cold_seconds=7, warm_seconds=2)
            assert (forecast.queries, forecast.span_seconds) == (2, SPAN_S), content
        for content in (workload(draw), history(draw)):
            path.write_bytes(content)
            found = [(query.text, query.time, query.id) for query in read_history(str(path))]
            assert found == list(zip(QUERIES, TIMES, [None] * 2, strict=True)), content
        soak.tally("workloads, arrivals and histories in mixed forms", 4)


@pytest.mark.parametrize(
    ("labels", "doubt", "flag"),
    [
        (b"-- at: 03/04/2026", "'03/04/2026' may have the day or the month", "--date-order dmy"),
        (b"-- at: 03/04/26", "'03/04/26' has a year of two digits", "--date-order mdy"),
        (b"-- weight: 1,500", "'1,500' may have a decimal mark", "--decimal-mark comma"),
        (b"-- name: \xff\xe9", "it is not UTF-8 text", "--encoding windows-1252"),
    ],
)
def test_a_workload_in_doubt_names_the_flag(drumlin, labels, doubt, flag):
    drumlin.numbers(3)
    path = drumlin.folder / "w.sql"
    path.write_bytes(b"\n" + labels + b"\nSELECT i FROM t WHERE i = 1")
    measure = ["measure", "--tables", "t", "--runs", 1, "--warm-only"]
    for command in (["advise", "t"], measure):
        error = drumlin.run(*command, "--workload", path, status=1).stderr
        assert f"line 2 of the workload: {doubt}" in error
        assert flag.split()[0] in error
        drumlin.run(*command, "--workload", path, *flag.split())


def test_the_flags_give_the_right_values(db, drumlin):
    times = ["--cold", 7, "--warm", 2, "--format", "json"]
    for text, flag, span in [
        ("01/04/2026\n02/04/2026", "--date-order dmy", 86_400),
        ("01/04/2026\n02/04/2026", "--date-order mdy", 31 * 86_400),
        ("0\n1,500", "--decimal-mark comma", 1.5),
        ("0\n1,500", "--decimal-mark point", 1500),
    ]:
        drumlin.db = drumlin.write("arrivals.txt", text)
        drumlin.command = lambda _, *more: [
            "drumlin",
            "forecast",
            "suspend",
            drumlin.db,
            *map(str, more),
        ]
        assert flag in drumlin.run("", *times, status=1).stderr
        assert json.loads(drumlin.run("", *times, *flag.split()).stdout)["span_seconds"] == span
    with pytest.raises(package.DataError, match="line 1 of the arrivals: expected one column"):
        db.forecast_suspend("id,seconds\n1,5\n2,7", cold_seconds=7, warm_seconds=2)
    with pytest.raises(package.DataError, match="line 2 of the arrivals: expected one time"):
        db.forecast_suspend("seconds\nabout 5\n7", cold_seconds=7, warm_seconds=2)


def test_a_history_takes_the_flags_of_a_load(drumlin):
    (drumlin.db / "year=2026").mkdir(parents=True)
    pq.write_table(pa.table({"s": ["x"]}), drumlin.db / "year=2026" / "0.parquet")
    path = drumlin.folder / "history.csv"
    rows = "QUERY_TEXT^START_TIME\nSELECT s FROM t WHERE s = 'ü' AND year = 7^03/04/2026\n"
    path.write_bytes(('QUERY_TEXT^START_TIME^\n"\n' + rows).encode("cp1252"))
    with pytest.raises(HistoryError, match=r"line 4: .* settle it with --date-order dmy or"):
        read_history(str(path), options=HistoryOptions(delimiter="^", skip_rows=2))
    done = drumlin.run("workload", "t", path, "--delimiter=^", "--skip-rows=2", "--date-order=dmy")
    assert "-- at: 2026-04-03 00:00:00\n" in done.stdout
    assert "s = 'ü' AND year = 7;" in done.stdout
    assert "read as Windows-1252 (see --encoding)" in done.stderr


def test_a_history_of_sql_keeps_each_label_with_its_statement(tmp_path):
    (tmp_path / "h.sql").write_text("SELECT 1; -- weight: 1.234,5\n-- weight: 2,500\nSELECT 2;")
    options = HistoryOptions(decimal_mark="comma", encoding="utf-8")
    queries = read_history(str(tmp_path / "h.sql"), options=options)
    assert [query.weight for query in queries] == ["1234.5", "2.500"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_script_in_each_encoding(drumlin, encoding):
    path = drumlin.folder / "script.sql"
    # Its characters straddle the pieces in which it is read.
    long = "€é" if encoding == "cp1252" else "é😀"
    text = f"-- Zoë\rSELECT 'Müller €' AS a;\r\n// x\rSELECT LENGTH('{f'{long} ' * 30_000}') AS b"
    path.write_bytes(text.encode(encoding))
    done = drumlin.run("sql", "-f", path, "--format", "csv")
    assert done.stdout == "a\nMüller €\nb\n90000\n"
    assert ("read as Windows-1252" in done.stderr) == (encoding == "cp1252")


def test_a_script_stops_where_its_text_is_in_doubt_or_damaged(drumlin):
    script = b"SELECT 1 AS a;\nSELECT '\xff' AS b;"
    assert "--encoding" in drumlin.run("sql", stdin=script, status=1).stderr
    assert "ÿ" in drumlin.run("sql", "--encoding", "windows-1252", stdin=script).stdout
    cut = "SELECT 1 AS a;\nSELECT 12".encode("utf-16")[:-1]
    done = drumlin.run("sql", "--format", "csv", stdin=cut, status=1)
    assert done.stdout == "a\n1\n"
    assert "line 2 of the script: the UTF-16 text ends inside a character" in done.stderr


def test_a_load_reads_standard_input(drumlin, tmp_path, monkeypatch):
    (tmp_path / "spool").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spool"))
    pq.write_table(pa.table({"i": [7]}), tmp_path / "one.parquet")
    many = ("i\n" + "1\n" * 100_000).encode()
    drumlin.run("load", "t", "-", "one.parquet", stdin=many)
    drumlin.run("load", "t", "/dev/stdin", stdin=(tmp_path / "one.parquet").read_bytes())
    assert "Nothing new" in drumlin.run("load", "t", "-", "--skip-loaded", stdin=many).stdout
    assert drumlin.run("load", "t", "-", "--skip-loaded", stdin=b"i\n5\n").stderr == ""
    assert (
        "standard input, line 3" in drumlin.run("load", "t", "-", stdin=b"i\n5\nx", status=1).stderr
    )
    assert "standard input: the file is empty" in drumlin.run("load", "t", "-", status=1).stderr
    assert drumlin.rows("SELECT COUNT(*), SUM(i) FROM t") == [[100_003, 100_019]]
    assert list((tmp_path / "spool").iterdir()) == []


def test_a_load_that_waits_on_a_named_pipe_can_be_interrupted(drumlin):
    path = drumlin.folder / "rows.tsv"
    os.mkfifo(path)
    with drumlin.start("load", "t", path) as load:
        path.write_text("a\tb\n1,5\t2\n")
        assert load.wait(60) == 0
    with drumlin.start("load", "t", path) as load, path.open("w") as pipe:
        pipe.write("a\tb\n3\t4\n")
        pipe.flush()
        load.send_signal(signal.SIGINT)
        assert load.wait(60) == -signal.SIGINT
    assert drumlin.rows("SELECT * FROM t") == [[1.5, 2]]
