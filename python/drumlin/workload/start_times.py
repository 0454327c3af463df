"""Reads the times of a history, in the spellings of Snowflake's tools and of spreadsheets."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal

from drumlin.workload import dates
from drumlin.workload.streams import HistoryError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR_AND_REST = r"(?P<year>\d{4}|\d\d)(?!\d)(?P<rest>.*)"
_BY_NAME = tuple(
    re.compile(_WEEKDAY + pattern + _YEAR_AND_REST, re.IGNORECASE)
    for pattern in (rf"(?P<day>\d\d?)[- ]{_MONTH}[- ]", rf"{_MONTH} (?P<day>\d\d?),? ")
)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2{_YEAR_AND_REST}")
_EPOCH = re.compile(r"\d{9,19}([.,]\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[45]\d{4}([.,]\d+)?")  # 2009 to 2064.
# A count below this is of seconds; each further factor of 1,000 is the next smaller unit.
_MOST_EPOCH_SECONDS = 10**11
_NULLS = ("", "null", "\\n", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>")


def is_null(text: str) -> bool:
    return text.strip().lower() in _NULLS


def read_times(texts: list[tuple[str, str]], date_order: str | None) -> list[datetime | None]:
    """Each of `texts` is a time and where it stands. Gives UTC, without a zone."""
    is_day_first = date_order == "dmy" if date_order else _is_day_first(texts)
    return [None if is_null(text) else _read(text.strip(), at, is_day_first) for text, at in texts]


def _is_day_first(texts: Iterable[tuple[str, str]]) -> bool:
    """For dates such as 03/04/2026. One date that has only one reading settles it for all."""
    doubtful = None
    for text, place in texts:
        if match := _YEAR_LAST.match(text.strip()):
            first, second = int(match[1]), int(match[3])
            if max(first, second) > 12 or match[2] == ".":
                return second <= 12
            if first != second:
                doubtful = doubtful or (text, place)
    if doubtful:
        raise HistoryError(
            f"{doubtful[1]}: '{doubtful[0]}' may have its day or its month first; "
            "settle it with --date-order dmy or --date-order mdy"
        )
    return False


def _read(text: str, place: str, is_day_first: bool) -> datetime:
    try:
        if parsed := dates.parse_iso(text) or dates.parse_iso(_in_iso_order(text, is_day_first)):
            return dates.in_utc(parsed[0])
        if _SPREADSHEET_DAYS.fullmatch(text):
            return datetime(1899, 12, 30) + timedelta(seconds=round(_number(text) * 86_400))
        if _EPOCH.fullmatch(text):
            seconds = _number(text)
            while seconds >= _MOST_EPOCH_SECONDS:
                seconds /= 1000
            return datetime(1970, 1, 1) + timedelta(microseconds=int(seconds * 10**6))
    except OverflowError:
        pass
    raise HistoryError(
        f"{place}: cannot read '{text[:60]}' as a time; expected one like "
        "2026-03-18 10:00:00.000 -0700"
    )


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def _in_iso_order(text: str, is_day_first: bool) -> str:
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if is_day_first else (match[3], match[1])
    elif match := _BY_NAME[0].fullmatch(text) or _BY_NAME[1].fullmatch(text):
        day, month = match["day"], str(_MONTHS.index(match["month"].lower()) + 1)
    else:
        return text
    return f"{match['year'].rjust(3, '0').rjust(4, '2')}-{month}-{day}{match['rest']}"
