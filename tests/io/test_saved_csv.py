"""CSV as people save it gives the clean file's table, or names the flag that settles it."""

import csv
import datetime as dt
import io
import random
import warnings
from dataclasses import dataclass

import pytest

import drumlin
from tests import soak

NAMES = ["id", "zip", "customer", "day", "amount", "items", "note"]
TYPES = ["BIGINT", "VARCHAR", "VARCHAR", "DATE", "DOUBLE", "BIGINT", "VARCHAR"]
CUSTOMERS = ["Müller GmbH", "Café Ñandú", "O'Neil; sons | co", "NA", 'the "best", really', "€ shop"]


@dataclass
class Style:
    delimiter: str = ","
    decimal_comma: bool = False
    encoding: str = "utf-8"
    mark: bool = False
    line_end: str = "\n"
    title: tuple = ()
    pads_title: bool = False
    empty_rows: str = ""
    header: str = "{}"
    case: str = "lower"
    repeats_name: bool = False
    date: str = "%Y-%m-%d"
    has_late_day: bool = True
    null: str = ""

    def doubts(self):
        """The keywords without which no reader could know."""
        given = {}
        is_numeric = self.date[:2] in ("%d", "%m") and "%b" not in self.date
        if "%y" in self.date or (is_numeric and "." not in self.date and not self.has_late_day):
            given["date_order"] = "mdy" if self.date.startswith("%m") else "dmy"
        if self.decimal_comma and self.delimiter == ",":
            given["decimal_mark"] = "comma"
        return given


FORMS = {
    "delimiter": [";", "\t", "|"],
    "decimal_comma": [True],
    "encoding": ["utf-16-le", "utf-16-be", "cp1252"],
    "mark": [True],
    "line_end": ["\r\n", "\r"],
    "title": [
        (["Orders"],),
        (["Orders, March 2026"], []),
        (["Orders"], ["as of 2026-03-18"], []),
        (["Report", "Orders"], ["Made", "2026-03-18"], []),
    ],
    "pads_title": [True],
    "empty_rows": ["blank", "delimiters"],
    "header": [" {} ", "{}  "],
    "case": ["upper", "title"],
    "repeats_name": [True],
    "date": [
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y"),
        *("%B %d, %Y", "%A, %B %d, %Y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y"),
    ],
    "has_late_day": [False],
    "null": ["\\N", "NA"],
}


def make_rows(draw, style):
    rows = [
        (
            number,
            f"{draw.randrange(100_000):05}",
            draw.choice(CUSTOMERS),
            dt.date(2026, draw.randint(1, 12), draw.randint(1, 12)),
            draw.choice([None, draw.randrange(-999_999, 999_999) / 100]),
            draw.choice([None, draw.randrange(2000)]),
            draw.choice([None, "late", "two\nlines"]),
        )
        for number in range(1, draw.randint(2, 12))
    ]
    day = dt.date(2026, 4, 23 if style.has_late_day else 3)
    rows.insert(draw.randint(0, len(rows)), (0, "08123", "Zoë", day, 1234.5, 7, "ok"))
    return rows


def spell(value, kind, style):
    if value is None:
        return "" if style.null == "NA" and kind == "VARCHAR" else style.null
    if kind == "DATE":
        return value.strftime(style.date)
    return str(value).replace(".", ",") if kind == "DOUBLE" and style.decimal_comma else str(value)


def save(rows, style, draw):
    names = [*NAMES[:-1], "zip" if style.repeats_name else NAMES[-1]]
    body = [[spell(*cell, style) for cell in zip(row, TYPES, strict=True)] for row in rows]
    for _ in range(3 if style.empty_rows else 0):
        empty = [""] * len(names) if style.empty_rows == "delimiters" else []
        body.insert(draw.randint(0, len(body)), empty)
    width = len(names) if style.pads_title else 0
    title = [line + [""] * (width - len(line)) for line in style.title]
    header = [style.header.format(getattr(name, style.case)()) for name in names]
    lines = []
    for record in [*title, header, *body]:
        line = io.StringIO()
        csv.writer(line, delimiter=style.delimiter).writerow(record)
        lines.append(line.getvalue().removesuffix("\r\n") + style.line_end)
    mark = "\ufeff" if style.mark and style.encoding != "cp1252" else ""
    return (mark + "".join(lines)).encode(style.encoding)


def load(db, path, **options):
    """The columns and rows, or None after an error, and all that the load said."""
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        try:
            db.load("t", path, replace=True, **options)
        except drumlin.DataError as error:
            return None, str(error)
    result = db.sql("SELECT * FROM t")
    columns = [(column.name.lower(), column.type) for column in result.columns]
    return (columns, result.fetchall()), "\n".join(str(notice.message) for notice in notices)


