"""Turns sqlglot's expressions into terms. Whatever no rule here covers in full is opaque."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from drumlin.workload.call_names import ANONYMOUS, CALLS, COMPARISONS, DATE_PARTS, TYPES
from drumlin.workload.dates import unit_of
from drumlin.workload.scopes import Scope
from drumlin.workload.terms import (
    AGGREGATE,
    FALSE,
    NULL,
    TRUE,
    WINDOW,
    Call,
    Const,
    Opaque,
    Term,
    call,
    word,
)

SUBQUERY = "a subquery's result"
_BY_POSITION = "a column given by position"
# Where a week starts on Monday, as in Drumlin.
_MONDAY_DIALECTS = {"snowflake", "duckdb", "postgres", "redshift", "trino", "spark", "databricks"}
# The parts of a date that every dialect numbers alike.
_COMMON_PARTS = {"year", "quarter", "month", "day", "hour", "minute"}
_INTERVAL_PART = re.compile(r"\s*([-+]?\d+)\s*([a-z]+)\s*,?", re.IGNORECASE)
# Flags by which sqlglot marks a meaning that is not Drumlin's.
_OTHER_MEANINGS = ("symmetric", "coalesce", "ignore_nulls", "binary", "typed", "truncate")

_REASONS: tuple[tuple[type | tuple[type, ...], str], ...] = (
    (exp.Placeholder, "a bind variable"),
    ((exp.Parameter, exp.SessionParameter), "a session variable"),
    (exp.Window, WINDOW),
    ((exp.AggFunc, exp.WithinGroup, exp.Filter), AGGREGATE),
    ((exp.JSONExtract, exp.JSONExtractScalar, exp.Bracket, exp.Dot), "a semi-structured path"),
    ((exp.Exists, exp.Any, exp.All), SUBQUERY),
    (exp.Collate, "a collation"),
    (exp.RegexpLike, "a regular expression"),
)


def has_only(node: exp.Expr, *keys: str) -> bool:
    """Whether every operand of `node` is under one of `keys`. Flags do not count."""
    return not any(
        key not in keys and value and isinstance(value, exp.Expr | list)
        for key, value in node.args.items()
        if key != "target_type"
    )


@dataclass
class Translator:
    scope: Scope
    dialect: str
    subquery: Callable[[exp.Expr, Scope], Term]
    alias_may_win: bool = False

    def late(self) -> "Translator":
        """For the clauses after GROUP BY."""
        return replace(self, alias_may_win=True)

    def __call__(self, node: exp.Expr) -> Term:
        while isinstance(node, exp.Paren | exp.Alias | exp.Ordered):
            node = node.this
        if isinstance(node, exp.Query):
            return self.subquery(node, self.scope)
        term = None
        if not any(node.args.get(flag) for flag in _OTHER_MEANINGS):
            rule = _RULES.get(type(node), Translator._call)
            term = rule(self, node)
        if term is None:
            return self.opaque(node)
        return call("NOT", term) if node.args.get("negate") else term

    def opaque(self, node: exp.Expr) -> Opaque:
        inputs = [self(child) for child in node.iter_expressions()]
        for kinds, reason in _REASONS:
            if isinstance(node, kinds):
                return Opaque(reason, inputs)
        if isinstance(node, exp.Cast):
            inner = inputs[0]
            reason = f"a cast to {node.to.sql()}"
            return Opaque(inner.reason if isinstance(inner, Opaque) else reason, inputs)
        if isinstance(node, exp.Func):
            name = node.name.upper() if isinstance(node, exp.Anonymous) else node.sql_name()
            return Opaque(f"the function {name}", inputs)
        return Opaque(f"an expression of the kind {type(node).__name__}", inputs)

    def _operands(self, node: exp.Expr, keys: tuple[str, ...]) -> tuple[Term, ...]:
        values = (node.args.get(key) for key in keys)
        lists = (value if isinstance(value, list) else [value] for value in values if value)
        return tuple(self(each) for operands in lists for each in operands)

    def _call(self, node: exp.Expr) -> Term | None:
        name, *keys = CALLS.get(type(node), ("",))
        if not name or not has_only(node, *keys):
            return None
        return Call(name, self._operands(node, tuple(keys)))

    def _anonymous(self, node: exp.Anonymous) -> Term | None:
        name = ANONYMOUS.get(node.name.upper())
        if name is None or len(node.expressions) > 1 or isinstance(node.parent, exp.Dot):
            return None
        return Call(name, self._operands(node, ("expressions",)))

    def _column(self, node: exp.Column) -> Term:
        qualifier, name = node.table.lower(), node.name.lower()
        if isinstance(node.this, exp.Star):
            sources = (source for alias, source in self.scope.sources if alias == qualifier)
            return Opaque("a star", (term for source in sources for _, term in source.columns))
        if not isinstance(node.this, exp.Identifier):
            return Opaque(_BY_POSITION, self.scope.all_columns())
        if not qualifier:
            return self.scope.find(name, self.alias_may_win)
        found = self.scope.find_in(qualifier, name)
        return found or Opaque("a semi-structured path", [self.scope.find(qualifier)])

    def _star(self, node: exp.Star) -> Term:
        counts_rows = isinstance(node.parent, exp.Count)
        return Opaque("a star", [] if counts_rows else self.scope.all_columns())

    def _connective(self, node: exp.And | exp.Or) -> Term:
        # A chain of thousands is as deep as it is long, and too deep for recursion.
        operands, pending = [], [node.expression, node.this]
        while pending:
            operand = pending.pop()
            if type(operand) is type(node):
                pending += [operand.expression, operand.this]
            else:
                operands.append(self(operand))
        return Call("AND" if isinstance(node, exp.And) else "OR", tuple(operands))

    def _comparison(self, node: exp.Binary) -> Term | None:
        operands = (self(node.this), self(node.expression))
        if isinstance(node.expression, exp.Any | exp.All):
            return Opaque(SUBQUERY, operands)
        # sqlglot reads `a = b IS NULL` as `a = (b IS NULL)`, which is not every dialect's meaning.
        if isinstance(node.expression.unnest(), exp.Is | exp.Not):
            return Opaque("IS or NOT within a comparison", operands)
        return Call(COMPARISONS[type(node)], operands)

    def _now(self, node: exp.Expr) -> Term | None:
        digits = node.name
        if not has_only(node, "this") or (digits and not digits.isdigit()):
            return None
        now = call("CURRENT_TIMESTAMP")
        unit = {"0": "second", "3": "millisecond", "6": "", "9": "", "": ""}.get(digits)
        return None if unit is None else call("DATE_TRUNC", word(unit), now) if unit else now

    def _parse_time(self, node: exp.StrToTime | exp.UnixToTime) -> Term | None:
        is_text = isinstance(node, exp.StrToTime)
        keys = ("this", "format" if is_text else "scale")
        if not has_only(node, *keys):
            return None
        return Call("TO_TIMESTAMP" if is_text else "FROM_EPOCH", self._operands(node, keys))

    def _identifier(self, node: exp.DynamicIdentifier) -> Term:
        if isinstance(node.this, exp.Literal) and node.name.isidentifier():
            return self.scope.find(node.name.lower(), self.alias_may_win)
        return Opaque("a column named by IDENTIFIER()", self.scope.all_columns())

    def _parameter(self, node: exp.Parameter) -> Term | None:
        is_position = self.dialect == "snowflake" and node.name.isdigit()
        return Opaque(_BY_POSITION, self.scope.all_columns()) if is_position else None

    def _is(self, node: exp.Is) -> Term | None:
        if isinstance(node.expression, exp.Null):
            return call("IS NULL", self(node.this))
        if isinstance(node.expression, exp.Boolean):
            value = self(node.this)
            return call("IS TRUE", value if node.expression.this else call("NOT", value))
        return None

    def _distinct_from(self, node: exp.NullSafeNEQ) -> Term:
        return call("NOT", call("EQUAL_NULL", self(node.this), self(node.expression)))

    def _between(self, node: exp.Between) -> Term:
        value, low, high = self._operands(node, ("this", "low", "high"))
        return call("AND", call(">=", value, low), call("<=", value, high))

    def _in(self, node: exp.In) -> Term | None:
        items = node.expressions
        if node.args.get("query") or any(isinstance(item, exp.Query) for item in items):
            return Opaque(SUBQUERY, map(self, node.iter_expressions()))
        if not items or not has_only(node, "this", "expressions"):
            return None
        if not isinstance(node.this, exp.Tuple):
            return Call("IN", self._operands(node, ("this", "expressions")))
        width = len(node.this.expressions)
        for item in items:
            is_row = isinstance(item, exp.Tuple) and len(item.expressions) == width
            if not is_row or item.find(exp.Null, exp.Column):
                return None
        values = self._operands(node.this, ("expressions",))
        rows = (zip(values, map(self, item.expressions), strict=True) for item in items)
        matches = (Call("AND", tuple(call("=", *pair) for pair in row)) for row in rows)
        # Dialects agree on when it is true, but not on when it is false rather than NULL.
        return call("ROW IN", Call("OR", tuple(matches)))

    def _like(self, node: exp.Expr) -> Term | None:
        like, escape = node, []
        if isinstance(node, exp.Escape):
            like, escape = node.this, [self(node.expression)]
        if not isinstance(like, exp.Like | exp.ILike):
            return None
        name = "LIKE" if isinstance(like, exp.Like) else "ILIKE"
        pattern = like.expression
        if not isinstance(pattern, exp.Any | exp.All):
            term = call(name, self(like.this), self(pattern), *escape)
            return call("NOT", term) if like is not node and like.args.get("negate") else term
        # Dialects differ on whether the NOT of NOT LIKE ANY is within the ANY.
        is_negated = like.args.get("negate") or isinstance(node.parent, exp.Not)
        if is_negated or not isinstance(pattern.this, exp.Tuple | exp.Paren):
            return None
        value = self(like.this)
        each = (call(name, value, self(p), *escape) for p in pattern.this.iter_expressions())
        return Call("OR" if isinstance(pattern, exp.Any) else "AND", tuple(each))

    def _case(self, node: exp.Case) -> Term:
        subject = self._operands(node, ("this",))
        args: list[Term] = []
        for arm in node.args["ifs"]:
            test = self(arm.this)
            args += [call("=", *subject, test) if subject else test, self(arm.args["true"])]
        return call("CASE", *args, *self._operands(node, ("default",)))

    def _cast(self, node: exp.Cast) -> Term | None:
        name = TYPES.get(node.to.this)
        if name is None or not has_only(node, "this", "to"):
            return None
        sizes = [parameter.name for parameter in node.to.expressions]
        if name == "TO_NUMBER" and not isinstance(node, exp.TryCast):
            return call(name, self(node.this), Const("number", sizes[1] if sizes[1:] else "0"))
        if name == "TO_VARCHAR" and node.this.is_string and sizes and sizes[0].isdigit():
            sizes = [] if len(node.name.encode()) <= int(sizes[0]) else sizes
        # A smaller size may cut the value, and a TRY_CAST of a number may make it NULL.
        if sizes not in ([], ["9"] if "TIME" in name else ["16777216"]) or name == "TO_NUMBER":
            return None
        return call(name, self(node.this))

    def _trim(self, node: exp.Trim) -> Term | None:
        names = {"": "TRIM", "BOTH": "TRIM", "LEADING": "LTRIM", "TRAILING": "RTRIM"}
        name = names.get(str(node.args.get("position") or ""))
        return call(name, self(node.this)) if name and has_only(node, "this") else None

    def _unit(self, node: exp.Expr | None, default: str = "") -> str | None:
        if node is not None and not isinstance(node, exp.Var | exp.Literal):
            return None
        unit = unit_of(node.name if node else default)
        return None if unit == "week" and self.dialect not in _MONDAY_DIALECTS else unit

    def _shift(self, value: exp.Expr, interval: exp.Interval, backwards: bool) -> Term | None:
        count, unit = interval.this, interval.args.get("unit")
        steps: list[tuple[str | None, Term]]
        if isinstance(count, exp.Literal):
            text = f"{count.name} {unit.name if unit else ''}"
            if _INTERVAL_PART.sub("", text).strip():
                return None
            steps = [(unit_of(u), Const("number", n)) for n, u in _INTERVAL_PART.findall(text)]
        else:
            steps = [(unit_of(unit.name), self(count))] if unit and count else []
        if not steps or not all(name for name, _ in steps):
            return None
        term = self(value)
        for name, amount in steps:
            signed = call("NEGATE", amount) if backwards else amount
            term = call("DATEADD", word(name or ""), signed, term)
        return term

    def _add(self, node: exp.Add | exp.Sub) -> Term | None:
        left, right, subtracts = node.this, node.expression, isinstance(node, exp.Sub)
        if isinstance(right.unnest(), exp.Interval):
            return self._shift(left, right.unnest(), subtracts)
        if isinstance(left, exp.Interval) and not subtracts:
            return self._shift(right, left, False)
        return call("-" if subtracts else "+", self(left), self(right))

    def _date_add(self, node: exp.Expr) -> Term | None:
        backwards = isinstance(node, exp.DateSub | exp.TimestampSub | exp.DatetimeSub)
        if isinstance(node.expression, exp.Interval):
            return self._shift(node.this, node.expression, backwards)
        unit = unit_of(node.text("unit") or "day")
        if unit is None or not has_only(node, "this", "expression", "unit"):
            return None
        is_text = node.expression.is_string
        count = Const("number", node.expression.name) if is_text else self(node.expression)
        signed = call("NEGATE", count) if backwards else count
        return call("DATEADD", word(unit), signed, self(node.this))

    def _date_diff(self, node: exp.DateDiff) -> Term | None:
        unit = self._unit(node.args.get("unit"))
        if unit is None or self.dialect != "snowflake":
            return None
        return call("DATEDIFF", word(unit), self(node.expression), self(node.this))

    def _by_unit(self, node: exp.Expr) -> Term | None:
        is_last_day = isinstance(node, exp.LastDay)
        unit = self._unit(node.args.get("unit"), "month" if is_last_day else "")
        if unit is None or not has_only(node, "this", "unit"):
            return None
        return call("LAST_DAY" if is_last_day else "DATE_TRUNC", word(unit), self(node.this))

    def _date_part(self, node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Extract):
            part, value = self._unit(node.this), node.expression
        else:
            part, value = DATE_PARTS[type(node)] if has_only(node, "this") else None, node.this
        if part is None or (part not in _COMMON_PARTS and self.dialect != "snowflake"):
            return None
        return call("DATE_PART", word(part), self(value))


_RULES: dict[type, Callable[[Translator, Any], Term | None]] = {
    exp.Literal: lambda _, node: Const("text" if node.is_string else "number", node.name),
    exp.RawString: lambda _, node: Const("text", node.name),
    exp.National: lambda _, node: Const("text", node.name),
    exp.HexString: lambda _, node: Const("binary", node.name),
    exp.Boolean: lambda _, node: TRUE if node.this else FALSE,
    exp.Null: lambda _, node: NULL,
    exp.Column: Translator._column,
    exp.Star: Translator._star,
    exp.Anonymous: Translator._anonymous,
    exp.Parameter: Translator._parameter,
    exp.Is: Translator._is,
    exp.NullSafeNEQ: Translator._distinct_from,
    exp.Between: Translator._between,
    exp.In: Translator._in,
    exp.Case: Translator._case,
    exp.Trim: Translator._trim,
    exp.DateDiff: Translator._date_diff,
    exp.DynamicIdentifier: Translator._identifier,
    **dict.fromkeys(COMPARISONS, Translator._comparison),
    **dict.fromkeys((exp.CurrentTimestamp, exp.Localtimestamp), Translator._now),
    **dict.fromkeys((exp.StrToTime, exp.UnixToTime), Translator._parse_time),
    **dict.fromkeys((exp.And, exp.Or), Translator._connective),
    **dict.fromkeys((exp.Like, exp.ILike, exp.Escape), Translator._like),
    **dict.fromkeys((exp.Cast, exp.TryCast), Translator._cast),
    **dict.fromkeys((exp.Add, exp.Sub), Translator._add),
    **dict.fromkeys((exp.DateAdd, exp.TimeAdd, exp.TimestampAdd), Translator._date_add),
    **dict.fromkeys((exp.DatetimeAdd, exp.TsOrDsAdd), Translator._date_add),
    **dict.fromkeys((exp.DateSub, exp.TimestampSub, exp.DatetimeSub), Translator._date_add),
    **dict.fromkeys((exp.DateTrunc, exp.TimestampTrunc, exp.LastDay), Translator._by_unit),
    **dict.fromkeys((exp.Extract, *DATE_PARTS), Translator._date_part),
}
