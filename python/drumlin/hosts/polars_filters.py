"""From a Polars predicate to rows that include all of its own. Polars then filters them again."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import polars as pl
import pyarrow as pa

from drumlin.hosts.operand import MIRRORED, NEGATED, Operand
from drumlin.hosts.predicate import (
    EVERY_ROW,
    NO_ROW,
    Predicate,
    UnrecognisedError,
    all_of,
    any_of,
    connective,
)
from drumlin.hosts.values import NANOSECONDS_IN, Value, is_exact_number, plain_type, values_of

Json = Any

_OPERATORS = {"Eq": "=", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_CONNECTIVES = {"And": "AND", "LogicalAnd": "AND", "Or": "OR", "LogicalOr": "OR"}
_ENDS = {
    "Both": ("GtEq", "LtEq"),
    "Left": ("GtEq", "Lt"),
    "Right": ("Gt", "LtEq"),
    "None": ("Gt", "Lt"),
}
_UNITS = {"Milliseconds": "ms", "Microseconds": "us", "Nanoseconds": "ns"}
_TYPES = {
    "Boolean": pa.bool_(),
    "Int8": pa.int8(),
    "Int16": pa.int16(),
    "Int32": pa.int32(),
    "Int64": pa.int64(),
    "Int128": pa.decimal128(38, 0),
    "UInt8": pa.uint8(),
    "UInt16": pa.uint16(),
    "UInt32": pa.uint32(),
    "UInt64": pa.uint64(),
    "Float32": pa.float32(),
    "Float64": pa.float64(),
    "Date": pa.date32(),
    "Time": pa.time64("ns"),
    "String": pa.string(),
    "Binary": pa.binary(),
}
_NOT_FINITE = [-math.inf, math.inf, math.nan]
# Each test, with the values that decide it and its result for them.
_FLOAT_TESTS = {
    "IsNan": ([math.nan], True),
    "IsNotNan": ([math.nan], False),
    "IsInfinite": ([-math.inf, math.inf], True),
    "IsFinite": (_NOT_FINITE, False),
}
# A regular expression that is plain text between its anchors.
_PLAIN_PATTERN = re.compile(r"(\^?)([^\\.+*?()|\[\]{}^$]*)(\$?)")


def _type(dtype: Json) -> pa.DataType:
    match dtype:
        case str(name) if name in _TYPES:
            return _TYPES[name]
        case {"Decimal": [int(precision), int(scale)]}:
            return pa.decimal128(precision, scale)
        case {"Datetime": [str(unit), None]} if unit in _UNITS:
            return pa.timestamp(_UNITS[unit])
        case {"Datetime": [str(unit), {"inner": str(zone)}]} if unit in _UNITS:
            return pa.timestamp(_UNITS[unit], zone)
    raise UnrecognisedError(f"the type {dtype}")


def _require_comparable(left: pa.DataType, right: pa.DataType) -> None:
    """Otherwise Polars would convert one side as it runs, or raise an error."""
    if left != right and not (is_exact_number(left) and is_exact_number(right)):
        raise UnrecognisedError(f"a comparison of {left} with {right}")


def _scalar(scalar: Json) -> tuple[pa.DataType, list[Value]]:
    """Its type, and what its value may be: JSON has `null` for NaN and for both infinities."""
    ((name, value),) = scalar.items()
    match name, value:
        case "Float32" | "Float64", None:
            return _TYPES[name], list(_NOT_FINITE)
        case "Float32", float():
            # To round its digits to a double first can give the wrong float.
            return pa.float32(), [pa.scalar(repr(value)).cast(pa.float32()).as_py()]
        case "Decimal", [int(count), int(), int(scale)]:
            return pa.decimal128(38, scale), [Fraction(count, 10**scale)]
        case "Datetime", [int(count), str(unit), zone]:
            kind = _type({"Datetime": [unit, zone]})
            return kind, [count * NANOSECONDS_IN[kind.unit]]
        case "Date", int(days):
            return pa.date32(), [days * NANOSECONDS_IN["day"]]
        case "Binary", list():
            return pa.binary(), [bytes(value)]
        case _, int() | float() | str():
            return _type(name), [value]
    raise UnrecognisedError(f"a constant of type {name}")


def _constants(node: Json, column: Operand) -> list[Value]:
    match node:
        case {"Literal": {"Scalar": dict(scalar)}}:
            kind, values = _scalar(scalar)
            _require_comparable(column.seen, kind)
            return values
    raise UnrecognisedError("a computed value")


def _list(node: Json) -> pa.Array:
    """The right side of is_in, which comes as an Arrow stream."""
    match node:
        case {"Literal": {"Scalar": {"List": list(data)}} | {"Series": list(data)}}:
            items = pa.ipc.open_stream(bytes(data)).read_all().column(0)
            if "Scalar" in node["Literal"]:
                return items.combine_chunks()
            if len(items) == 1 and not items.null_count and pa.types.is_large_list(items.type):
                return items[0].values
    raise UnrecognisedError("a computed list")


def _chain(node: Json, operator: str) -> Iterator[Json]:
    pending = [node]
    while pending:
        match pending.pop():
            case {"BinaryExpr": {"left": left, "op": op, "right": right}} if op == operator:
                pending += [right, left]
            case part:
                yield part


class _Translator:
    """Each method gives at least the rows where an expression has the value `truth`."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema

    def rows_where(self, node: Json, truth: bool) -> Predicate:
        try:
            return self._condition(node, truth)
        except (UnrecognisedError, pa.ArrowException):
            return EVERY_ROW

    def _condition(self, node: Json, truth: bool) -> Predicate:
        match node:
            case {"BinaryExpr": {"op": str(op)}} if op in _CONNECTIVES:
                parts = [self.rows_where(part, truth) for part in _chain(node, op)]
                return connective(_CONNECTIVES[op], truth, parts)
            case {"BinaryExpr": {"left": left, "op": str(op), "right": right}} if op in _OPERATORS:
                return self._comparison(left, _OPERATORS[op], right, truth)
            case {"BinaryExpr": {"left": left, "op": "EqValidity", "right": right}}:
                return self._equal_or_missing(left, right, truth)
            case {"BinaryExpr": {"left": left, "op": "NotEqValidity", "right": right}}:
                return self._equal_or_missing(left, right, not truth)
            case {"Function": {"input": list(inputs), "function": function}}:
                return self._function(function, inputs, truth)
            case {"Ternary": {"predicate": test, "truthy": then, "falsy": otherwise}}:
                first = all_of([self.rows_where(test, True), self.rows_where(then, truth)])
                return any_of([first, self.rows_where(otherwise, truth)])
            case {"Literal": {"Scalar": {"Boolean": bool(value)}}}:
                return EVERY_ROW if value == truth else NO_ROW
            case {"Literal": {"Scalar": {"Null": _}}}:
                return NO_ROW
            case {"Column": _} if self._operand(node).seen == pa.bool_():
                return self._operand(node).is_in([truth])
        raise UnrecognisedError("a condition")

    def _function(self, function: Json, inputs: list[Json], truth: bool) -> Predicate:
        match function, inputs:
            case {"Boolean": "Not"}, [inner]:
                return self.rows_where(inner, not truth)
            case "FillNull", [inner, {"Literal": {"Scalar": {"Boolean": fill}}}] if fill != truth:
                return self.rows_where(inner, truth)
            case {"Boolean": "IsNull" | "IsNotNull" as test}, [inner]:
                return self._operand(inner).is_null(truth == (test == "IsNull"))
            case {"Boolean": str(test)}, [inner] if test in _FLOAT_TESTS:
                column = self._operand(inner)
                if pa.types.is_floating(column.seen):
                    values, result = _FLOAT_TESTS[test]
                    return column.is_in(values, truth == result)
            case {"Boolean": {"IsBetween": {"closed": str(closed)}}}, [inner, *ends]:
                parts = [
                    self.rows_where({"BinaryExpr": {"left": inner, "op": op, "right": end}}, truth)
                    for op, end in zip(_ENDS[closed], ends, strict=True)
                ]
                return connective("AND", truth, parts)
            case {"Boolean": {"IsIn": {"nulls_equal": bool(nulls_equal)}}}, [inner, items]:
                return self._membership(self._operand(inner), _list(items), nulls_equal, truth)
            case {"StringExpr": search} | {"BinaryExpr": search}, [inner, part]:
                return self._search(self._operand(inner), search, part, truth)
        raise UnrecognisedError("a function")

    def _operand(self, node: Json) -> Operand:
        match node:
            case {"Column": str(name)} if self._schema.get_field_index(name) >= 0:
                column = Operand.of(self._schema.field(name))
                is_time = pa.types.is_time(column.seen)
                return replace(column, seen=_TYPES["Time"]) if is_time else column
            case {"Cast": {"expr": inner, "dtype": {"Literal": dtype}}}:
                return self._operand(inner).cast(_type(dtype))
            case {"Function": {"input": [inner], "function": {"TemporalExpr": function}}}:
                column = self._operand(inner)
                match function:
                    case "Date":
                        return column.cast(pa.date32())
                    case "Year":
                        return column.year()
                    case {"ConvertTimeZone": {"inner": str(zone)}} if hasattr(column.seen, "tz"):
                        return column.cast(pa.timestamp(column.seen.unit, zone))
        raise UnrecognisedError("an operand")

    def _comparison(self, left: Json, operator: str, right: Json, truth: bool) -> Predicate:
        if "Literal" in left:
            left, operator, right = right, MIRRORED[operator], left
        if not truth:
            operator = NEGATED[operator]
        column = self._operand(left)
        if "Literal" in right:
            return any_of(column.compare(operator, value) for value in _constants(right, column))
        other = self._operand(right)
        _require_comparable(column.seen, other.seen)
        return column.compare_with(operator, other)

    def _equal_or_missing(self, left: Json, right: Json, truth: bool) -> Predicate:
        columns = [self._operand(side) for side in (left, right) if "Literal" not in side]
        rows = self._comparison(left, "=", right, truth)
        if truth and len(columns) == 1:
            return rows
        return any_of([rows, *(column.is_null() for column in columns)])

    def _membership(
        self, column: Operand, items: pa.Array, nulls_equal: bool, truth: bool
    ) -> Predicate:
        values = values_of(items)
        if values:
            _require_comparable(column.seen, plain_type(items.type))
        rows = column.is_in(values, truth)
        keeps_nulls = nulls_equal and truth == (items.null_count > 0)
        return any_of([rows, column.is_null()]) if keeps_nulls else rows

    def _search(self, column: Operand, search: Json, node: Json, truth: bool) -> Predicate:
        part, *_ = _constants(node, column)
        match search:
            case "StartsWith" | "EndsWith" | "Contains":
                return column.matches(search.upper(), part, truth)
            case {"Contains": {"literal": True}}:
                return column.matches("CONTAINS", part, truth)
            case {"Contains": _} if plain := _PLAIN_PATTERN.fullmatch(str(part)):
                start, text, end = plain.groups()
                if start and end:
                    return column.is_in([text], truth)
                function = "STARTSWITH" if start else "ENDSWITH" if end else "CONTAINS"
                return column.matches(function, text, truth)
        raise UnrecognisedError("a search")


def rows_including(predicate: pl.Expr, schema: pa.Schema) -> Predicate:
    try:
        return _Translator(schema).rows_where(
            json.loads(predicate.meta.serialize(format="json")), True
        )
    except (RecursionError, pl.exceptions.PolarsError):
        return EVERY_ROW
