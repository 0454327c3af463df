"""Names and values stay text: on terminals, in CSV, JSON and HTML, and in SQL that is printed."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import unicodedata
from html.parser import HTMLParser

import pyarrow as pa
import pytest

import drumlin as package

# Sets the window's title, clears the screen in two ways, and turns the line round.
CONTROLS = "\x1b]0;owned\x07\x1b[2J\x9b2J\x7f\r\u202e\u2067\u200f\u061c\u2028"
MARKUP = "</style><script>alert(1)</script><img src=x onerror='y'>&amp;"
NAME = f"=a\"b`c\\d' {CONTROLS}\nerror: forged; DROP TABLE x; -- {MARKUP}"
FORMULAS = ["=1+1", "+1", "-2", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "  =1", "\uff1d1", '=a,"b"']
HARMLESS = ["a=1", "1-2", "'quoted", "", " ", "007", "a;b", "x\r\ny", "é\u202e"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def obeyed(text):
    """The characters that a terminal would obey, but for line ends and Drumlin's own styles."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")} - {"\n"}


def records(text, **options):
    return list(csv.reader(io.StringIO(text, newline=""), **options))


@pytest.fixture
def odd(drumlin):
    """A table whose name, column and values are all NAME, and a workload with such a label."""
    values = [f"{i % 8}{NAME}" for i in range(64)]
    with package.connect(drumlin.db) as db:
        db.load(quoted(NAME), pa.table({NAME: values, "n": range(64)}), partition_rows=8)
    literal = values[1].replace("\\", "\\\\").replace("'", "''")
    drumlin.write(
        "w.sql",
        f"-- name: ={CONTROLS.replace(chr(13), '')}{MARKUP}\n"
        f"SELECT n FROM {quoted(NAME)} WHERE {quoted(NAME)} = '{literal}';\n"
        f"SELECT n FROM {quoted(NAME)} WHERE n = 1;\n"
        f"SELECT {quoted(NAME + '?')} FROM {quoted(NAME)};",
    )
    return quoted(NAME)


def commands(drumlin, table):
    workload = ("--workload", drumlin.folder / "w.sql")
    return [
        ("sql", f"SELECT * FROM {table} WHERE {table} > '1' LIMIT 2; SHOW TABLES", "--profile"),
        ("sql", f"DESCRIBE {table}; EXPLAIN SELECT * FROM {table} ORDER BY 1"),
        ("export", table, drumlin.folder / f"{CONTROLS}.csv"),
        ("load", CONTROLS, drumlin.folder / f"{CONTROLS}.csv", "--replace"),
        ("clustering", table, "--key", table),
        ("advise", table, *workload, "--try", table),
        ("measure", *workload, "--tables", table, "--runs", 1),
    ]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_terminal_obeys_nothing(drumlin, odd, terminal, form):
    for name, *arguments in commands(drumlin, odd):
        shown = terminal(name, *arguments, "--format", form).finish()
        # A progress bar goes back to the start of its own line.
        assert obeyed(shown) <= {"\r"}, (name, shown)
        assert "2J\r" not in shown
        assert not re.search("^error:", shown, re.MULTILINE), (name, shown)
        assert "u202e" in shown, (name, shown)


def test_errors_and_notices_cannot_be_forged(drumlin, odd):
    twice = drumlin.write("twice.csv", f"{odd},{odd}\n1,2\n")
    for name, arguments, status in [
        ("sql", [f"SELECT {quoted(NAME + '?')} FROM {odd}"], 1),
        ("sql", [f"SELECT {odd}::INT FROM {odd}"], 1),
        ("load", ["u", NAME.replace("/", "") + ".csv"], 1),
        ("load", ["u", twice], 0),
        ("sql", ["--format", NAME], 2),
    ]:
        message = drumlin.run(name, *arguments, status=status).stderr
        assert not obeyed(message)
        assert re.findall(r"^\S+", message, re.MULTILINE) == ["error:" if status else "notice:"]


