"""Checks an engine's answer against DuckDB's, whatever Python types each has used."""

import datetime
from decimal import Decimal

from bench.answers import EXACT, Tolerance, find_difference
from bench.engines import Row

# A mean of decimals that is itself a decimal must have at least this many places.
LEAST_PLACES = 6


def _plain(value: object) -> object:
    """A date or a time becomes the text that Drumlin sends."""
    if isinstance(value, datetime.datetime):
        return str(value.replace(tzinfo=None)).rstrip("0" if value.microsecond else "")
    return str(value) if isinstance(value, datetime.date) else value


def _tolerance(ours: list[object], theirs: list[object]) -> Tolerance:
    if not any(isinstance(value, float) for value in theirs):
        return EXACT
    is_decimal = any(isinstance(value, Decimal) for value in ours)
    return Tolerance(absolute=10**-LEAST_PLACES) if is_decimal else Tolerance()


def check(engine: str, rows: list[Row], expected: list[Row], ordered: bool) -> str | None:
    """Describes the first difference, if there is one."""

    def columns(answer: list[Row]) -> list[list[object]]:
        return [list(map(_plain, column)) for column in zip(*answer, strict=True)]

    ours, theirs = columns(rows), columns(expected)
    tolerances = list(map(_tolerance, ours, theirs))
    for column, tolerance in zip(ours, tolerances, strict=False):
        if tolerance != EXACT:
            column[:] = [float(v) if isinstance(v, Decimal) else v for v in column]
    our_rows, their_rows = (list(zip(*side, strict=True)) for side in (ours, theirs))
    return find_difference(our_rows, their_rows, ordered, tolerances, engine)
