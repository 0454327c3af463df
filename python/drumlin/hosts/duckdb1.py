"""A source for DuckDB 1, which hands filters only to a pyarrow dataset, as a pyarrow expression.

The expression has DuckDB's meaning, not pyarrow's. A source cannot refuse it, and DuckDB does not
check comparisons again, so whatever has no exact translation is an error.
"""

import ctypes
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.dataset

from drumlin.hosts.feed import Feed
from drumlin.hosts.operand import NEGATED, Operand
from drumlin.hosts.predicate import EVERY_ROW, NO_ROW, Predicate, UnrecognisedError, connective
from drumlin.hosts.values import NANOSECONDS_IN, Exact, values_of

_OPERATORS = {
    "equal": "=",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}
_CONNECTIVES = {"and_kleene": "AND", "or_kleene": "OR"}


@dataclass(frozen=True)
class _Call:
    function: str
    arguments: list["_Call | Operand | pa.Array"]  # With its options last, if it has any.


def _metadata_in_order(schema: pa.Schema) -> Iterator[tuple[str, str]]:
    """Schema.metadata keeps one value for each key. The C interface has them all."""
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    capsule = schema.__arrow_c_schema__()
    # An ArrowSchema starts with pointers to its format, name and metadata.
    address = (ctypes.c_size_t * 3).from_address(pointer_of(capsule, b"arrow_schema"))[2]

    def count() -> int:
        nonlocal address
        address += 4
        return ctypes.c_int32.from_address(address - 4).value

    def text() -> str:
        nonlocal address
        size = count()
        address += size
        return ctypes.string_at(address - size, size).decode()

    for _ in range(count()):
        yield text(), text()


def _cut_to_microseconds(value: Exact) -> tuple[Exact, Exact]:
    """The edges of a division that rounds towards zero."""
    step = NANOSECONDS_IN["us"]
    return value if value > 0 else value - step + 1, value + step if value >= 0 else value + 1


def _column(field: pa.Field) -> Operand:
    column = Operand.of(field)
    if field.type == pa.timestamp("ns", "UTC"):  # DuckDB 1 has no such type.
        return column.through(_cut_to_microseconds, field.type)
    return column


def _parse(expression: pyarrow.dataset.Expression, schema: pa.Schema) -> object:
    """Only its pickled form is complete: an Arrow file of constants, with the tree as metadata."""
    constants = pa.ipc.open_file(expression.__reduce__()[1][0]).get_batch(0)
    open_calls = [_Call("", [])]
    for key, text in _metadata_in_order(constants.schema):
        if key == "call":
            open_calls.append(_Call(text, []))
        elif key == "end":
            call = open_calls.pop()
            open_calls[-1].arguments.append(call)
        elif key == "field_ref":
            open_calls[-1].arguments.append(_column(schema.field(text)))
        elif key in ("literal", "options"):
            open_calls[-1].arguments.append(constants.column(int(text)))
        else:
            raise UnrecognisedError(key)
    return open_calls[0].arguments[0]


def _rows_where(node: object, truth: bool = True) -> Predicate:
    match node:
        case _Call(function, parts) if function in _CONNECTIVES:
            return connective(_CONNECTIVES[function], truth, [_rows_where(p, truth) for p in parts])
        case _Call("invert", [inner]):
            return _rows_where(inner, not truth)
        case _Call("is_null" | "is_valid" as test, [Operand() as column, *_]):
            return column.is_null(truth == (test == "is_null"))
        case _Call("is_nan", [Operand() as column]):
            return column.is_in([math.nan], truth)
        case _Call("is_in", [Operand() as column, pa.StructArray() as options]) if truth:
            # DuckDB checks IN again. Its dates and times went through `datetime`, and may be cut.
            if pa.types.is_temporal(column.stored):
                return EVERY_ROW
            return column.is_in(values_of(options.field("value_set").flatten()))
        case _Call(function, [Operand() as column, pa.Array() as one]) if function in _OPERATORS:
            operator = _OPERATORS[function] if truth else NEGATED[_OPERATORS[function]]
            return NO_ROW if one.null_count else column.compare(operator, values_of(one)[0])
        case pa.BooleanArray() if node[0].as_py() is not truth:
            return NO_ROW
        case pa.BooleanArray():
            raise UnrecognisedError("`<= 'NaN'`, which arrives without its column")
    raise UnrecognisedError(node.function if isinstance(node, _Call) else "its form")


@dataclass(frozen=True)
class _Scanner:
    """All that DuckDB uses of a pyarrow scanner. A real one would read ahead on more threads."""

    reader: pa.RecordBatchReader

    def to_reader(self) -> pa.RecordBatchReader:
        return self.reader


class Dataset(pyarrow.dataset.Dataset):  # type: ignore[misc]
    """It has no native part, so the inherited methods crash. Only DuckDB may see it."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    @property
    def schema(self) -> pa.Schema:
        return self._feed.schema

    def scanner(
        self, columns: Sequence[str] | None = None, filter: pyarrow.dataset.Expression | None = None
    ) -> _Scanner:
        try:
            rows = EVERY_ROW if filter is None else _rows_where(_parse(filter, self.schema))
        except UnrecognisedError as error:
            raise NotImplementedError(
                f"Drumlin cannot apply DuckDB's filter {filter}, because of {error}. DuckDB 2 can."
            ) from None
        stream = self._feed.stream(self.schema.names if columns is None else columns, rows)
        return _Scanner(pa.RecordBatchReader.from_stream(stream))