def test_json_and_csv_are_exact(drumlin, odd):
    sql = f"SELECT {odd} FROM {odd} WHERE n = 0"
    result = drumlin.json("sql", sql)
    assert (result["columns"][0]["name"], result["rows"]) == (NAME, [["0" + NAME]])
    assert records(drumlin.run("sql", sql, "--format", "csv").stdout) == [[NAME], ["0" + NAME]]
    assert drumlin.json("advise", odd, "--workload", "w.sql")["table"] == NAME


def test_printed_sql_runs(drumlin, odd):
    advice = drumlin.json("advise", odd, "--workload", "w.sql", "--try", f"LEFT({odd}, 1), n")
    for candidate in advice["candidates"][:2] + [c for c in advice["candidates"] if c["tried"]]:
        (ddl,) = (each["sql"] for each in candidate["ddl"] if each["system"] == "Drumlin")
        drumlin.run("sql", ddl)
        shown = drumlin.json("sql", "SHOW TABLES")
        key = shown["rows"][0][[column["name"] for column in shown["columns"]].index("cluster_by")]
        assert key in (candidate["key"], f"LINEAR({candidate['key']})")
        drumlin.run("sql", f"ALTER TABLE {odd} CLUSTER BY {key}")
    drumlin.run("sql", f"ALTER TABLE {odd} DROP CLUSTERING KEY")
    assert "has the exact SQL" in drumlin.run("advise", odd, "--workload", "w.sql").stdout

    drumlin.run("sql", f"CREATE VIEW v AS SELECT {odd} FROM {odd} WHERE n = 0")
    assert drumlin.rows(drumlin.rows("SHOW VIEWS")[0][-1]) == [["0" + NAME]]
    drumlin.run("sql", f"CREATE VIEW w AS SELECT {odd} FROM v")
    assert drumlin.rows("SELECT * FROM w") == [["0" + NAME]]


def test_suggested_commands_run(drumlin):
    table = '"a b"."c""d"'
    drumlin.run("sql", f'CREATE SCHEMA "a b"; CREATE TABLE {table} AS SELECT 1 x')
    replaced = drumlin.json("sql", f"CREATE OR REPLACE TABLE {table} AS SELECT 2 x")
    refusal = drumlin.run("repair", table, "--statement", replaced["statement_id"], status=1)
    drumlin.run("sql", f"ALTER TABLE {table} RENAME TO other;" + refusal.stderr.split(" run ")[1])
    assert drumlin.rows(f"SELECT * FROM {table}") == [[1]]

    copy = drumlin.beside("it's $(a) copy")
    drumlin.run("replicate", copy.db)
    command = re.search("`(.*)`", copy.run("sql", "CREATE TABLE u (a INT)", status=1).stderr)[1]
    subprocess.run(shlex.split(command), check=True, capture_output=True)
    copy.run("sql", "CREATE TABLE u (a INT)")


def test_names_never_become_paths(drumlin):
    name = quoted("../../escaped/\n")
    drumlin.run(
        "sql",
        f"CREATE DATABASE {name}; CREATE SCHEMA {name}.{name}; CREATE WAREHOUSE {name};"
        f"USE WAREHOUSE {name}; CREATE TABLE {name}.{name}.{name} AS SELECT 1 {name};"
        f"SELECT * FROM {name}.{name}.{name}; DROP WAREHOUSE {name}",
    )
    assert list(drumlin.folder.iterdir()) == [drumlin.db]
    assert not [*drumlin.folder.rglob("*escaped*"), *drumlin.folder.parent.glob("escaped*")]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_pages_and_notebooks(drumlin, odd):
    workload = drumlin.folder / "w.sql"
    with package.connect(drumlin.db) as db:
        reports = [
            db.clustering(odd, key=odd),
            db.advise(odd, workload=workload),
            db.measure(workload=workload, tables=[odd], runs=1, cold=False),
        ]
        handles = [db.table(odd), db.sql(f"SELECT * FROM {odd}")]
        pages = [each._repr_html_() for each in reports + handles]
        for markup in pages + [report.to_html() for report in reports]:
            page = Page(markup)
            assert not page.names & {"script", "img", "onerror"}
            assert MARKUP in page.text
            assert not obeyed(markup)
        assert not obeyed("".join(map(repr, reports + handles)))

        with pytest.raises(package.BindingError) as caught:
            db.sql(f"SELECT {quoted(NAME + '?')}")
        assert NAME in caught.value.message
        assert not obeyed(str(caught.value))
        with pytest.warns(package.Notice) as notices:
            db.load("u", drumlin.write("twice.csv", f"{odd},{odd}\n1,2\n"))
        assert not obeyed(str(notices[0].message))