def check(db, path, style, draw):
    rows = make_rows(draw, style)
    path.write_bytes(save(rows, style, draw))
    names = [*NAMES[:-1], "zip_2" if style.repeats_name else NAMES[-1]]
    clean = (list(zip(names, TYPES, strict=True)), rows)
    given = {}
    table, said = load(db, path)
    for keyword, value in style.doubts().items():
        assert table != clean, style
        assert f"{keyword}=" in said, (style, said)
        given[keyword] = value
        table, said = load(db, path, **given)
    assert table == clean, (style, said, path.read_bytes())
    soak.tally("CSV files in mixed forms")


@pytest.mark.parametrize("trait", FORMS)
def test_each_form_alone(db, tmp_path, trait):
    for form in FORMS[trait]:
        check(db, tmp_path / "t.csv", Style(**{trait: form}), random.Random(soak.SEED))


def test_forms_in_combination(db, tmp_path):
    draw = random.Random(soak.SEED)
    for _ in range(soak.size(60, 5000)):
        chosen = {trait: draw.choice(FORMS[trait]) for trait in FORMS if draw.random() < 0.5}
        check(db, tmp_path / "t.csv", Style(**chosen), draw)


def read(db, tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text)
    table, said = load(db, tmp_path / "t.csv", **options)
    return table and ([name for name, _ in table[0]], table[1]), said


def test_empty_rows_are_counted_and_can_be_kept(db, tmp_path):
    text = 'a,b\n,\n1,x\n , \n,,,\n""\n'
    table, said = read(db, tmp_path, text)
    assert table[1] == [(1, "x")]
    assert "3 empty rows are passed over (see keep_empty_rows=True)" in said
    assert read(db, tmp_path, "a,b\n,\n1,x\n", keep_empty_rows=True)[0][1][0] == (None, None)
    assert read(db, tmp_path, '"a","b"\n"",""\n"1","x"\n')[0][1] == [(1, "x")]
    assert read(db, tmp_path, 'a,b\n"",""\n\\N,\\N\nx,y\n')[0][1][:2] == [("", ""), (None, None)]


def test_an_exported_row_of_nulls_comes_back(db, tmp_path):
    db.sql("CREATE TABLE source (s VARCHAR, n BIGINT, d DATE)")
    db.sql("INSERT INTO source VALUES (NULL, NULL, NULL), ('', 1, '2026-01-02')")
    db.export("source", tmp_path / "out.csv")
    assert load(db, tmp_path / "out.csv")[0][1] == db.sql("SELECT * FROM source").fetchall()
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file))[1] == ["", "", ""]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Airlines,,\ncode,name,home\nAA,American,US\n", ["code", "name", "home"]),
        ("Sales,,\n,,\nshop,2025,2026\nx,1,2\n", ["shop", "2025", "2026"]),
        ("Who,,What,\nid,name,item,price\n1,x,y,2.5\n", ["id", "name", "item", "price"]),
        ("a,b,,\nx,y,z,NA\nu,v,w,1\n", ["a", "b", "column3", "column4"]),
        ("a,\n1,2\n", ["a", "column2"]),
    ],
)
def test_a_padded_title_is_told_from_a_header_with_gaps(db, tmp_path, text, names):
    assert read(db, tmp_path, text)[0][0] == names


def test_a_title_over_two_columns_of_text_is_in_doubt(db, tmp_path):
    text = "Airlines,\ncode,name\nAA,American\n"
    table, said = read(db, tmp_path, text)
    assert table is None
    assert "line 1: 'Airlines' may be a title" in said
    assert "skip_rows=1 or skip_rows=0" in said
    assert read(db, tmp_path, text, skip_rows=1)[0] == (["code", "name"], [("AA", "American")])
    assert read(db, tmp_path, text, skip_rows=0)[0][0] == ["airlines", "column2"]


def test_years_of_two_digits_need_a_date_order_also_for_a_date_column(db, tmp_path):
    table, _ = read(db, tmp_path, "d,v\n31/12/69,1.2.10\n01/01/70,1.2.11\n", date_order="dmy")
    assert table[1] == [(dt.date(2069, 12, 31), "1.2.10"), (dt.date(1970, 1, 1), "1.2.11")]
    with pytest.raises(drumlin.DataError, match="'31/12/69' does not load unchanged as DATE"):
        db.load("t", tmp_path / "t.csv")
