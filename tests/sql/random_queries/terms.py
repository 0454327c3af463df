"""Expressions written in both dialects, with what is known about their values."""

import re
from dataclasses import dataclass
from decimal import Decimal

from bench.answers import EXACT, Tolerance

EXACT_NUMBERS = ("int", "decimal")
NUMBERS = (*EXACT_NUMBERS, "double")
SQL_TYPES = {
    "bool": ("BOOLEAN", "BOOLEAN"),
    "int": ("BIGINT", "HUGEINT"),
    "float": ("FLOAT", "FLOAT"),
    "double": ("DOUBLE", "DOUBLE"),
    "date": ("DATE", "DATE"),
    "time": ("TIME", "TIME"),
    "timestamp": ("TIMESTAMP", "TIMESTAMP"),
    "timestamp_ns": ("TIMESTAMP(9)", "TIMESTAMP_NS"),
    "timestamp_tz": ("TIMESTAMP_TZ", "TIMESTAMPTZ"),
    "text": ("VARCHAR", "VARCHAR"),
    "binary": ("BINARY", "BLOB"),
}
KINDS = (*SQL_TYPES, "decimal")


class Unsuitable(Exception):
    """The random choices so far have no one right answer, so they are drawn again."""


@dataclass(frozen=True)
class Term:
    ours: str
    theirs: str
    kind: str = ""
    # No finite value of a number is larger, nor is any text longer.
    bound: float = 0
    scale: int = 0
    # An inexact term is only ever a result: it is never compared, grouped or sorted.
    tolerance: Tolerance = EXACT

    def but(self, **changes):
        # Several times as fast as dataclasses.replace.
        changed = object.__new__(Term)
        changed.__dict__.update(self.__dict__, **changes)
        return changed

    @property
    def digits_bound(self):
        """Of the integer that an exact number is stored as."""
        return self.bound * 10**self.scale


def fill(template, *parts, theirs=None, **facts):
    """Puts the parts, which are terms or plain text, into a template in each dialect."""
    return Term(
        template.format(*(getattr(part, "ours", part) for part in parts)),
        (theirs or template).format(*(getattr(part, "theirs", part) for part in parts)),
        **facts,
    )


def join(separator, parts):
    return fill(separator.join(["{}"] * len(parts)), *parts)


def like(model, template, *parts, theirs=None):
    """As fill(), for a term whose values are within those of `model`."""
    text = fill(template, *parts, theirs=theirs)
    return model.but(ours=text.ours, theirs=text.theirs)


def quote(text):
    return "'" + text.replace("'", "''") + "'"


def with_nuls(theirs):
    """DuckDB's text cannot hold a NUL."""
    return theirs.replace("\0", "' || CHR(0) || '")


def number(value):
    value = Decimal(value)
    text = f"{value:f}"
    scale = len(text.partition(".")[2])
    if len(text.strip("-").replace(".", "")) > 38:
        raise Unsuitable
    kind = "decimal" if scale or abs(value) >= 2**63 else "int"
    # DuckDB reads a bare literal of many digits as a double.
    typed = f"'{text}'::" + (f"DECIMAL(38,{scale})" if kind == "decimal" else "BIGINT")
    return Term(f"({text})" if value.is_signed() else text, typed, kind, float(abs(value)), scale)


def literal(kind, text):
    """The constant whose text DuckDB gives as `text`."""
    if kind in EXACT_NUMBERS:
        return number(text)
    if kind == "bool":
        return fill(text.upper(), kind=kind)
    if kind == "text":
        return fill("{}", quote(text), kind=kind, bound=len(text))
    if kind == "binary":
        return fill("X{}", quote(text), theirs="UNHEX({})", kind=kind)
    if kind in ("date", "time", "timestamp"):
        if not re.fullmatch(r"(\d{4}-\d\d-\d\d)?[ \d:.]*", text):
            raise Unsuitable
        return fill("{} {}", kind.upper(), quote(text), kind=kind)
    bound = abs(float(text)) if kind in ("float", "double") and text[-1].isdigit() else 0
    return fill("CAST({} AS {})", quote(text), Term(*SQL_TYPES[kind]), kind=kind, bound=bound)


def widened(term, scale):
    """An exact number that DuckDB holds in 128 bits, as it does not widen by itself."""
    if scale != term.scale and term.bound * 10**scale >= 1e38:
        raise Unsuitable
    wide = "HUGEINT" if term.kind == "int" and scale == 0 else f"DECIMAL(38,{scale})"
    return term.but(theirs=f"CAST({term.theirs} AS {wide})")


def as_double(term):
    """A number that both engines convert to the same double, whatever their method."""
    if term.kind == "decimal" and term.digits_bound >= 2**53:
        raise Unsuitable
    if term.kind == "int" and term.bound >= 2**63:
        raise Unsuitable
    return term.but(theirs=f"CAST({term.theirs} AS DOUBLE)", kind="double", scale=0)


def unify(terms):
    """The terms as one type. Drumlin is left to find that type, and DuckDB is told it."""
    kinds = {term.kind for term in terms}
    facts = {"bound": max(term.bound for term in terms)}
    if kinds <= set(EXACT_NUMBERS):
        scale = max(term.scale for term in terms)
        facts |= {"kind": "int" if kinds == {"int"} else "decimal", "scale": scale}
        terms = [widened(term.but(kind=facts["kind"]), scale) for term in terms]
    elif len(kinds) > 1:
        # Past 2^53, comparing exactly and comparing as doubles are both defensible.
        if any(term.kind == "int" and term.bound >= 2**53 for term in terms):
            raise Unsuitable
        terms = [as_double(term) for term in terms]
    return [term.but(**facts) for term in terms]
