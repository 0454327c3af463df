"""What every result shares: it mirrors the command line's JSON, and cannot be changed."""

from __future__ import annotations

import dataclasses
import functools
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

R = TypeVar("R", bound="Record")
V = TypeVar("V")

# The metadata of a field that the command line's JSON does not have.
NOT_IN_JSON = {"in_json": False}


class FrozenMapping(Mapping[str, V]):
    """Unlike a MappingProxyType, it can be pickled and hashed."""

    def __init__(self, items: Mapping[str, V]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> V:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


@dataclasses.dataclass(frozen=True)
class Record:
    """Its attributes are named as in the command line's JSON. Lists are tuples here."""

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints, as new dicts and lists."""
        return {
            field.name: _plain(getattr(self, field.name))
            for field in dataclasses.fields(self)
            if field.metadata.get("in_json", True)
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return dict(value) if isinstance(value, Mapping) else value


def _field_types(kind: type[Record]) -> dict[str, Any]:
    """The type of each field, in order, without its `| None`."""

    def required(hint: Any) -> Any:
        return get_args(hint)[0] if isinstance(hint, types.UnionType) else hint

    hints = get_type_hints(kind)
    return {field.name: required(hints[field.name]) for field in dataclasses.fields(kind)}


field_types: Callable[..., dict[str, Any]] = functools.cache(_field_types)


def is_record(hint: Any) -> bool:
    return get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, Record)


def build(kind: type[R], fields: Mapping[str, Any]) -> R:
    """The inverse of to_dict, given also the fields that it leaves out."""
    hints = field_types(kind)
    return kind(**{name: _typed(hints[name], value) for name, value in fields.items()})


def _typed(hint: Any, value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_typed(get_args(hint)[0], item) for item in value)
    if isinstance(value, dict):
        return build(hint, value) if is_record(hint) else FrozenMapping(value)
    return value
