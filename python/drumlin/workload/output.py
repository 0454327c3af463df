"""Writes the outcomes of a history: as a workload, as records, and as a summary for people."""

import csv
import functools
import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import IO, Any

from drumlin._plain_text import json_printable, spreadsheet_cell
from drumlin._wording import counted
from drumlin.workload.analysis import Outcome, Status
from drumlin.workload.filters import Scan
from drumlin.workload.history import Query
from drumlin.workload.table import Table, quote_name

Results = Sequence[tuple[Query, Outcome]]

_CSV_FIELDS = ("number", "query_id", "start_time", "status", "filter", "reason", "changes_rows")
_NAME_OR_CONSTANT = re.compile(
    r"""("(?:[^"]|"")*") | (?:DATE\ |TIMESTAMP\ |TIME\ |X)?'(?:[^']|'')*' | (?<![\w.])-?[\d.]+""",
    re.VERBOSE,
)
_LIST = re.compile(r"\?(?:, \?)+")
_NAME = re.compile(r'"((?:[^"]|"")*)"|(\w+)(?![\w(])')
_COLUMNS_IN_NAME = 3
_REASONS_SHOWN = 8
_LABELS = {
    Status.FULL: "fully understood",
    Status.PARTIAL: "partly understood",
    Status.NOT_UNDERSTOOD: "not understood",
}


def statement_of(scan: Scan, table: Table) -> str:
    where = f" WHERE {scan.filter}" if scan.filter else ""
    return f"SELECT {_select_list(scan.columns)} FROM {table.sql}{where}"


@functools.lru_cache(maxsize=4096)
def _select_list(columns: tuple[str, ...]) -> str:
    return ", ".join(map(quote_name, columns)) or "COUNT(*)"


@functools.lru_cache(maxsize=4096)
def name_of(scan: Scan) -> str:
    """The same for all scans that differ only in their constants, in any run."""
    shape = _LIST.sub("?", _NAME_OR_CONSTANT.sub(lambda match: match[1] or "?", scan.filter or ""))
    named = {quoted.replace('""', '"') or bare for quoted, bare in _NAME.findall(shape)}
    columns = [re.sub(r"\W", "_", name.lower()) for name in scan.columns if name in named]
    label = "+".join(columns[:_COLUMNS_IN_NAME]) or ("no_rows" if shape == "FALSE" else "all_rows")
    return f"{label}_{hashlib.sha256(repr((scan.columns, shape)).encode()).hexdigest()[:6]}"


def _time_text(time: datetime) -> str:
    text = time.isoformat(" ")
    return text.rstrip("0") if time.microsecond else text


def write_workload(results: Results, table: Table, out: IO[str]) -> None:
    """In time order. The queries with no time come last, in the history's order."""
    scanning = (result for result in results if result[1].scans)
    for query, outcome in sorted(scanning, key=lambda result: result[0].time or datetime.max):
        labels = f"-- at: {_time_text(query.time)}\n" if query.time else ""
        labels += f"-- weight: {query.weight}\n" if query.weight else ""
        for scan in outcome.scans:
            name = query.name or name_of(scan)
            out.write(f"-- name: {name}\n{labels}{statement_of(scan, table)};\n")


def _record(number: int, query: Query, outcome: Outcome) -> dict[str, Any]:
    filters = list(dict.fromkeys(scan.filter or "TRUE" for scan in outcome.scans))
    if "TRUE" in filters:
        filters = ["TRUE"]
    return {
        "number": number,
        "query_id": query.id,
        "start_time": query.time and _time_text(query.time).replace(" ", "T") + "Z",
        "status": outcome.status.value,
        "filter": " OR ".join(f"({each})" if filters[1:] else each for each in filters) or None,
        "reason": "; ".join(outcome.reasons) or None,
        "changes_rows": outcome.changes_rows,
    }


