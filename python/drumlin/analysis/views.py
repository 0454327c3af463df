"""The ways in which a result shows itself: as a table, as a page, and in a line of text."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from drumlin._arguments import PathLike, path_bytes
from drumlin._frames import require
from drumlin.analysis.record import NOT_IN_JSON, Record, field_types, is_record

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


class HasTable(ABC):
    """A result whose main list is also a table. A nested field's column is like `cold_p95_ms`."""

    @abstractmethod
    def _rows(self) -> tuple[type[Record], Sequence[Record]]: ...

    def to_arrow(self) -> pyarrow.Table:
        arrow = require("pyarrow", "a result as a table")
        arrow_types = {
            bool: arrow.bool_(),
            int: arrow.int64(),
            float: arrow.float64(),
            str: arrow.string(),
            tuple[str, ...]: arrow.list_(arrow.string()),
        }
        return arrow.table(
            {
                name: arrow.array(values, arrow_types[hint])
                for name, hint, values in _columns(*self._rows())
                if hint in arrow_types
            }
        )

    def to_pandas(self) -> pandas.DataFrame:
        require("pandas", "to_pandas()")
        frame: pandas.DataFrame = self.to_arrow().to_pandas()
        return frame

    def to_polars(self) -> polars.DataFrame:
        frame: polars.DataFrame = require("polars", "to_polars()").DataFrame(self)
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)


def _columns(
    kind: type[Record], rows: Sequence[Record | None]
) -> Iterator[tuple[str, Any, list[Any]]]:
    for name, hint in field_types(kind).items():
        values = [None if row is None else getattr(row, name) for row in rows]
        if not is_record(hint):
            yield name, hint, values
            continue
        for inner, inner_hint, inner_values in _columns(hint, values):
            # An estimate's own value needs no suffix, beside "_low" and "_high".
            yield (name if inner == "value" else f"{name}_{inner}"), inner_hint, inner_values


@dataclasses.dataclass(frozen=True)
class Report(Record):
    """A result that draws itself in a notebook, and has a page of its own."""

    _page: str = dataclasses.field(repr=False, compare=False, metadata=NOT_IN_JSON)
    _fragment: str = dataclasses.field(repr=False, compare=False, metadata=NOT_IN_JSON)

    def to_html(self) -> str:
        """The page that `save` writes."""
        return self._page

    def save(self, path: PathLike) -> None:
        """Writes one HTML file that needs no network. An old file is replaced whole, or kept."""
        from drumlin import _native

        _native.write_whole_file(path_bytes(path), self._page)

    def _repr_html_(self) -> str:
        return self._fragment


def summary(result: Record, subject: str | None, *parts: str) -> str:
    """One line, such as "<Advice for 'orders': keep; 3 candidates>". Empty parts are left out."""
    about = "" if subject is None else f" for {subject!r}"
    return f"<{type(result).__name__}{about}: {'; '.join(filter(None, parts))}>"