@pytest.fixture
def cells(drumlin):
    texts = FORMULAS + HARMLESS
    data = pa.table({"=text": texts, "-n": [-1] * len(texts), "x": [-1.5e-20] * len(texts)})
    with package.connect(drumlin.db) as db:
        db.load("t", data)
    return [["=text", "-n", "x"], *([text, "-1", "-1.5e-20"] for text in texts)]


def guarded(cells):
    rows = [["'" * (text in FORMULAS) + text, *numbers] for text, *numbers in cells[1:]]
    return [["'=text", "'-n", "x"], *rows]


@pytest.mark.parametrize(("file", "delimiter"), [("t.csv", ","), ("t.tsv", "\t")])
def test_an_export_is_exact_unless_made_safe(drumlin, cells, file, delimiter):
    def written():
        return records((drumlin.folder / file).read_bytes().decode(), delimiter=delimiter)

    drumlin.run("export", "t", file)
    assert written() == cells
    drumlin.run("load", "copy", file)
    assert drumlin.rows("SELECT * FROM copy") == drumlin.rows("SELECT * FROM t")
    drumlin.run("export", "t", file, "--spreadsheet-safe")
    assert written() == guarded(cells)
    with package.connect(drumlin.db) as db:
        db.export("t", drumlin.folder / file)
        assert written() == cells
        db.export("t", drumlin.folder / file, spreadsheet_safe=True)
        assert written() == guarded(cells)


def test_printed_csv_is_exact_unless_made_safe(drumlin, cells):
    query = ("sql", "SELECT * FROM t", "--format", "csv")
    assert records(drumlin.run(*query).stdout) == cells
    assert records(drumlin.run(*query, "--spreadsheet-safe").stdout) == guarded(cells)


def test_every_command_makes_its_csv_safe(drumlin, odd):
    deleted = drumlin.json("sql", f"UPDATE {odd} SET {odd} = '=1', n = -5 WHERE n = 0")
    repair = ("repair", odd, "--statement", deleted["statement_id"])
    for name, *arguments in [*commands(drumlin, odd), repair]:
        printed = drumlin.run(name, *arguments, "--format", "csv", "--spreadsheet-safe").stdout
        fields = [field for record in records(printed) for field in record]
        assert not [field for field in fields if field.startswith("=")], name
    assert {"'=1", "-5"} <= set(fields)


def test_a_history_stays_text(drumlin, terminal):
    drumlin.run("sql", "CREATE TABLE t (s TEXT)")
    sql = "SELECT * FROM t WHERE s = 'a\x1b[2J\u202e'"
    history = drumlin.write(
        "history.csv", f"QUERY_ID,START_TIME,QUERY_TEXT\n=1+1,2026-01-01,{sql}\n"
    )
    arguments = ("workload", "t", history, "--threads", 1)
    shown = terminal(*arguments, **os.environ).finish()
    assert "\x1b[2J" not in shown
    assert "\u202e" not in shown
    printed = drumlin.run(*arguments, "--format", "json").stdout
    assert not obeyed(printed)
    assert "\u202e" in json.loads(printed)["filter"]
    safe = drumlin.run(*arguments, "--format", "csv", "--spreadsheet-safe").stdout
    assert records(safe)[1][1] == "'=1+1"


def test_the_flag_is_never_ignored(drumlin, cells):
    refusal = drumlin.run("sql", "SELECT 1", "--spreadsheet-safe", status=2)
    assert "needs --format csv" in refusal.stderr
    refusal = drumlin.run("export", "t", "t.parquet", "--spreadsheet-safe", status=2)
    assert "only a CSV or TSV file" in refusal.stderr
    assert not (drumlin.folder / "t.parquet").exists()
