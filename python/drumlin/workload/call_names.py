"""Which call each of sqlglot's types, operators and functions is, where a name is all it takes."""

from sqlglot import exp

TYPES = {
    exp.DType.DATE: "TO_DATE",
    exp.DType.TIME: "TO_TIME",
    exp.DType.BOOLEAN: "TO_BOOLEAN",
    exp.DType.DOUBLE: "TO_DOUBLE",
    exp.DType.DECIMAL: "TO_NUMBER",
    **dict.fromkeys(
        (exp.DType.TINYINT, exp.DType.SMALLINT, exp.DType.INT, exp.DType.BIGINT), "TO_NUMBER"
    ),
    **dict.fromkeys((exp.DType.VARCHAR, exp.DType.TEXT, exp.DType.NVARCHAR), "TO_VARCHAR"),
    **dict.fromkeys(
        (exp.DType.TIMESTAMP, exp.DType.TIMESTAMPNTZ, exp.DType.DATETIME), "TO_TIMESTAMP"
    ),
    exp.DType.TIMESTAMPTZ: "TO_TIMESTAMP_TZ",
    exp.DType.TIMESTAMPLTZ: "TO_TIMESTAMP_LTZ",
}

COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
# The name of each call, then the arguments that it takes from the node, where present.
CALLS: dict[type, tuple[str, ...]] = {
    exp.NullSafeEQ: ("EQUAL_NULL", "this", "expression"),
    exp.EqualNull: ("EQUAL_NULL", "this", "expression"),
    exp.Not: ("NOT", "this"),
    exp.Neg: ("NEGATE", "this"),
    exp.Mul: ("*", "this", "expression"),
    exp.Div: ("/", "this", "expression"),
    exp.Mod: ("%", "this", "expression"),
    exp.Abs: ("ABS", "this"),
    exp.Floor: ("FLOOR", "this"),
    exp.Ceil: ("CEIL", "this"),
    exp.Round: ("ROUND", "this", "decimals"),
    exp.Coalesce: ("COALESCE", "this", "expressions"),
    exp.Nullif: ("NULLIF", "this", "expression"),
    exp.Greatest: ("GREATEST", "this", "expressions"),
    exp.Least: ("LEAST", "this", "expressions"),
    exp.If: ("CASE", "this", "true", "false"),
    exp.Lower: ("LOWER", "this"),
    exp.Upper: ("UPPER", "this"),
    exp.Length: ("LENGTH", "this"),
    exp.Substring: ("SUBSTR", "this", "start", "length"),
    exp.Left: ("LEFT", "this", "expression"),
    exp.Right: ("RIGHT", "this", "expression"),
    exp.DPipe: ("CONCAT", "this", "expression"),
    exp.Concat: ("CONCAT", "expressions"),
    exp.StartsWith: ("STARTSWITH", "this", "expression"),
    exp.EndsWith: ("ENDSWITH", "this", "expression"),
    exp.Contains: ("CONTAINS", "this", "expression"),
    exp.CurrentDate: ("CURRENT_DATE",),
    exp.Date: ("TO_DATE", "this"),
    exp.TsOrDsToDate: ("TO_DATE", "this", "format"),
    exp.StrToDate: ("TO_DATE", "this", "format"),
    exp.ToChar: ("TO_VARCHAR", "this", "format"),
    exp.TimeToStr: ("TO_VARCHAR", "this", "format"),
    exp.AddMonths: ("ADD_MONTHS", "this", "expression"),
    exp.DateFromParts: ("DATE_FROM_PARTS", "year", "month", "day"),
    exp.ConvertTimezone: ("CONVERT_TIMEZONE", "source_tz", "target_tz", "timestamp"),
}
# The functions that sqlglot may leave by their names, with the call that each is.
ANONYMOUS = {
    "NOW": "CURRENT_TIMESTAMP",
    "TO_DATE": "TO_DATE",
    "TO_TIMESTAMP": "TO_TIMESTAMP",
    "TO_TIMESTAMP_NTZ": "TO_TIMESTAMP",
    "TO_TIMESTAMP_TZ": "TO_TIMESTAMP_TZ",
    "TO_TIMESTAMP_LTZ": "TO_TIMESTAMP_LTZ",
}
DATE_PARTS: dict[type, str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Day: "day",
    exp.DayOfMonth: "day",
    exp.DayOfYear: "dayofyear",
    exp.DayOfWeek: "dayofweek",
    exp.DayOfWeekIso: "dayofweekiso",
    exp.Week: "week",
    exp.WeekOfYear: "week",
    exp.Hour: "hour",
    exp.Minute: "minute",
    exp.Second: "second",
}
