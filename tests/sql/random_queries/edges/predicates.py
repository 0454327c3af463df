"""Predicates whose constants lie on the bounds of partitions and blocks, or one step beside."""

import contextlib
import math
import re
from datetime import datetime, timedelta

import duckdb

from ..expressions import Expressions, retry
from ..functions import OPERATORS
from ..queries import Sampler, text_in_duckdb
from ..terms import EXACT_NUMBERS, Unsuitable, fill, literal, number, quote, with_nuls
from .monotone import MONOTONE
from .tables import BLOCK_ROWS
from .values import DOUBLES, POWERS

DERIVED_TERMS = 14
CALENDAR_KINDS = ("date", "timestamp", "timestamp_tz", "timestamp_ns")
TICK_NANOSECONDS = {"date": 86_400 * 10**9, "timestamp_ns": 1}
MOMENT = re.compile(r"(\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?)(?:\.(\d+))?(?:\+00)?")


class Derivations(Expressions):
    """Terms over a table's columns, most of them of the kind that pruning sees through."""

    def term(self):
        if self.chance(0.45):
            term = self.any(self.rng.choice([1, 1, 2]))
        else:
            term = self.step(self.rng.choice(self.columns))
            term = self.step(term) if self.chance(0.3) else term
        if term in self.columns:
            raise Unsuitable
        return term

    def step(self, term):
        if term.kind in EXACT_NUMBERS and self.chance(0.8):
            alone = Expressions(self.rng, [term], self.sample, self.may_overflow)
            rule = self.rng.choice([alone.arithmetic, alone.arithmetic, alone.rounding])
            return rule(term.kind, 0) if self.chance(0.8) else alone.conversion("double", 0)
        choices = [function for function in MONOTONE if term.kind in function.arguments]
        if not choices or (term.kind == "int" and term.bound > 2**63):
            raise Unsuitable
        function = self.rng.choice(choices)
        # DuckDB would compute in 32 bits.
        term = term.but(theirs=f"{term.theirs}::DOUBLE") if term.kind == "float" else term
        arguments = [term if a == term.kind else self.argument(a, 0) for a in function.arguments]
        facts = {"kind": function.kind, "bound": function.bound}
        return fill(function.ours, *arguments, theirs=function.theirs, **facts)


class Terms:
    """A table's columns and some terms over them, with the values that each takes.

    Asking DuckDB for one term's values costs more than a query does, so queries share the terms.
    """

    def __init__(self, rng, table, duck):
        self.table, self.duck = table, duck
        self.stored = [table.columns[0], *table.columns[2:]]
        self.texts = {}
        self.learn(self.stored)
        sampler = Sampler(duck)

        def sample(term):
            try:
                return self.texts.get(term.theirs) or sampler.values(term, table.name, False)
            except duckdb.DataError as error:
                raise Unsuitable from error

        maker = Derivations(rng, self.stored, sample, table.may_overflow)
        derived = [retry(maker.term) for _ in range(DERIVED_TERMS)]
        try:
            self.learn(derived)
        except duckdb.DataError:
            for term in derived:
                with contextlib.suppress(duckdb.DataError):
                    self.learn([term])
        self.derived = [term for term in derived if self.texts.get(term.theirs)]

    def learn(self, terms):
        listed = ", ".join(f"{term.theirs} AS c{i}" for i, term in enumerate(terms))
        rows = f"(SELECT id, {listed} FROM {self.table.name})"
        if self.table.has_blocks:
            size = self.table.partition_rows
            picks = ", ".join(
                f"[MIN(c{i}), MAX(c{i}), LAST(c{i})] AS c{i}" for i in range(len(terms))
            )
            blocks = f"id // {size}, id % {size} // {BLOCK_ROWS}"
            rows = f"(SELECT {picks} FROM {rows} GROUP BY {blocks} ORDER BY MIN(id))"
            rows = f"(SELECT UNNEST(COLUMNS(*)) FROM {rows})"
        texts = ", ".join(text_in_duckdb(f"c{i}", term.kind) for i, term in enumerate(terms))
        found = self.duck.execute(with_nuls(f"SELECT {texts} FROM {rows}")).fetchall()
        for term, values in zip(terms, zip(*found, strict=True), strict=True):
            self.texts[term.theirs] = [value for value in values if value is not None]

    def some(self, rng, count, stored_share):
        return [
            rng.choice(self.stored if rng.random() < stored_share else self.derived or self.stored)
            for _ in range(count)
        ]


def moment_beside(text, nanoseconds):
    """The date, the time of day and the nine further digits, that much later."""
    found = MOMENT.fullmatch(text)
    if not found:
        raise Unsuitable
    seconds, rest = divmod(int((found[2] or "").ljust(9, "0")) + nanoseconds, 10**9)
    try:
        moment = datetime.fromisoformat(found[1]) + timedelta(seconds=seconds)
    except (OverflowError, ValueError) as error:
        raise Unsuitable from error
    return moment.date().isoformat(), moment.time().isoformat(), f"{rest:09}"


