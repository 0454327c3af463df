"""Dates and times that Python's own types cannot hold: nanoseconds, and years outside 1 to 9999.

The native module calls these with a value's ticks and its column's Arrow format, such as "tsn:UTC".
"""

from __future__ import annotations

import datetime

from drumlin.errors import DataError

# The calendar repeats after 400 years.
_DAYS_IN_CYCLE = 146_097
_SECONDS_IN_DAY = 86_400


def exact(ticks: int, arrow_format: str, column: str) -> object:
    """A pandas.Timestamp, the one datetime with nanoseconds, or an error."""
    ways = "read it with to_arrow(), or cast it to VARCHAR"
    if arrow_format.startswith("tsn") and ticks != -(2**63):  # That one is pandas' NaT.
        try:
            import pandas

            return pandas.Timestamp(ticks, tz="UTC" if arrow_format.endswith("UTC") else None)
        except ImportError:
            ways = f"install pandas, whose Timestamp does, or {ways}"
    lacks = "nanoseconds" if arrow_format[2] == "n" else "years outside 1 to 9999"
    raise DataError(
        f'column "{column}" holds {text(ticks, arrow_format)}, and Python\'s datetime module '
        f"has no {lacks}; {ways}"
    )


def text(ticks: int, arrow_format: str) -> str:
    if arrow_format == "tdD":
        return _date_text(ticks)
    digits = 9 if arrow_format[2] == "n" else 6
    seconds, fraction = divmod(ticks, 10**digits)
    days, seconds = divmod(seconds, _SECONDS_IN_DAY)
    time = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if fraction:
        time += f".{fraction:0{digits}}"
    if arrow_format.startswith("tt"):
        return time
    return f"{_date_text(days)} {time}{'+00:00' if arrow_format.endswith('UTC') else ''}"


def _date_text(days: int) -> str:
    cycles, days = divmod(days, _DAYS_IN_CYCLE)
    date = datetime.date(1970, 1, 1) + datetime.timedelta(days)
    year = date.year + 400 * cycles
    return f"{'-' if year < 0 else ''}{abs(year):04}-{date:%m-%d}"
