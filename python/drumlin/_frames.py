"""Arrow data to and from pyarrow, Polars and pandas, each imported only when it is asked for."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterator
from typing import Any

from drumlin.errors import wrong_type

# Of 0001-01-01 and 9999-12-31, since 1970.
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896


class Exported:
    """A stream's capsule as Arrow's consumers take it. It can be consumed once."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def require(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        message = f"{purpose} needs {module}; install it with: pip install {module}"
        raise ModuleNotFoundError(message, name=module) from None


def to_pandas(table: Any, arrow_dtypes: bool) -> Any:
    """A DataFrame with pandas' usual dtypes, except where those would change a value."""
    import pandas

    columns = {}
    for number, column in enumerate(table.columns):
        dtype = pandas.ArrowDtype(column.type) if arrow_dtypes else _exact_dtype(column, pandas)
        columns[number] = column.to_pandas(types_mapper={column.type: dtype}.get)
    frame = pandas.DataFrame(columns, index=pandas.RangeIndex(table.num_rows), copy=False)
    frame.columns = table.column_names  # They may repeat.
    return frame


def _exact_dtype(column: Any, pandas: Any) -> Any:
    """None if pyarrow's own choice keeps every value."""
    import pyarrow.compute as pc
    from pyarrow import types

    kind = column.type
    if types.is_integer(kind) and column.null_count:
        return pandas.api.types.pandas_dtype(f"Int{kind.bit_width}")
    if types.is_boolean(kind) and column.null_count:
        return pandas.BooleanDtype()
    if types.is_floating(kind):
        is_lossy = column.null_count and pc.any(pc.is_nan(column)).as_py()
    elif types.is_time(kind):
        is_lossy = kind.unit == "ns" and pc.max(pc.nanosecond(column)).as_py()
    elif types.is_date(kind):
        least, most = (bound.as_py() or 0 for bound in pc.min_max(column.cast("int32")).values())
        is_lossy = least < _FIRST_DAY or most > _LAST_DAY
    else:
        is_lossy = False
    return pandas.ArrowDtype(kind) if is_lossy else None


class Source:
    """The capsules of what is to be loaded, and any exception that reading it has raised."""

    def __init__(self, source: Any) -> None:
        self.raised: list[BaseException] = []
        pandas, pyarrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
        if pandas and isinstance(source, pandas.DataFrame):
            source = _from_pandas(source)
        elif pyarrow and isinstance(source, pyarrow.RecordBatchReader):
            source = source.from_batches(source.schema, _watched(source, self.raised))
        if hasattr(source, "__arrow_c_stream__"):
            self.capsules = source.__arrow_c_stream__()
        elif hasattr(source, "__arrow_c_array__"):
            schema, array = source.__arrow_c_array__()
            self.capsules = (schema, array)
        else:
            expected = "a path, a list of paths, or Arrow data (with __arrow_c_stream__)"
            raise wrong_type("the source", expected, source)


def _watched(reader: Any, raised: list[BaseException]) -> Iterator[Any]:
    """Keeps the exception, of which Arrow's C interface passes on only a text."""
    batches = iter(reader)
    while True:
        try:
            batch = next(batches, None)
        except BaseException as error:
            raised.append(error)
            raise
        if batch is None:
            return
        yield batch


def _from_pandas(frame: Any) -> Any:
    """Levels of the index become columns if they have names. Others only number the rows."""
    pyarrow = require("pyarrow", "loading a pandas DataFrame")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return pyarrow.Table.from_pandas(
        frame.reset_index(named) if named else frame, preserve_index=False
    )