def write_json(results: Results, table: Table, out: IO[str]) -> None:
    for number, (query, outcome) in enumerate(results, start=1):
        scans = [
            {
                "name": query.name or name_of(scan),
                "columns": scan.columns,
                "filter": scan.filter or "TRUE",
                "sql": statement_of(scan, table),
                "unknown": [{"reason": u.reason, "columns": u.columns} for u in scan.unknown],
            }
            for scan in outcome.scans
        ]
        record = _record(number, query, outcome) | {"scans": scans}
        out.write(
            json_printable(json.dumps(record, ensure_ascii=False, separators=(",", ":"))) + "\n"
        )


def write_csv(results: Results, table: Table, out: IO[str], spreadsheet_safe: bool = False) -> None:
    writer = csv.DictWriter(out, (*_CSV_FIELDS, "scans"), lineterminator="\n")
    writer.writeheader()
    for number, (query, outcome) in enumerate(results, start=1):
        extras = {"changes_rows": str(outcome.changes_rows).lower(), "scans": len(outcome.scans)}
        record = _record(number, query, outcome) | extras
        if spreadsheet_safe:
            record |= {key: spreadsheet_cell(v) for key, v in record.items() if isinstance(v, str)}
        writer.writerow(record)


def summary(results: Results, table: Table) -> list[str]:
    counts = Counter(outcome.status for _, outcome in results)
    touching = sum(counts[status] for status in _LABELS)
    scans = sum(len(outcome.scans) for _, outcome in results)
    name, width = ".".join(table.parts), len(f"{len(results):,}")
    read = counted(len(results), "query", "queries")
    lines = [f"Read {read}, and found {counted(scans, 'scan')} of {name}."]
    for status, label in _LABELS.items():
        share = f"{counts[status] / touching:7.1%}" if touching else ""
        lines.append(f"  {counts[status]:{width},}  {label:17}{share}".rstrip())
    lines.append(f"  {counts[Status.NO_SCAN]:{width},}  not touching the table")
    if counts[Status.FAILED]:
        lines.append(f"  {counts[Status.FAILED]:{width},}  failed, and left out")
    return lines + _reasons(results, width)


def _reasons(results: Results, width: int) -> list[str]:
    counts: Counter[str] = Counter()
    first: dict[str, Query] = {}
    columns: dict[str, Counter[str]] = {}
    for query, outcome in results:
        if outcome.status not in _LABELS:
            continue
        for reason in outcome.reasons:
            counts[reason] += 1
            first.setdefault(reason, query)
            columns.setdefault(reason, Counter())
        for unknown in (unknown for scan in outcome.scans for unknown in scan.unknown):
            columns[unknown.reason].update(unknown.columns)
    lines = ["", "Left out of the filters, which are wider for it:"] if counts else []
    for reason, count in counts.most_common(_REASONS_SHOWN):
        names = ", ".join(name for name, _ in columns[reason].most_common(_COLUMNS_IN_NAME))
        on = f"on {names}; " if names else ""
        lines.append(f"  {count:{width},}  {reason} ({on}first at {first[reason].place})")
    if len(counts) > _REASONS_SHOWN:
        others = counted(len(counts) - _REASONS_SHOWN, "rarer reason")
        lines.append(f"  and {others}; --format csv gives each query's")
    return lines


def notices(results: Results, table: Table) -> list[str]:
    found = []
    names = Counter(name for _, outcome in results for name in outcome.tables)
    parts = [name.split(".") for name in names]
    if any(len({each[level] for each in parts} - {""}) > 1 for level in (0, 1)):
        listed = ", ".join(
            f"{name.lstrip('.')} ({count:,})" for name, count in names.most_common(5)
        )
        found.append(
            f"the queries read several tables of this name, which all count: {listed}. "
            "To choose one, give TABLE as DATABASE.SCHEMA.TABLE"
        )
    if undated := sum(not q.time and bool(q.default_time) and o.reads_clock for q, o in results):
        found.append(
            f"{counted(undated, 'query has', 'queries have')} CURRENT_DATE or its kin but no "
            "`-- at:` comment, so the present time was used"
        )
    if not any(outcome.scans for _, outcome in results):
        found.append(f"no query reads {'.'.join(table.parts)}, so the workload is empty")
    return found
