"""Random queries. DuckDB's text is flat and explicit, and Drumlin's uses the shorthands too."""

import itertools
from dataclasses import dataclass

from bench.answers import EXACT, Tolerance

from .expressions import Expressions, retry
from .terms import EXACT_NUMBERS, Term, Unsuitable, fill, join, like, unify, with_nuls

# Longer answers are cut by a LIMIT or summarised, as comparing them in Python is slow.
MOST_RESULT_ROWS = 3000
LIMITS = [0, 1, 1, 2, 5, 10, 10, 50, 100, 100, 1023, 1025, MOST_RESULT_ROWS]
SPREADS = ["STDDEV", "STDDEV_POP", "STDDEV_SAMP", "VARIANCE", "VAR_POP", "VAR_SAMP"]


@dataclass(frozen=True)
class Relation:
    sql: Term
    columns: list[Term]
    most_rows: int
    ordered: bool = False
    # What an ORDER BY may use besides the columns.
    unlisted: tuple[Term, ...] = ()
    # Terms in which no two rows agree, if any are known.
    identity: tuple[Term, ...] = ()


def text_in_duckdb(value, kind):
    """The text from which `literal` makes a constant."""
    return f"HEX({value})" if kind == "binary" else f"CAST({value} AS VARCHAR)"


class Sampler:
    """Asks DuckDB for values that terms take, so that constants fall on the data's own edges."""

    def __init__(self, duck):
        self.duck = duck
        self.known = {}

    def values(self, term, source, stored):
        def text(value):
            return text_in_duckdb(value, term.kind)

        if stored:
            # The bounds of blocks, and some values between them.
            picks = ", ".join(text(f"{f}({term.theirs})") for f in ("MIN", "MAX", "FIRST", "LAST"))
            sql = f"SELECT {picks} FROM {source} GROUP BY id // 1024 ORDER BY MIN(id)"
        else:
            sql = f"SELECT {text(term.theirs)} FROM {source} LIMIT 40"
        return self.ask(sql)

    def has_rows(self, source, more_than=0):
        return bool(self.ask(f"SELECT 1 FROM {source} LIMIT 1 OFFSET {more_than}"))

    def ask(self, sql):
        if sql not in self.known:
            rows = self.duck.execute(with_nuls(sql)).fetchall()
            self.known[sql] = [value for row in rows for value in row if value is not None]
        return self.known[sql]


