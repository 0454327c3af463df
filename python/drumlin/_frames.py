"""Arrow data to and from pyarrow, Polars and pandas, each imported only when it is asked for."""

from __future__ import annotations

import importlib
import itertools
import sys
from collections.abc import Iterator
from typing import Any

from drumlin.errors import DataError, warn, wrong_type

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
        if _is_instance(source, "pandas", "DataFrame"):
            source = _from_pandas(source)
        elif _is_instance(source, "polars", "DataFrame"):
            _refuse_objects(source.schema)
        elif _is_instance(source, "polars", "LazyFrame"):
            source = _from_lazy_frame(source)
        elif _is_instance(source, "pyarrow.dataset", "Dataset"):
            source = source.scanner().to_reader()
        elif _is_instance(source, "pyarrow.dataset", "Scanner"):
            source = source.to_reader()
        if _is_instance(source, "pyarrow", "RecordBatchReader"):
            source = source.from_batches(source.schema, _watched(source, self.raised))
        if hasattr(source, "__arrow_c_stream__"):
            self.capsules = source.__arrow_c_stream__()
        elif hasattr(source, "__arrow_c_array__"):
            schema, array = source.__arrow_c_array__()
            self.capsules = (schema, array)
        else:
            expected = "a path, a list of paths, or Arrow data (with __arrow_c_stream__)"
            raise wrong_type("the source", expected, source)


def _is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: no value can be of a module that is not loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _refuse_objects(schema: Any) -> None:
    """Polars exports their addresses, as if they were bytes."""
    for name, kind in schema.items():
        if kind == sys.modules["polars"].Object:
            raise DataError(f'column "{name}" holds Python objects; convert it first')


def _from_lazy_frame(frame: Any) -> Any:
    """Runs the query as it is loaded, so its rows need not fit in memory."""
    pyarrow = require("pyarrow", "loading a Polars LazyFrame")
    schema = frame.collect_schema()
    _refuse_objects(schema)
    batches = (b for part in frame.collect_batches() for b in part.to_arrow().to_batches())
    empty = sys.modules["polars"].DataFrame(schema=schema)
    return pyarrow.RecordBatchReader.from_batches(empty.to_arrow().schema, batches)


def _watched(reader: Any, raised: list[BaseException]) -> Iterator[Any]:
    """Keeps the exception, of which Arrow's C interface passes on only a text."""
    try:
        schema = reader.schema
        for batch in reader:
            if not batch.schema.equals(schema):
                _require_same_columns(batch.schema, schema)
            yield batch  # A signal's handler may raise here, as the generator resumes.
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
        raise


def _require_same_columns(found: Any, promised: Any) -> None:
    """pyarrow exports any batch that a generator gives, and the C interface carries no types."""
    for given, wanted in itertools.zip_longest(found, promised):
        if not (given and wanted and (given.name, given.type) == (wanted.name, wanted.type)):
            has, needs = (f'"{f.name}" ({f.type})' if f else "no column" for f in (given, wanted))
            raise DataError(f"a batch has {has} where its reader's schema has {needs}")


def _from_pandas(frame: Any) -> Any:
    """Levels of the index become columns if they have names. Others mostly number the rows."""
    pyarrow = require("pyarrow", "loading a pandas DataFrame")
    columns = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and values.dtype.kind not in "iu" and len(values):
            warn("the frame's index has no name, and is not loaded; rename_axis() would keep it")
        elif name is not None and name not in frame.columns:
            columns.append((name, values))
    columns += frame.items()
    arrays = []
    for name, values in columns:
        try:
            arrays.append(pyarrow.array(values, from_pandas=True))
        except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
            raise DataError(f'column "{name}" has no Arrow type: {error}') from error
    return pyarrow.table(arrays, [str(name) for name, _ in columns])
