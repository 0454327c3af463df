"""What connections, results, tables and scans have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

from drumlin import _frames
from drumlin._plain_text import printable
from drumlin.errors import ArgumentTypeError, wrong_type

if TYPE_CHECKING:
    import pyarrow

_Self = TypeVar("_Self", bound="Handle")

# By the numbers of TypeFamily in drumlin/result.h.
_FAMILIES = (
    "null",
    "boolean",
    "integer",
    "decimal",
    "floating",
    "date",
    "time",
    "timestamp",
    "varchar",
    "binary",
)


class Column(NamedTuple):
    """A column's name, its SQL type such as "DECIMAL(15,2)", and its family such as "decimal"."""

    name: str
    type: str
    family: str


class Progress(NamedTuple):
    """Rows written or scanned so far, and the share of the job that is done, if that is known."""

    rows: int
    fraction: float | None


ProgressCallback = Callable[[Progress], object]


def check_callback(callback: ProgressCallback | None) -> None:
    if callback is not None and not callable(callback):
        raise wrong_type("on_progress", "callable or None", callback)


def to_columns(native: list[tuple[str, str, int]]) -> list[Column]:
    return [Column(name, sql_type, _FAMILIES[family]) for name, sql_type, family in native]


def to_profile(text: str) -> dict[str, Any]:
    import json

    profile: dict[str, Any] = json.loads(text)
    return profile


class Handle:
    """Something of the engine's that is open until it is closed or collected."""

    _native: Any

    @property
    def closed(self) -> bool:
        return bool(self._native.closed())

    def close(self) -> None:
        """Frees it now. Any later use is an error, but for closing it again."""
        self._native.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError(
            f"a drumlin.{type(self).__name__} cannot be pickled or copied; pass the database's "
            "path and connect again, or pass rows from to_arrow()"
        )


class Tabular(Handle):
    """A handle whose rows have a schema."""

    @property
    def columns(self) -> list[Column]:
        return to_columns(self._native.columns())

    @property
    def schema(self) -> pyarrow.Schema:
        return _frames.require("pyarrow", "schema").schema(self)

    def __arrow_c_schema__(self) -> object:
        return self._native.schema()

    def _describe(self, details: str) -> str:
        shown = [f"{printable(column.name)} {column.type}" for column in self.columns]
        if len(shown) > 8:
            shown[6:] = [f"and {len(shown) - 6} more"]
        return f"<drumlin.{type(self).__name__}{details} ({', '.join(shown)})>"