def moment_literal(kind, day, time, digits):
    if kind == "timestamp_ns" and not "1677-09-22" <= day < "2262-04-11":
        raise Unsuitable
    text = day if kind == "date" else f"{day} {time}.{digits[: 9 if kind == 'timestamp_ns' else 6]}"
    return literal(kind, text)


def on_one_scale(term):
    """What DuckDB compares, where Drumlin is given terms of two types."""
    if term.kind in CALENDAR_KINDS:
        template = "EPOCH_NS({})" if term.kind == "timestamp_ns" else "EPOCH_US({})::HUGEINT * 1000"
    else:
        # Only its reading of text is sure to give the nearest double.
        template = "({})::VARCHAR::DOUBLE" if term.kind in EXACT_NUMBERS else "({})::DOUBLE"
    return term.but(theirs=template.format(term.theirs))


class Predicates(Expressions):
    """Over a few of the shared terms, so that one term often meets itself."""

    def __init__(self, rng, terms, chosen):
        super().__init__(rng, chosen, lambda term: terms.texts[term.theirs], False)
        self.terms = terms

    def any(self, depth):
        return self.rng.choice(self.columns)

    def of(self, kind, depth):
        for terms in (self.columns, self.terms.stored):
            if choices := [term for term in terms if term.kind == kind]:
                return self.rng.choice(choices)
        raise Unsuitable

    def operand_for(self, term, depth):
        if self.chance(0.85):
            return self.constant_near(term)
        kinds = EXACT_NUMBERS if term.kind in EXACT_NUMBERS else [term.kind]
        others = [t for t in self.terms.stored if t.kind in kinds and t is not term]
        return self.rng.choice(others) if others else self.constant_near(term)

    def constant_near(self, term):
        if self.chance(0.7):
            return super().constant_near(term)
        text, step = self.sampled_text(term), self.rng.choice([-1, 1])
        if term.kind in CALENDAR_KINDS:
            tick = TICK_NANOSECONDS.get(term.kind, 1000)
            return moment_literal(term.kind, *moment_beside(text, step * tick))
        if term.kind in EXACT_NUMBERS and self.chance(0.3):
            return number(step * self.rng.choice(POWERS) - self.rng.randrange(2))
        if term.kind == "double":
            return literal("double", repr(math.nextafter(float(text), step * math.inf)))
        if term.kind == "binary":
            text = text[:-2] if step < 0 else text + self.rng.choice(["00", "FF"])
        if term.kind == "text":
            text = text[:-1] if step < 0 else text + self.rng.choice("\0\U0010ffff")
        return literal(term.kind, text)

    def predicate(self, depth):
        if self.chance(0.75):
            return super().predicate(depth)
        rules = [self.across_types] * 4 + [self.interval] * 3 + [self.prefix] * 4 + [self.join_keys]
        return retry(lambda: self.rng.choice(rules)(self.any(0))).but(kind="bool")

    def across_types(self, term):
        if term.kind in CALENDAR_KINDS:
            moved = moment_beside(self.sampled_text(term), self.rng.choice([0, 0, 1, -1, 1000]))
            constant, kinds = (
                moment_literal(self.rng.choice(CALENDAR_KINDS), *moved),
                CALENDAR_KINDS,
            )
        elif term.kind in (*EXACT_NUMBERS, "float"):
            value = self.rng.choice(DOUBLES) if self.chance(0.2) else float(self.sampled_text(term))
            constant, kinds = literal("double", repr(value)), ["double"]
        else:
            raise Unsuitable
        columns = [column for column in self.terms.stored if column.kind in kinds]
        other = self.rng.choice(columns) if columns and self.chance(0.3) else constant
        return fill(
            "({} {} {})", on_one_scale(term), self.rng.choice(OPERATORS), on_one_scale(other)
        )

    def interval(self, term):
        """Comparisons of one term, which become one range of codes."""
        a, low, high = self.compared_with(term, 2, 0)
        above, below = self.rng.choice([">", ">="]), self.rng.choice(["<", "<="])
        template = self.rng.choice(
            ["({0} {1} {2} AND {0} {3} {4})", "({0} {1} {2} OR {0} {3} {4})"]
        )
        return fill(template, a, above, low, below, high)

    def prefix(self, term):
        if term.kind != "text":
            raise Unsuitable
        text = self.sampled_text(term)
        start = text[: self.rng.choice([1, 2, len(text) - 1, len(text), len(text) // 2])]
        if self.chance(0.3):
            return fill("STARTSWITH({}, {})", term, quote(start), theirs="STARTS_WITH({}, {})")
        pattern = re.sub("[%_!]", r"!\g<0>", start) + self.rng.choice(["%", "%", "%", "_%", "%a"])
        negation = self.rng.choice(["", "NOT "])
        return fill("({} {}LIKE {} ESCAPE '!')", term, negation, quote(pattern))

    def join_keys(self, term):
        """The subquery's values prune the scan."""
        table = self.terms.table
        first = self.rng.randrange(table.data.num_rows)
        ids = f"id BETWEEN {first} AND {first + self.rng.randrange(4)}"
        return fill("({0} IN (SELECT {0} FROM {1} WHERE {2}))", term, table.name, ids)
