"""What a query does with the rows that its filter keeps. A batch of queries shares one shape."""

from dataclasses import dataclass

from ..expressions import retry
from ..queries import QueryMaker
from ..terms import Term, fill, join, like
from .predicates import Predicates

# Longer answers are slow to compare, so a LIMIT cuts them.
MOST_RESULT_ROWS = 100
# Python's own types do not hold every date and timestamp.
AS_NUMBER = {
    "date": ("({} - DATE '1970-01-01')", None),
    "timestamp": ("DATE_PART(epoch_microsecond, {})", "EPOCH_US({})"),
    "timestamp_tz": ("DATE_PART(epoch_microsecond, {})", "EPOCH_US({})"),
    "timestamp_ns": ("DATE_PART(epoch_nanosecond, {})", "EPOCH_NS({})"),
}


def shown(term):
    template, theirs = AS_NUMBER.get(term.kind, ("{}", None))
    return like(term, template, term, theirs=theirs)


@dataclass(frozen=True)
class Shape:
    items: list[Term]
    # None if it does not aggregate.
    keys: list[Term] | None = None
    distinct: bool = False
    order: Term | None = None
    limit: int = 0
    offset: int = 0
    # Whether the answer changes if any one row is lost or gained.
    shows_every_row: bool = False

    def around(self, table):
        """Drumlin's text before the filter, and after it."""
        items = ", ".join(shown(item).ours for item in self.items)
        tail = f" GROUP BY {join(', ', self.keys).ours}" if self.keys and not self.distinct else ""
        if self.order:
            tail += f" ORDER BY {self.order.ours} LIMIT {self.limit}"
            tail += f" OFFSET {self.offset}" if self.offset else ""
        return f"SELECT {'DISTINCT ' * self.distinct}{items} FROM {table} WHERE ", tail

    def for_each_filter(self, source):
        """DuckDB's text, whose `source` has the rows that filter `n` keeps, for every `n`."""
        items = ", ".join(f"{shown(item).theirs} AS c{i}" for i, item in enumerate(self.items))
        place = (
            f"ROW_NUMBER() OVER (PARTITION BY n ORDER BY {self.order.theirs})" if self.order else 0
        )
        sql = f"SELECT n, {place} AS place, {items} FROM {source}"
        if self.keys is not None:
            sql += f" GROUP BY {', '.join(['n', *(key.theirs for key in self.keys)])}"
        if self.order:
            sql += f" QUALIFY place BETWEEN {self.offset + 1} AND {self.offset + self.limit}"
        return sql

    def of_no_rows(self):
        counts = tuple(0 if item.ours.startswith("COUNT") else None for item in self.items)
        return [counts] if self.keys == [] else []


class ShapeMaker(QueryMaker):
    def __init__(self, rng, terms):
        super().__init__(rng, terms.table, None)
        self.terms = terms
        self.id, self.mark = terms.table.columns[:2]
        self.is_long = terms.table.data.num_rows > MOST_RESULT_ROWS
        self.used = terms.some(rng, 3, stored_share=0.85)
        self.scope = Predicates(rng, terms, self.used)

    def depth(self):
        return 0

    def shape(self):
        makers = [self.totals] * 5 + [self.groups] * 2 + [self.top_rows] * 3 + [self.rows]
        return self.rng.choice(makers)()

    def aggregates(self):
        chosen = [retry(self.one_aggregate) for _ in range(self.rng.randint(0, 3))]
        return [fill("COUNT(*)"), fill("SUM({})", self.mark), *chosen]

    def one_aggregate(self):
        name = self.rng.choice(["MIN", "MAX", "MIN", "MAX", "COUNT", "SUM", "SUM", "AVG", None])
        rows = self.table.data.num_rows
        if name is None:
            return self.aggregate(self.scope, rows, may_be_inexact=False)
        if name in ("SUM", "AVG"):
            return self.numeric_aggregate(name, self.scope.number(0), rows, may_be_inexact=True)
        term = self.scope.any(0)
        return fill("COUNT({})", term) if name == "COUNT" else like(term, "{}({})", name, term)

    def totals(self):
        if self.chance(0.1):
            # A bare count has a path of its own.
            return Shape([fill("COUNT(*)")], keys=[])
        return Shape(self.aggregates(), keys=[], shows_every_row=True)

    def groups(self):
        keys = list(dict.fromkeys(self.used[: self.rng.choice([1, 1, 2])]))
        if self.is_long:
            return Shape(keys + self.aggregates(), keys, **self.cut(keys))
        if self.chance(0.25):
            return Shape(keys, keys, distinct=True)
        return Shape(keys + self.aggregates(), keys, shows_every_row=True)

    def top_rows(self):
        keys = self.used[: self.rng.choice([1, 1, 2])]
        if self.chance(0.4):
            # Rows that tie are then equal, and the bound needs no second key.
            return Shape(keys, **self.cut(keys))
        return Shape([self.id, self.rng.choice(self.used)], **self.cut([*keys, self.id]))

    def rows(self):
        items = [self.id, *self.used[: self.rng.randrange(3)]]
        if self.is_long:
            return Shape(items, **self.cut([self.id]))
        return Shape(items, shows_every_row=True)

    def cut(self, keys):
        return {
            "order": join(", ", [self.sort_key(key, key.ours) for key in keys]),
            "limit": self.rng.choice([1, 1, 2, 3, 5, 10, 40]),
            "offset": self.rng.choice([0, 0, 0, 1, 3]),
        }