class QueryMaker:
    """Makes one query over `table`."""

    set_operators = ("UNION ALL",)

    def __init__(self, rng, table, sampler):
        self.rng = rng
        self.table = table
        self.sampler = sampler
        self.serial = itertools.count(1)
        self.with_clauses = []
        self.may_overflow = self.chance(0.2)
        # Bare columns take the fast paths, and a few columns meet themselves in several clauses.
        self.depths = rng.choice([[0], [0, 0, 1], [0, 0, 1, 1, 2], [0, 0, 1, 1, 2], [0, 1, 2, 3]])
        self.columns = rng.choice([table.columns, rng.sample(table.columns, rng.randint(2, 8))])

    def chance(self, share):
        return self.rng.random() < share

    def depth(self):
        return self.rng.choice(self.depths)

    def query(self):
        def attempt():
            self.with_clauses.clear()
            return self.select(self.source(nesting=2), outermost=True)

        relation = retry(attempt)
        if not self.with_clauses:
            return relation
        sql = relation.sql.but(ours=f"WITH {', '.join(self.with_clauses)} {relation.sql.ours}")
        return Relation(sql, relation.columns, relation.most_rows, relation.ordered)

    def scope(self, columns, source):
        def sample(term):
            stored = source.theirs == self.table.name and term in self.table.columns
            return self.sampler.values(term, source.theirs, stored)

        return Expressions(self.rng, columns, sample, self.may_overflow)

    def source(self, nesting):
        """What follows FROM."""
        if nesting == 0 or self.chance(0.72):
            return Relation(fill(self.table.name), self.columns, self.table.data.num_rows)
        return self.derived(nesting)

    def derived(self, nesting):
        make = self.set_operation if self.chance(0.3) else self.select
        inner = make(self.source(nesting - 1))
        name = f"t{next(self.serial)}"
        sql = fill("({}) AS {}", inner.sql, name)
        if self.chance(0.4):
            self.with_clauses.append(f"{name} AS ({inner.sql.ours})")
            sql = sql.but(ours=name)
        return Relation(sql, inner.columns, inner.most_rows)

    def named(self, terms):
        """A select list, and the columns that it makes."""
        columns = [like(term, f"c{next(self.serial)}") for term in terms]
        items = [fill("{} AS {}", *pair) for pair in zip(terms, columns, strict=True)]
        return join(", ", items), columns

    def where(self, source):
        if self.chance(0.25):
            return source.sql
        scope = self.scope(source.columns, source.sql)
        while True:
            terms = [scope.predicate(self.depth()) for _ in range(self.rng.choice([1, 1, 2, 3]))]
            rows = fill("{} WHERE {}", source.sql, join(" AND ", terms))
            # A filter that keeps no row tests pruning, but nothing after it.
            if self.chance(0.15) or self.sampler.has_rows(rows.theirs):
                return rows

    def set_operation(self, source):
        scope = self.scope(source.columns, source.sql)
        firsts = [scope.any(self.depth()) for _ in range(self.rng.randint(1, 3))]
        arms = self.rng.randint(2, 3)

        def partner(term):
            # Arms that share no row make EXCEPT and INTERSECT trivial.
            return term if self.chance(0.6) else scope.operand_for(term, 1)

        slots = [unify([term, *(partner(term) for _ in range(arms - 1))]) for term in firsts]
        lists = [self.named(terms) for terms in zip(*slots, strict=True)]
        selects = [fill("SELECT {} FROM {}", items, self.where(source)) for items, _ in lists]
        sql = selects[0]
        for select in selects[1:]:
            sql = fill("{} {} {}", sql, self.rng.choice(self.set_operators), select)
        return Relation(sql, lists[0][1], source.most_rows * arms)

    def select(self, source, outermost=False):
        if self.chance(0.02):
            return self.count_of_any_rows(source)
        make = self.rng.choice([self.plain_select, self.grouped_select, self.grouped_select])
        return self.order_and_limit(make(source, outermost), outermost)

    def count_of_any_rows(self, source):
        """A LIMIT without an ORDER BY decides how many rows there are, but not which."""
        items, columns = self.named([fill("COUNT(*)", kind="int", bound=MOST_RESULT_ROWS)])
        limit, offset = self.rng.choices(LIMITS, k=2)
        template = "SELECT {} FROM (SELECT * FROM {} LIMIT {} OFFSET {}) AS some_rows"
        return Relation(fill(template, items, self.where(source), limit, offset), columns, 1)

    def plain_select(self, source, outermost):
        scope = self.scope(source.columns, source.sql)
        terms = [scope.any(self.depth()) for _ in range(self.rng.randint(1, 4))]
        distinct = "DISTINCT " * self.chance(0.2)
        if outermost and not distinct and self.chance(0.15):
            # Its operands are listed too, so that rows which tie in every exact column are equal.
            operands = self.rng.choices(source.columns, k=6)
            terms += [*operands, self.scope(operands, source.sql).inexact(1)]
        items, columns = self.named(terms)
        sql = fill("SELECT {}{} FROM {}", distinct, items, self.where(source))
        unlisted = () if distinct or self.chance(0.6) else (scope.any(self.depth()),)
        return Relation(sql, columns, source.most_rows, unlisted=unlisted)

    def grouped_select(self, source, outermost):
        scope = self.scope(source.columns, source.sql)
        keys = [scope.any(self.depth()) for _ in range(self.rng.choice([0, 0, 1, 1, 1, 2, 2, 3]))]
        aggregates = [
            retry(lambda: self.aggregate(scope, source.most_rows, may_be_inexact=outermost))
            for _ in range(self.rng.randint(0 if keys else 1, 4))
        ]
        rows = self.where(source)
        group_by = fill(" GROUP BY {}", join(", ", keys)) if keys else fill("")
        exact = keys + [term for term in aggregates if term.tolerance == EXACT]
        groups = self.scope(exact, fill("{}{}", rows, group_by))
        derived = [groups.any(1)] if exact and self.chance(0.25) else []
        having = fill(" HAVING {}", groups.predicate(1)) if exact and self.chance(0.25) else ""
        items, columns = self.named(keys + aggregates + derived)
        if keys:
            positions = ", ".join(str(i + 1) for i in range(len(keys)))
            names = join(", ", columns[: len(keys)]).ours
            spellings = [join(", ", keys).ours, positions, names] + ["ALL"] * (not derived)
            group_by = group_by.but(ours=f" GROUP BY {self.rng.choice(spellings)}")
        sql = fill("SELECT {} FROM {}{}{}", items, rows, group_by, having)
        unlisted = ()
        if keys and self.chance(0.25):
            unlisted = (retry(lambda: self.aggregate(scope, source.most_rows, False)),)
        return Relation(sql, columns, source.most_rows if keys else 1, unlisted=unlisted)

    def aggregate(self, scope, rows, may_be_inexact):
        names = ["COUNT(*)", "COUNT", "COUNT_IF", "MIN", "MAX", "SUM", "SUM"]
        inexact = ["AVG", "AVG", *self.rng.sample(SPREADS, 2), "APPROX_COUNT_DISTINCT"]
        name = self.rng.choice(names + inexact * may_be_inexact)
        count = {"kind": "int", "bound": rows}
        if name == "COUNT(*)":
            return fill(name, **count)
        if name == "COUNT_IF":
            test = scope.predicate(self.depth())
            return fill("COUNT_IF({})", test, theirs="COUNT(CASE WHEN {} THEN 1 END)", **count)
        if name in ("SUM", "AVG", *SPREADS):
            return self.numeric_aggregate(name, scope.number(self.depth()), rows, may_be_inexact)
        term = scope.any(self.depth())
        if name == "COUNT":
            return fill("COUNT({}{})", "DISTINCT " * self.chance(0.7), term, **count)
        if name == "APPROX_COUNT_DISTINCT":
            near = Tolerance(relative=0.1, absolute=2)
            return fill(name + "({})", term, theirs="COUNT(DISTINCT {})", tolerance=near, **count)
        return like(term, "{}({})", name, term)

    def numeric_aggregate(self, name, term, rows, may_be_inexact):
        call = fill("{}({}{})", name, "DISTINCT " * self.chance(0.15), term)
        if name == "SUM" and term.kind in EXACT_NUMBERS and term.digits_bound * rows < 1e38:
            return call.but(kind="decimal", bound=term.bound * rows, scale=term.scale)
        if not may_be_inexact or term.digits_bound * rows >= 1e38:
            raise Unsuitable
        if name in SPREADS:
            # DuckDB gives 0 as the spread of a lone NaN or infinity.
            call = call.but(theirs=f"({call.theirs} + 0 * AVG({term.theirs}))")
        # Cancellation leaves an error in proportion to the inputs, not to the result.
        magnitude = term.bound * (rows if name == "SUM" else term.bound if "VAR" in name else 1)
        return call.but(kind="double", tolerance=Tolerance(1e-9, magnitude * 1e-12))

    def order_and_limit(self, relation, outermost):
        """Sorts by every exact column, so that the order decides which rows a LIMIT keeps."""
        sortable = [column for column in relation.columns if column.tolerance == EXACT]
        too_long = (
            outermost
            and relation.most_rows > MOST_RESULT_ROWS
            and self.sampler.has_rows(f"({relation.sql.theirs})", MOST_RESULT_ROWS)
        )
        if not sortable or not self.chance(0.5 if outermost else 0.25):
            return self.summary(relation) if too_long else relation
        self.rng.shuffle(sortable)
        keys = [self.sort_key(column, relation.columns.index(column) + 1) for column in sortable]
        keys = [self.sort_key(term, term.ours) for term in relation.unlisted] + keys
        sql, rows = fill("{} ORDER BY {}", relation.sql, join(", ", keys)), relation.most_rows
        if too_long or self.chance(0.7):
            rows = self.rng.choice(LIMITS)
            skipped = self.rng.choice([0, 1, 3, 20, 1500] if too_long else [0, 1, 3])
            offset = f" OFFSET {skipped}" * self.chance(0.25)
            sql = fill("{} LIMIT {}{}", sql, rows, offset)
        return Relation(sql, relation.columns, max(rows, 1), ordered=True)

    def sort_key(self, column, position):
        direction = self.rng.choice(["", " ASC", " DESC", " DESC"])
        nulls = self.rng.choice(["", "", " NULLS FIRST", " NULLS LAST"])
        greatest = " NULLS FIRST" if direction == " DESC" else " NULLS LAST"
        name = position if self.chance(0.3) else column.ours
        return Term(f"{name}{direction}{nulls}", f"{column.theirs}{direction}{nulls or greatest}")

    def summary(self, relation):
        """Row counts by a hash of each row's exact values, to which every row contributes."""
        texts = [self.text_of(column) for column in relation.columns if column.tolerance == EXACT]
        bucket = fill("LEFT(MD5({}), 2)", join(" || '|' || ", texts), kind="text")
        items, columns = self.named([bucket, fill("COUNT(*)", kind="int")])
        sql = fill("SELECT {} FROM ({}) AS summarised GROUP BY 1", items, relation.sql)
        return Relation(sql, columns, 256)

    def text_of(self, column):
        """A text that both engines spell alike, and that tells most values apart."""
        if column.kind in ("float", "double"):
            template = "TRY_CAST(FLOOR(CAST({0} AS DOUBLE) * 1024) AS BIGINT)"
        elif column.kind in EXACT_NUMBERS:
            template = f"CAST({{0}} AS DECIMAL(38,{column.scale}))"
        else:
            template = {"timestamp_tz": "{0}::TIMESTAMP", "binary": "HEX_ENCODE({0})"}.get(
                column.kind, "{0}"
            )
        template = f"COALESCE({template}::VARCHAR, 'NULL')"
        return fill(template, column, theirs=template.replace("HEX_ENCODE", "HEX"))
