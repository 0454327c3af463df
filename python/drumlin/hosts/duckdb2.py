"""A source for DuckDB 2, which offers each term of a filter and applies those that are refused.

It does not check an accepted term again, so only exact translations are accepted. The protocol is
not among DuckDB's public names. Its public one, a pyarrow dataset, withholds `x > 1` on floats.
"""

import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
from duckdb._sources import ArrowScanSource
from duckdb._sources.nodes import Binary, Col, In, Lit, Node, Postfix, Unary

from drumlin.hosts.feed import Feed
from drumlin.hosts.operand import NEGATED, Operand
from drumlin.hosts.predicate import Predicate, UnrecognisedError, all_of, connective
from drumlin.hosts.values import NANOSECONDS_IN, Value

_EPOCH = datetime.datetime(1970, 1, 1)
_TYPE_NAMES = {
    pa.bool_(): "BOOLEAN",
    pa.int8(): "TINYINT",
    pa.int16(): "SMALLINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float32(): "FLOAT",
    pa.float64(): "DOUBLE",
    pa.date32(): "DATE",
    pa.time64("us"): "TIME",
    pa.timestamp("us"): "TIMESTAMP",
    pa.timestamp("us", "UTC"): "TIMESTAMP WITH TIME ZONE",
    pa.string(): "VARCHAR",
    pa.binary(): "BLOB",
}


def _since_epoch(moment: datetime.datetime) -> int:
    return (moment - _EPOCH) // datetime.timedelta(microseconds=1) * NANOSECONDS_IN["us"]


def _value(node: Node, kind: pa.DataType) -> Value:
    is_decimal = pa.types.is_decimal(kind)
    name = f"DECIMAL({kind.precision},{kind.scale})" if is_decimal else _TYPE_NAMES.get(kind)
    if isinstance(node, Lit) and node.type == name:
        match node.value:
            case int(microseconds) if pa.types.is_timestamp(kind):
                return microseconds * NANOSECONDS_IN["us"]
            case datetime.datetime(tzinfo=None) as moment:
                return _since_epoch(moment)
            case datetime.date() as day if name == "DATE":
                return _since_epoch(datetime.datetime.combine(day, _EPOCH.time()))
            case datetime.time(tzinfo=None) as time:
                return _since_epoch(datetime.datetime.combine(_EPOCH, time))
            case Decimal() as number:
                return Fraction(number)
            case int() | float() | str() | bytes() as plain if not pa.types.is_temporal(kind):
                return plain
    raise UnrecognisedError(f"a constant for a column of type {kind}")


def _chain(node: Node, word: str) -> Iterator[Node]:
    """The parts of a run of ANDs or of ORs, which may be longer than Python's stack is deep."""
    pending = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, Binary) and part.op == word:
            pending += [part.right, part.left]
        else:
            yield part


def rows_where(node: Node, schema: pa.Schema, truth: bool = True) -> Predicate:
    match node:
        case Binary(op="AND" | "OR" as word):
            parts = [rows_where(part, schema, truth) for part in _chain(node, word)]
            return connective(word, truth, parts)
        case Unary(op="NOT", operand=inner):
            return rows_where(inner, schema, not truth)
        case Postfix(op="IS NULL" | "IS NOT NULL" as test, operand=Col(parts=(name,))):
            return Operand.of(schema.field(name)).is_null(truth == (test == "IS NULL"))
        case Binary(op=operator, left=Col(parts=(name,)), right=constant) if operator in NEGATED:
            column = Operand.of(schema.field(name))
            value = _value(constant, column.seen)
            return column.compare(operator if truth else NEGATED[operator], value)
        case In(operand=Col(parts=(name,)), values=constants):
            column = Operand.of(schema.field(name))
            return column.is_in([_value(constant, column.seen) for constant in constants], truth)
    raise UnrecognisedError(type(node).__name__)


class Source(ArrowScanSource):
    schema_is_stable = True

    def __init__(self, feed: Feed) -> None:
        super().__init__(feed.table)
        self._feed = feed
        self._rows = feed.table.rows

    def __arrow_c_schema__(self) -> object:
        return self._feed.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """DuckDB calls `stream` instead, but takes no object that lacks this."""
        return self.stream(None, ())[0]

    def rows(self) -> int:
        return self._rows

    def accepts(self, predicate: Node) -> bool:
        try:
            rows_where(predicate, self._feed.schema)
        except (UnrecognisedError, RecursionError):
            return False
        return True

    def stream(self, columns: Sequence[int] | None, filters: Sequence[Node]) -> tuple[object, bool]:
        schema = self._feed.schema
        names = schema.names if columns is None else [schema.field(i).name for i in columns]
        rows = all_of(rows_where(node, schema) for node in filters)
        return self._feed.stream(names, rows).__arrow_c_stream__(), columns is not None
