"""Reads a query history: a CSV or Parquet export, or a file of SQL."""

import csv
import io
import itertools
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import IO

from drumlin._wording import counted
from drumlin.workload.scripts import split_script, without_leading_comments
from drumlin.workload.start_times import is_null, read_times
from drumlin.workload.streams import HistoryError, open_bytes, open_text, peek
from drumlin.workload.table import Namespace, complete_name, split_name

_FIELDS = ("QUERY_TEXT", "START_TIME", "QUERY_ID", "EXECUTION_STATUS")
_FIELDS_OF_NAMESPACE = ("DATABASE_NAME", "SCHEMA_NAME")
_REQUIRED = _FIELDS[:2]
_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 100
_MOST_STRAY_NULS = 3  # With more in its first lines, a file is not text.
_FAILURES = ("FAIL", "INCIDENT", "ERROR", "CANCEL", "ABORT")
_USE = re.compile(r"use\s+(?:(database|schema)\s+)?((?:\"[^\"]*\"|[\w$.])+)\s*$", re.IGNORECASE)
_STARTS_SQL = re.compile(
    r"\(|(select|with|insert|update|delete|merge|create|use|set|alter|begin|show|copy|call|drop)\s",
    re.IGNORECASE,
)

# Where a row stands, and its values by field.
_Row = tuple[str, dict[str, str]]


@dataclass(slots=True)
class Query:
    text: str | None  # Nothing if it was not worth keeping.
    time: datetime | None = None  # In UTC, without a zone.
    namespace: Namespace = Namespace()  # noqa: RUF009
    failed: bool = False
    id: str | None = None
    place: str = ""  # Such as "line 7".
    # From the comments of a file of SQL.
    name: str | None = None
    weight: str | None = None
    # What CURRENT_DATE and its kin mean, if there is no `time`.
    default_time: datetime | None = None


@dataclass(frozen=True, slots=True)
class HistoryOptions:
    """As the flags of `drumlin load` have them. What is None is detected."""

    delimiter: str | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    date_order: str | None = None
    decimal_mark: str | None = None


def read_history(
    path: str,
    dialect: str = "snowflake",
    may_matter: Callable[[str], bool] = lambda _: True,
    *,
    options: HistoryOptions | None = None,
    on_notice: Callable[[str], None] = lambda _: None,
) -> list[Query]:
    """The queries in the file's order. A text that `may_matter` refuses is not kept."""
    options = options or HistoryOptions()
    name = "standard input" if path == "-" else path
    try:
        with ExitStack() as stack:
            file = open_bytes(path, stack)
            if peek(file).startswith(b"PAR1"):
                return _queries(_parquet_rows(file), may_matter, options)
            text = open_text(file, options.encoding, lambda notice: on_notice(f"{name}: {notice}"))
            return _read_text(text, path, dialect, may_matter, options)
    except OSError as error:
        problem = error.strerror or f"it is damaged: {error}"
    except UnicodeError as error:
        problem = f"its text is damaged, or has another encoding (see --encoding): {error}"
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        problem = f"it is damaged or cut short: {error}"
    except HistoryError as error:
        problem = str(error)
    raise HistoryError(f"{name}: {problem}")


def _read_text(
    file: IO[str],
    path: str,
    dialect: str,
    may_matter: Callable[[str], bool],
    options: HistoryOptions,
) -> list[Query]:
    skipped = sum(1 for _ in itertools.islice(file, options.skip_rows or 0))
    first_lines = list(itertools.islice(file, _MOST_TITLE_LINES))
    start = "".join(first_lines)
    if start.count("\0") > _MOST_STRAY_NULS or start.startswith("\0"):
        raise HistoryError("it is not CSV, Parquet or SQL")
    suffixes = [suffix.lower() for suffix in Path(path).suffixes[-2:]]
    is_table = ".csv" in suffixes or ".tsv" in suffixes
    starts_as_sql = _STARTS_SQL.match(without_leading_comments(start)) is not None
    header = (
        None
        if starts_as_sql and not is_table
        else _find_header(first_lines, options.delimiter or _DELIMITERS)
    )
    if header is not None:
        index, delimiter = header
        lines = itertools.chain(first_lines[index:], file)
        return _queries(_csv_rows(lines, delimiter, skipped + index), may_matter, options)
    if ".sql" in suffixes or (
        not is_table and (starts_as_sql or start.lstrip()[:2] in ("--", "/*"))
    ):
        return _script_queries("\n" * skipped + start + file.read(), dialect, options)
    first = next((line.strip() for line in first_lines if line.strip()), None)
    found = "it is empty" if first is None else f"it starts with: {first[:120]}"
    advice = "" if first is None else " (see --skip-rows and --delimiter)"
    raise HistoryError(f"expected a header with QUERY_TEXT and START_TIME{advice}, but {found}")


def _field_of(column: str) -> str:
    return "_".join(re.findall("[A-Z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", column).upper()))


def _positions(columns: list[str]) -> dict[str, int]:
    fields = [_field_of(column) for column in columns]
    for field in _REQUIRED:
        if field not in fields:
            raise HistoryError(f"it has no column {field}; it has {', '.join(columns)}")
    return {f: fields.index(f) for f in _FIELDS + _FIELDS_OF_NAMESPACE if f in fields}


def _twins(columns: list[str]) -> list[tuple[int, int]]:
    """Each later column of a required field, with the first."""
    fields = [_field_of(column) for column in columns]
    pairs = ((fields.index(field), at) for at, field in enumerate(fields) if field in _REQUIRED)
    return [(first, later) for first, later in pairs if first != later]


