"""A set of a table's rows, as a tree of AND and OR that renders to a scan's filter.

There is no NOT. A translator asks of each host expression either where it is true or where it is
false, so NULL needs no third value here, and a part that is too wide only widens the whole.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, cast


class UnrecognisedError(Exception):
    """A host's expression has no known meaning in Drumlin's SQL."""


@dataclass(frozen=True)
class Term:
    sql: str
    parameters: tuple[object, ...] = ()


@dataclass(frozen=True)
class Junction:
    word: Literal["AND", "OR"]
    parts: tuple["Predicate", ...]


Predicate = Term | Junction
EVERY_ROW = Junction("AND", ())
NO_ROW = Junction("OR", ())


def _join(identity: Junction, predicates: Iterable[Predicate]) -> Predicate:
    parts: list[Predicate] = []
    for predicate in predicates:
        if isinstance(predicate, Term):
            parts.append(predicate)
        elif predicate.word == identity.word:
            parts += predicate.parts
        elif predicate.parts:
            parts.append(predicate)
        else:
            return predicate
    return parts[0] if len(parts) == 1 else Junction(identity.word, tuple(parts))


def all_of(predicates: Iterable[Predicate]) -> Predicate:
    return _join(EVERY_ROW, predicates)


def any_of(predicates: Iterable[Predicate]) -> Predicate:
    return _join(NO_ROW, predicates)


def connective(word: str, truth: bool, parts: Iterable[Predicate]) -> Predicate:
    """Where an AND or an OR has the value `truth`, given where each of its parts has it."""
    return all_of(parts) if (word == "AND") == truth else any_of(parts)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def render(predicate: Predicate) -> Term:
    """The whole as one condition, with a `?` for each parameter."""
    if isinstance(predicate, Term):
        return predicate
    if not predicate.parts:
        return Term("TRUE" if predicate.word == "AND" else "FALSE")
    terms = [render(part) for part in predicate.parts]
    sql = f" {predicate.word} ".join(term.sql for term in terms)
    return Term(f"({sql})", tuple(value for term in terms for value in term.parameters))


def fixed_strings(predicate: Predicate, names: Iterable[str]) -> dict[str, str | bytes]:
    """Those of the columns that hold one string in all of its rows, each with that string."""
    is_conjunction = isinstance(predicate, Junction) and predicate.word == "AND"
    parts = cast(Junction, predicate).parts if is_conjunction else (predicate,)
    equalities = {f"{quoted(name)} = ?": name for name in names}
    return {
        equalities[part.sql]: part.parameters[0]
        for part in parts
        if isinstance(part, Term)
        and part.sql in equalities
        and isinstance(part.parameters[0], str | bytes)
    }
