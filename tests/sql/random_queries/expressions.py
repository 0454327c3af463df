"""Random typed expressions. Bounds on their values keep out overflow, and guards keep out division
by zero, so that each has one right answer."""

import re
from decimal import Decimal, localcontext

from bench.answers import Tolerance

from .functions import FUNCTIONS, OPERATORS, null_if_either
from .terms import (
    EXACT_NUMBERS,
    NUMBERS,
    Unsuitable,
    as_double,
    fill,
    join,
    like,
    literal,
    number,
    quote,
    unify,
    widened,
)

SMALL_NUMBERS = ["0", "1", "2", "-1", "3", "10", "100", "-7", "1000", "65536"]
SMALL_DECIMALS = ["0.5", "1.25", "-0.01", "2.000", "99.9"]
ATTEMPTS = 30


def retry(make):
    for _ in range(ATTEMPTS):
        try:
            return make()
        except Unsuitable:
            continue
    raise Unsuitable


class Expressions:
    """Expressions over `columns`. `sample(term)` lists the texts of values that a term takes.

    With `may_overflow`, integers may pass 64 bits, where an error is as right as the exact answer.
    """

    def __init__(self, rng, columns, sample, may_overflow):
        self.rng = rng
        self.columns = columns
        self.sample = sample
        self.may_overflow = may_overflow

    def chance(self, share):
        return self.rng.random() < share

    def any(self, depth):
        return retry(lambda: self.of(self.rng.choice(self.columns).kind, depth))

    def number(self, depth, kinds=NUMBERS):
        return retry(lambda: self.of(self.rng.choice(kinds), depth))

    def of(self, kind, depth):
        """Never a constant, which GROUP BY and ORDER BY would take for a position."""
        columns = [column for column in self.columns if column.kind == kind]
        if columns and (depth <= 0 or self.chance(0.25)):
            return self.rng.choice(columns)
        if depth < 0:
            raise Unsuitable
        rules = [self.conditional, self.function, self.function]
        if kind in NUMBERS:
            rules += [self.arithmetic] * 3 + [self.rounding, self.conversion]
        if kind == "bool":
            return self.predicate(depth - 1)
        return self.rng.choice(rules)(kind, depth - 1)

    def sampled_text(self, term):
        texts = self.sample(term)
        if not texts:
            raise Unsuitable
        return self.rng.choice(texts)

    def value_of(self, term):
        return literal(term.kind, self.sampled_text(term))

    def constant_near(self, term):
        """A value that `term` takes, or one just beside it."""
        text = self.sampled_text(term)
        if term.kind in EXACT_NUMBERS and self.chance(0.4):
            with localcontext(prec=50):
                step = Decimal(self.rng.choice(["1", "-1", "0.5", "-0.5", "4294967296"]))
                return number(Decimal(text) + step.scaleb(-term.scale))
        if term.kind == "double" and re.fullmatch(r"-?[\d.]{1,12}", text) and self.chance(0.5):
            return number(text)
        if term.kind == "text" and self.chance(0.3):
            text = text[: self.rng.randint(0, len(text))] + self.rng.choice(["", "m", "é"])
        return literal(term.kind, text)

    def operand_for(self, term, depth):
        """What `term` is compared with, or what stands beside it in a CASE."""
        if self.chance(0.7):
            return self.constant_near(term)
        return self.number(depth) if term.kind in NUMBERS else self.of(term.kind, depth)

    def function(self, kind, depth):
        choices = [function for function in FUNCTIONS if function.kind == kind]
        if not choices:
            raise Unsuitable
        function = self.rng.choice(choices)
        arguments = [self.argument(spec, depth) for spec in function.arguments]
        facts = {"kind": kind, "bound": function.bound}
        return fill(function.ours, *arguments, theirs=function.theirs, **facts)

    def argument(self, spec, depth):
        if spec == "step":
            return fill("({} % 40)", widened(self.of("int", depth), 0))
        return self.of(spec, depth) if isinstance(spec, str) else self.rng.choice(spec)

    def conditional(self, kind, depth):
        first = self.of(kind, depth)
        # A CASE may leave the first out, so the others must have its kind by themselves.
        operands = [first, self.operand_for(first, depth), self.operand_for(first, depth)]
        if unify(operands[1:])[0].kind != kind:
            raise Unsuitable
        a, b, c = unify(operands)
        extreme = self.rng.choice(["GREATEST", "LEAST"]) + "({0}, {1})"
        template, theirs = self.rng.choice(
            [
                ("CASE WHEN {3} THEN {0} ELSE {1} END", None),
                ("CASE WHEN {3} THEN {1} WHEN {4} THEN {0} END", None),
                ("CASE WHEN {3} THEN NULL WHEN {4} THEN {1} ELSE {2} END", None),
                ("CASE {0} WHEN {1} THEN {2} ELSE {0} END", None),
                ("IFF({3}, {1}, {2})", "IF({3}, {1}, {2})"),
                ("COALESCE({0}, {1})", None),
                ("COALESCE({0}, NULL, {1}, {2})", None),
                ("NULLIF({0}, {1})", None),
                (extreme, null_if_either(extreme)),
            ]
        )
        tests = [self.predicate(depth) if f"{{{i}}}" in template else "" for i in (3, 4)]
        return like(a, template, a, b, c, *tests, theirs=theirs)

    def second_operand(self, kind, depth):
        if self.chance(0.4):
            return number(self.rng.choice(SMALL_NUMBERS + SMALL_DECIMALS * (kind != "int")))
        return self.number(depth, NUMBERS[: NUMBERS.index(kind) + 1])

    def arithmetic(self, kind, depth):
        a, b = self.rng.sample([self.of(kind, depth), self.second_operand(kind, depth)], 2)
        operator = self.rng.choice("+-**" + ("/" if kind == "double" else "%"))
        if operator in "/%":
            return self.guarded_division(kind, a, operator, b)
        bound = a.bound * b.bound if operator == "*" else a.bound + b.bound
        scale = a.scale + b.scale if operator == "*" else max(a.scale, b.scale)
        limit = 2**63 if kind == "int" and not self.may_overflow else 1e37
        if kind == "double":
            a, b, scale = as_double(a), as_double(b), 0
        elif bound * 10**scale >= limit or scale > 18:
            raise Unsuitable
        else:
            a, b = (
                widened(x.but(kind=kind), x.scale if operator == "*" else scale) for x in (a, b)
            )
        return fill("({} {} {})", a, operator, b, kind=kind, bound=bound, scale=scale)

    def guarded_division(self, kind, a, operator, b):
        if operator == "/":
            # Dividing by a tiny double gives any magnitude.
            bound = float("inf") if b.kind == "double" else a.bound * 10**b.scale
            a, b = as_double(a).but(bound=bound), as_double(b)
        else:
            a, b = unify([a, b])
        template = self.rng.choice(
            [
                "({0} {2} NULLIF({1}, 0))",
                "CASE WHEN {1} <> 0 THEN {0} {2} {1} END",
                "CASE WHEN {1} = 0 THEN {0} ELSE {0} {2} {1} END",
            ]
        )
        return like(a.but(kind=kind), template, a, b, operator)

    def rounding(self, kind, depth):
        a = self.of(kind, depth)
        if kind != "double" and a.digits_bound >= (2**63 if kind == "int" else 9e37):
            raise Unsuitable
        name = self.rng.choice(["-", "ABS", "SIGN", "FLOOR", "CEIL", "ROUND", "TRUNC"])
        if kind == "double":
            if name == "SIGN":
                return like(a.but(bound=a.bound + 1), "SQRT(ABS({}))", a)
            return like(a.but(bound=a.bound + 1), "({}({}))", name, a)
        digits = self.rng.randint(-2, a.scale) if name in ("ROUND", "TRUNC") else None
        call = f"({name}({{}}))" if digits is None else f"{name}({{}}, {digits})"
        result = like(a.but(bound=a.bound + 100), call, widened(a.but(kind="decimal"), a.scale))
        return widened(result, a.scale)

    def conversion(self, kind, depth):
        if kind == "double":
            if self.chance(0.3):
                a = self.of("float", depth)
                return fill("CAST({} AS DOUBLE)", a, kind=kind, bound=a.bound)
            a = as_double(self.number(depth, EXACT_NUMBERS))
            return like(a, "CAST({} AS DOUBLE)", a)
        a = self.number(depth, EXACT_NUMBERS) if self.chance(0.8) else self.of("text", depth)
        precision, scale = self.rng.choice([(4, 1), (9, 0), (12, 3), (18, 2), (30, 8)])
        target, bound = f"DECIMAL({precision},{scale})", 10 ** (precision - scale)
        if kind == "int":
            target, bound, scale = "BIGINT", 2**63, 0
        fits = a.kind != "text" and a.bound + 1 < bound
        facts = {"kind": kind, "bound": a.bound + 1 if fits else bound, "scale": scale}
        if fits or a.kind == "text":
            return fill("{}({} AS {})", "CAST" if fits else "TRY_CAST", a, target, **facts)
        # Each cast that fails takes DuckDB long, so the hopeless ones are not tried.
        theirs = f"CASE WHEN ABS({{0}}::DOUBLE) < {bound * 2} THEN TRY_CAST({{0}} AS {{1}}) END"
        return fill("TRY_CAST({0} AS {1})", a, target, theirs=theirs, **facts)

    def inexact(self, depth):
        """A result whose last digits may differ between two right implementations."""
        a, b = self.number(depth), self.number(depth)
        if max(a.bound, b.bound) > 1e30:
            raise Unsuitable
        template = self.rng.choice(
            [
                "{0} / NULLIF({1}, 0)",
                "CAST({0} AS DOUBLE)",
                "POWER({0}, 2)",
                "POWER(ABS(CAST({0} AS DOUBLE)), 0.3)",
                "LN(ABS(CAST({0} AS DOUBLE)) + 2)",
                "EXP(-ABS(CAST({0} AS DOUBLE)) / 100)",
            ]
        )
        return fill(template, a, b, kind="double", tolerance=Tolerance(1e-11, 1e-300))

    def predicate(self, depth):
        depth = max(depth, 0)
        rules = [self.comparison] * 6 + [self.membership] * 2 + [self.pattern, self.null_test]
        if depth > 0:
            rules += [self.logic] * 8 + [lambda depth: self.function("bool", depth - 1)]
        return retry(lambda: self.rng.choice(rules)(depth)).but(kind="bool", bound=0, scale=0)

    def logic(self, depth):
        if self.chance(0.2):
            return fill("(NOT {})", self.predicate(depth - 1))
        terms = [self.predicate(depth - 1) for _ in range(self.rng.choice([2, 2, 3]))]
        return fill("({})", join(self.rng.choice([" AND ", " OR "]), terms))

    def compared_with(self, term, count, depth):
        """`term` and `count` operands, of one type."""
        terms = unify([term, *(self.operand_for(term, depth) for _ in range(count))])
        # A bare string compares with a date or a time.
        typed = re.compile(r"^(?:DATE|TIME|TIMESTAMP) (?='[^']*'$)")
        return [t.but(ours=typed.sub("", t.ours)) if self.chance(0.5) else t for t in terms]

    def comparison(self, depth):
        term = self.any(self.rng.randint(0, depth))
        if self.chance(0.2):
            a, b, c = self.compared_with(term, 2, 0)
            return fill("({} {}BETWEEN {} AND {})", a, self.rng.choice(["", "NOT "]), b, c)
        a, b = self.compared_with(term, 1, self.rng.randint(0, depth))
        if self.chance(0.2):
            a, b = b, a
        operator = self.rng.choice([*OPERATORS * 2, "IS DISTINCT FROM", "IS NOT DISTINCT FROM"])
        return fill("({} {} {})", a, operator, b)

    def membership(self, depth):
        term = self.any(self.rng.randint(0, depth))
        if self.chance(0.2):
            term, *items = self.compared_with(term, 3, 0)
        else:
            count = self.rng.choice([1, 2, 3, 6, 20])
            term, *items = unify([term, *(self.constant_near(term) for _ in range(count))])
        items += ["NULL"] * self.chance(0.15)
        return fill("({} {}IN ({}))", term, self.rng.choice(["", "NOT "]), join(", ", items))

    def null_test(self, depth):
        if self.chance(0.2):
            return self.of("bool", -1)
        return fill("({} IS {}NULL)", self.any(depth), self.rng.choice(["", "NOT "]))

    def pattern(self, depth):
        term = self.of("text", self.rng.randint(0, depth))
        text = self.rng.choice(self.sample(term) or [""])
        escaped = self.chance(0.3)
        pieces = ["!" + c if escaped and c in "%_!" else c for c in text]
        for _ in range(self.rng.randint(0, 3)):
            start = self.rng.choice([0, self.rng.randint(0, len(pieces))])
            end = self.rng.choice([len(pieces), self.rng.randint(start, len(pieces))])
            pieces[start : end if self.chance(0.8) else start + 1] = self.rng.choice("%%%_")
        operator = self.rng.choice(["LIKE", "LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"])
        pattern = "".join(pieces).swapcase() if "ILIKE" in operator else "".join(pieces)
        return fill("({} {} {}{})", term, operator, quote(pattern), " ESCAPE '!'" * escaped)
