"""The targets, and the ratios that are held against them."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from bench.speed.contenders import KINDS
from bench.speed.figures import Case, QueryFigures

OVER_DUCKDB = 5.0
OVER_FASTEST = 3.0
LEAST_OVER_FASTEST = 1.0
BANDWIDTH_SHARE = 0.7
WIDE_BITS = 16
# Of perfect scaling: 1.8 times one thread's speed on two.
THREAD_EFFICIENCY = 0.9
MOST_GROWTH = 11.0


def mean(values: Iterable[float | None]) -> float | None:
    """The geometric mean of those that there are."""
    known = [value for value in values if value is not None]
    return statistics.geometric_mean(known) if known else None


def warm_ms(query: QueryFigures, engine: str) -> float | None:
    return query.warm[engine].ms if engine in query.warm else None


def fastest_peer(query: QueryFigures) -> str | None:
    times = {name: t.ms for name, t in query.warm.items() if t.ms and name != "drumlin"}
    return min(times, key=times.__getitem__, default=None)


def speed_up(query: QueryFigures, peer: str | None) -> float | None:
    ours, theirs = warm_ms(query, "drumlin"), warm_ms(query, peer or "")
    return theirs / ours if ours and theirs else None


def over_fastest(query: QueryFigures) -> float | None:
    return speed_up(query, fastest_peer(query))


def timed_engines(case: Case) -> list[str]:
    return [name for name in KINDS if any(name in query.warm for query in case.queries.values())]


@dataclass(frozen=True)
class Standing:
    over_duckdb: float | None
    over_fastest: float | None
    ranked: list[tuple[float, str]]  # Each query's ratio to its fastest peer, the least first.

    @property
    def slower(self) -> list[tuple[float, str]]:
        return [(ratio, label) for ratio, label in self.ranked if ratio < LEAST_OVER_FASTEST]


def standing(case: Case) -> Standing:
    ratios = {label: over_fastest(query) for label, query in case.queries.items()}
    return Standing(
        mean(speed_up(query, "duckdb") for query in case.queries.values()),
        mean(ratios.values()),
        sorted((ratio, label) for label, ratio in ratios.items() if ratio),
    )
