"""Functions of one term that keep or reverse its order, or only seem to.

The pruner maps bounds through these, and the scan inverts them.
"""

from ..functions import DATE_UNITS, FUNCTIONS, UNITS, Function
from ..terms import Term

MONTHS = ["-13", "-1", "1", "12"]
MONTH_SHIFT = "({0} + INTERVAL ({1}) MONTH)::DATE"
ADD_MONTHS = f"IF({{0}} = LAST_DAY({{0}}), LAST_DAY({MONTH_SHIFT}), {MONTH_SHIFT})"
WEEKDAYS = [Term("'monday'", "1"), Term("'su'", "7")]
NEXT_DAY = "({0}::DATE + (7 - (ISODOW({0}) - {1} + 7) % 7)::INTEGER)"
PREVIOUS_DAY = "({0}::DATE - (7 - ({1} - ISODOW({0}) + 7) % 7)::INTEGER)"
LAST_OF = "(DATE_TRUNC('{1}', {0}) + INTERVAL {2})::DATE - 1"
DAY_SLICE = "(DATE '1970-01-01' + (FLOOR(({0} - DATE '1970-01-01') / {1}) * {1})::INTEGER)"
# Exact where a double is not.
FLOOR_DIVISION = "(({0} - ({0} % {1} + {1}) % {1}) // {1})"
NANOSECONDS = "EPOCH_NS({0})::HUGEINT"
FACTORS = [Term(f"({x}e0)", f"({x})::DOUBLE") for x in ("-2", "-0.5", "0.1", "3")]
ANY_DOUBLE = float("inf")


def floor_division(value, divisor):
    return FLOOR_DIVISION.replace("{0}", value).replace("{1}", divisor)


def calendar(kind):
    origin = [f"{kind.upper()} '2024-02-29'"]
    boundaries = "DATE_DIFF('{0}', DATE_TRUNC('{0}', {1}), DATE_TRUNC('{0}', {2}))"
    return [
        Function("int", "YEAR({})", [kind]),
        Function("date", "NEXT_DAY({0}, {1})", [kind, WEEKDAYS], NEXT_DAY),
        Function("date", "PREVIOUS_DAY({0}, {1})", [kind, WEEKDAYS], PREVIOUS_DAY),
        Function("date", "LAST_DAY({0}, {1})", [kind, ["year"], ["1 YEAR"]], f"({LAST_OF})"),
        Function("date", "LAST_DAY({0}, {1})", [kind, ["week"], ["7 DAY"]], f"({LAST_OF})"),
        Function("int", "DATEDIFF({}, {}, {})", [DATE_UNITS, kind, origin], boundaries, 4e6),
        Function("int", "DATEDIFF({}, {}, {})", [DATE_UNITS, origin, kind], boundaries, 4e6),
        Function(
            "int",
            "DATE_PART(epoch_second, {0})",
            [kind],
            floor_division("EPOCH_US({0})", "1000000"),
            3e11,
        ),
    ]


def of_floating(kind):
    wide = "{0}::DOUBLE"
    sign = f"IF(ISNAN({{0}}), {wide}, SIGN({{0}})::DOUBLE)"
    return [
        Function("double", "({0} {1} {2})", [kind, [*"+-*/"], FACTORS], bound=ANY_DOUBLE),
        Function("double", "({2} {1} {0})", [kind, [*"+-*"], FACTORS], bound=ANY_DOUBLE),
        Function("double", "SIGN({0})", [kind], sign, 1),
    ]


MONOTONE = [
    *calendar("date"),
    *calendar("timestamp"),
    *of_floating("double"),
    *of_floating("float"),
    Function("date", "ADD_MONTHS({0}, {1})", ["date", MONTHS], ADD_MONTHS),
    Function("date", "TIME_SLICE({0}, {1}, 'day')", ["date", ["2", "30"]], DAY_SLICE),
    Function("int", "({} - {})", [["DATE '2000-03-01'"], "date"], bound=4e6),
    Function(
        "time", "DATEADD({}, {}, {})", [UNITS[5:], MONTHS, "time"], "({2} + INTERVAL ({1}) {0})"
    ),
    Function(
        "timestamp",
        "CAST({0} AS TIMESTAMP)",
        ["timestamp_ns"],
        f"MAKE_TIMESTAMP({floor_division(NANOSECONDS, '1000')}::BIGINT)",
    ),
    Function("int", "DATE_PART(epoch_nanosecond, {})", ["timestamp_ns"], "EPOCH_NS({})", 2**63),
    Function("int", "BITNOT({})", ["int"], "(-1 - {}::HUGEINT)", 2**63),
    Function(
        "int",
        "BITSHIFTRIGHT({0}, {1})",
        ["int", ["1", "7", "33"]],
        floor_division("{0}::HUGEINT", "(1::HUGEINT << {1})"),
        2**62,
    ),
    Function("text", "LEFT({}, {})", ["text", ["1", "2", "17", "33", "64"]]),
    Function("text", "SUBSTR({}, 1, {})", ["text", ["1", "3", "63"]]),
    *(f for f in FUNCTIONS if f.ours.startswith(("DATE_TRUNC", "DATEADD", "CAST", "TO_DATE"))),
]
