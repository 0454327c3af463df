"""Compares two engines' answers to one query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bench.engines import Row


class WrongAnswer(Exception):
    """What was timed did not do its work, so its time means nothing."""


@dataclass(frozen=True)
class Tolerance:
    """How far apart two numbers may be, where neither is the one right answer."""

    relative: float = 1e-9
    absolute: float = 0.0


EXACT = Tolerance(relative=0)


def _same(ours: object, theirs: object, tolerance: Tolerance) -> bool:
    if ours == theirs or (ours != ours and theirs != theirs):
        return True
    if tolerance == EXACT or not isinstance(ours, int | float):
        return False
    return isinstance(theirs, int | float) and math.isclose(
        ours, theirs, rel_tol=tolerance.relative, abs_tol=tolerance.absolute
    )


def _sorted(rows: list[Row], tolerances: Sequence[Tolerance]) -> list[Row]:
    # Inexact columns only break ties, so that their last digits cannot pair the wrong rows.
    columns = sorted(range(len(tolerances)), key=lambda i: tolerances[i] != EXACT)

    def rank(value: object) -> tuple[int, object]:
        if value is None:
            return 2, 0
        return (0, value) if value == value else (1, 0)

    return sorted(rows, key=lambda row: [rank(row[i]) for i in columns])


def find_difference(
    ours: list[Row],
    theirs: list[Row],
    ordered: bool,
    tolerances: Sequence[Tolerance] = (),
    engine: str = "Drumlin",
) -> str | None:
    """Describes the first difference between an engine's rows and DuckDB's, if there is one.

    Without a tolerance for each column, only floating-point columns may differ, by rounding.
    """
    if ours == theirs:
        return None
    if len(ours) != len(theirs) or len(ours[0]) != len(theirs[0]):
        return (
            f"{engine} has {len(ours)} rows, starting {ours[:3]}\n"
            f"DuckDB has {len(theirs)} rows, starting {theirs[:3]}"
        )
    tolerances = tolerances or [
        Tolerance() if any(isinstance(value, float) for value in column) else EXACT
        for column in zip(*theirs, strict=True)
    ]
    if not ordered:
        ours, theirs = _sorted(ours, tolerances), _sorted(theirs, tolerances)
    for number, (our_row, their_row) in enumerate(zip(ours, theirs, strict=True), 1):
        if our_row != their_row and not all(map(_same, our_row, their_row, tolerances)):
            return f"row {number} of {len(ours)} differs\n{engine}: {our_row}\nDuckDB:  {their_row}"
    return None