def _find_header(lines: list[str], delimiters: str) -> tuple[int, str] | None:
    """The header's index, and the delimiter. A title may be called "Query text" too."""
    without_time = None
    for (index, line), delimiter in itertools.product(enumerate(lines), delimiters):
        if "query" not in line.lower():
            continue
        fields = set(map(_field_of, line.split(delimiter)))
        if fields.issuperset(_REQUIRED):
            return index, delimiter
        if "QUERY_TEXT" in fields:
            without_time = without_time or (index, delimiter)
    return without_time


def _csv_rows(lines: Iterable[str], delimiter: str, lines_before: int) -> Iterator[_Row]:
    csv.field_size_limit(sys.maxsize)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"line {lines_before + 1}"
    try:
        header = [column.strip() for column in next(reader)]
        positions, twins = _positions(header), _twins(header)
        # Spreadsheets add empty columns, and some leave out a row's empty last fields.
        named = max(index for index, column in enumerate(header) if column) + 1
        needed = max(positions[field] for field in _REQUIRED) + 1
        while True:
            place = f"line {lines_before + reader.line_num + 1}"
            if (row := next(reader, None)) is None:
                return
            if not any(map(str.strip, row)) or [value.strip() for value in row] == header:
                continue
            if len(row) < needed or any(map(str.strip, row[max(named, len(header)) :])):
                raise HistoryError(
                    f"{place}: a row has {counted(len(row), 'field')}, "
                    f"but the header has {named}; "
                    "a query with a delimiter or a line break must be in double quotes"
                )
            for first, later in twins:
                if later < len(row) and row[later].strip() not in ("", row[first].strip()):
                    raise HistoryError(
                        f"{place}: columns {first + 1} and {later + 1} are both "
                        f"{_field_of(header[first])}, but differ; rename one"
                    )
            yield place, {field: row[at] for field, at in positions.items() if at < len(row)}
    except csv.Error as error:
        raise HistoryError(
            f"{place}: a quoted field is cut short, or holds a quote that is not doubled ({error})"
        ) from None


def _parquet_rows(file: IO[bytes]) -> Iterator[_Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        source = file if isinstance(file, io.BufferedReader) else io.BytesIO(file.read())
        parquet = pyarrow.parquet.ParquetFile(source, coerce_int96_timestamp_unit="us")
        names = parquet.schema_arrow.names
        columns = {field: names[at] for field, at in _positions(names).items()}
        numbers = itertools.count(1)
        for batch in parquet.iter_batches(4096, columns=list(columns.values()), use_threads=False):
            texts = [batch[name].cast(pyarrow.large_string()) for name in columns.values()]
            for row in zip(*(text.fill_null("").to_pylist() for text in texts), strict=True):
                yield f"row {next(numbers)}", dict(zip(columns, row, strict=True))
    except pyarrow.ArrowException as error:
        raise HistoryError(f"cannot read it as Parquet: {error}") from None


def _queries(
    rows: Iterable[_Row], may_matter: Callable[[str], bool], options: HistoryOptions
) -> list[Query]:
    queries, times = [], []
    texts: dict[str, str] = {}  # So that repeats share their memory.
    namespaces: dict[Namespace, Namespace] = {}
    for place, row in rows:
        text = "" if is_null(row["QUERY_TEXT"]) else row["QUERY_TEXT"]
        names = (row.get(field, "") for field in _FIELDS_OF_NAMESPACE)
        namespace = Namespace(*("" if is_null(name) else name.strip().strip('"') for name in names))
        queries.append(
            Query(
                texts.get(text) or (texts.setdefault(text, text) if may_matter(text) else None),
                namespace=namespaces.setdefault(namespace, namespace),
                failed=row.get("EXECUTION_STATUS", "").strip().upper().startswith(_FAILURES),
                id=None if is_null(row.get("QUERY_ID", "")) else row["QUERY_ID"].strip(),
                place=place,
            )
        )
        times.append((row["START_TIME"], place))
    for query, time in zip(queries, read_times(times, options.date_order), strict=True):
        query.time = time
    return queries


def _script_queries(script: str, dialect: str, options: HistoryOptions) -> list[Query]:
    now = datetime.now(timezone.utc).replace(tzinfo=None, microsecond=0)
    queries, times = [], []
    namespace = Namespace()
    for line, text, labels in split_script(re.sub("\r\n?", "\n", script), dialect):
        if use := _USE.match(text):
            namespace = _after_use(namespace, (use[1] or "").lower(), split_name(use[2]))
        name, weight = labels.get("name") or None, _weight(labels, options.decimal_mark)
        place = f"line {line}"
        queries.append(
            Query(text, None, namespace, place=place, name=name, weight=weight, default_time=now)
        )
        times.append((labels.get("at", "").strip("'\""), place))
    for query, time in zip(queries, read_times(times, options.date_order), strict=True):
        query.time = time
    return queries


def _weight(labels: dict[str, str], decimal_mark: str | None) -> str | None:
    """Without a mark to go by, it stays as written, and the workload's reader settles it."""
    weight = labels.get("weight", "")
    if decimal_mark is not None:
        between_thousands = r"(?<=\d)\." if decimal_mark == "comma" else r"(?<=\d),"
        weight = re.sub(between_thousands + r"(?=\d{3}(?!\d))", "", weight)
    return (weight.replace(",", ".") if decimal_mark == "comma" else weight) or None


def _after_use(namespace: Namespace, kind: str, name: list[str]) -> Namespace:
    if kind == "schema" or len(name) > 1:
        return Namespace(*complete_name([*name, ""], namespace)[:2])
    return Namespace(name[0], "")
