"""Prints the figures as Markdown tables, beside their targets."""

import collections
import operator
from collections.abc import Callable, Sequence

from bench.printing import MEGABYTE, print_table
from bench.speed import verdicts
from bench.speed.contenders import KINDS
from bench.speed.figures import Case, ColumnScan, QueryFigures
from bench.speed.verdicts import mean

MEAN = "**geometric mean**"
Group = list[QueryFigures]


def _number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _ms(value: float | None) -> str:
    return _number(value, 2 if value and value < 10 else 1)


def _megabytes(count: float | None) -> str:
    return "" if count is None else f"{count / MEGABYTE:.0f}"


def _judged(
    value: float | None, target: float, meets: Callable[[float, float], bool] = operator.ge
) -> str:
    return "" if value is None else f"{value:.2f}{'' if meets(value, target) else ' MISSED'}"


def _groups(case: Case, has: Callable[[QueryFigures], object]) -> list[tuple[str, Group]]:
    """The queries that have some figure, by name."""
    groups = collections.defaultdict(list)
    for query in filter(has, case.queries.values()):
        groups[query.name].append(query)
    return [(f"{name} ({len(g)})" if g[1:] else name, g) for name, g in groups.items()]


def _with_total(groups: list[tuple[str, Group]]) -> list[tuple[str, Group]]:
    return [*groups, (MEAN, [query for _, group in groups for query in group])]


def _print_loads(case: Case) -> None:
    rows = []
    for name, kind in KINDS.items():
        load = case.loads.get(name)
        if name in case.versions:
            loaded = ["", "", ""]
            if load:
                size = _megabytes(load.disk_bytes) or "in memory"
                loaded = [_number(load.seconds), _megabytes(load.peak_bytes), size]
            peak = _megabytes(case.peak_bytes.get(name))
            rows.append([f"{kind.title} {case.versions[name]}", *loaded, peak])
    header = ["load, s", "load's peak RSS, MB", "size on disk, MB", "queries' peak RSS, MB"]
    print_table(["engine", *header], rows)


def _print_warm(case: Case) -> None:
    def row(name: str, group: Group) -> list[str]:
        failures = {
            f"{KINDS[engine].title} {timing.failure.partition(':')[0]}"
            for query in group
            for engine, timing in query.warm.items()
            if timing.failure
        }
        return [
            name,
            *(_ms(mean(verdicts.warm_ms(query, engine) for query in group)) for engine in engines),
            _number(mean(verdicts.speed_up(query, "duckdb") for query in group)),
            _number(mean(map(verdicts.over_fastest, group))),
            "" if name == MEAN else ", ".join(sorted(failures)) or "same",
        ]

    engines = verdicts.timed_engines(case)
    if not engines:
        return
    times = [f"{KINDS[engine].title}, ms" for engine in engines]
    rows = [row(*group) for group in _with_total(_groups(case, lambda query: query.warm))]
    print_table(["warm", *times, "over DuckDB", "over fastest", "answers"], rows)
    print(f"\nTimed runs of each query: {case.runs}. Drumlin used {case.simd_target}.")
    if any(len({t.run for t in query.warm.values()}) > 1 for query in case.queries.values()):
        print("Some peers' times are from an earlier run, so they were not interleaved.")
    if slower := verdicts.standing(case).slower:
        print("Slower than a peer:", ", ".join(f"{label} {ratio:.2f}" for ratio, label in slower))


def _print_failures(case: Case) -> None:
    for label, query in case.queries.items():
        timings = [*query.warm.items(), *query.cold.items()]
        for engine, failure in sorted({(e, t.failure) for e, t in timings if t.failure}):
            print(f"\n{label}: {KINDS[engine].title} {failure}")


def _print_filters(case: Case, memory: float) -> None:
    def is_filter(query: QueryFigures) -> bool:
        """In a suite without classes, every query counts."""
        is_timed = query.bytes_scanned and verdicts.warm_ms(query, "drumlin")
        return bool(is_timed) and (query.name.startswith("filter/") or "/" not in query.name)

    def row(name: str, group: Group) -> list[str]:
        size = mean(query.bytes_scanned for query in group)
        ms = mean(verdicts.warm_ms(query, "drumlin") for query in group)
        assert size and ms
        rate = size / ms * 1000
        figures = [_number(size / MEGABYTE, 1), _ms(ms), _number(rate / 1e9, 1)]
        return [name, *figures, _number(rate / memory)]

    if rows := [row(*group) for group in _groups(case, is_filter)]:
        print_table(["filter", "scanned, MB", "ms", "GB/s", "of memory's"], rows)


def _print_column_scans(case: Case, memory: float) -> None:
    def bits(scan: ColumnScan) -> float:
        return 8 * scan.bytes_scanned / case.rows

    def row(name: str, scan: ColumnScan) -> list[str]:
        rate = scan.bytes_scanned / scan.ms * 1000
        share, ns = _number(rate / memory), _number(scan.ms * 1e6 / case.rows, 3)
        if bits(scan) < verdicts.WIDE_BITS:
            ns += " MISSED" if wide_ms and scan.ms > min(wide_ms) else ""
        elif scan.bytes_scanned > case.cpu_cache_bytes:
            share = _judged(rate / memory, verdicts.BANDWIDTH_SHARE)
        size = _number(scan.bytes_scanned / MEGABYTE, 1)
        return [name, _number(bits(scan), 1), size, _number(rate / 1e9, 1), share, ns]

    scans = sorted(case.column_scans.items(), key=lambda item: item[1].bytes_scanned)
    wide_ms = [scan.ms for _, scan in scans if bits(scan) >= verdicts.WIDE_BITS]
    if scans:
        header = ["column < median", "bits a row", "MB", "GB/s", "of memory's", "ns a row"]
        print_table(header, [row(*scan) for scan in scans])
        print(
            f"\nThe target is {verdicts.BANDWIDTH_SHARE} of memory's rate, from "
            f"{verdicts.WIDE_BITS} bits a row and {_megabytes(case.cpu_cache_bytes)} MB, the CPU's "
            "cache. A narrower column should take no longer a row than any wide one."
        )


def _print_cold(case: Case) -> None:
    def row(name: str, group: Group) -> list[str]:
        return [name, *(_ms(mean(q.cold[e].ms for q in group if e in q.cold)) for e in engines)]

    engines = [name for name in KINDS if any(name in q.cold for q in case.queries.values())]
    if engines:
        rows = [row(*group) for group in _with_total(_groups(case, lambda query: query.cold))]
        print_table(["cold", *(f"{KINDS[engine].title}, ms" for engine in engines)], rows)


def _print_threads(case: Case) -> None:
    def row(name: str, group: Group) -> list[str]:
        one, many = (mean(q.by_threads[i] for q in group if q.by_threads) for i in range(2))
        assert one and many
        apart = mean(query.side_by_side_ms for query in group)
        allowed = case.threads * one / apart if apart else None
        return [name, _ms(one), _ms(many), _judged(one / many, target), _number(allowed)]

    target = verdicts.THREAD_EFFICIENCY * case.threads
    if groups := _groups(case, lambda query: query.by_threads):
        header = ["threads", "1, ms", f"{case.threads}, ms", f"speed-up, target {target:g}"]
        print_table([*header, "by processes"], [row(*group) for group in _with_total(groups)])


def _print_growth(case: Case) -> None:
    def row(name: str, group: Group) -> list[str]:
        found = [query.growth for query in group if query.growth]
        small, large = (mean(growth.ms[i] for growth in found) for i in range(2))
        assert small and large
        worst = max(found, key=lambda growth: growth.peak_bytes[1] - growth.cached_bytes[1])
        beyond = [worst.peak_bytes[i] - worst.cached_bytes[i] for i in range(2)]
        sizes = [worst.peak_bytes[1], worst.cached_bytes[1], beyond[1], beyond[0]]
        ratio = _judged(large / small, verdicts.MOST_GROWTH, operator.le)
        memory = [""] * len(sizes) if name == MEAN else map(_megabytes, sizes)
        return [name, _ms(small), _ms(large), ratio, *memory]

    if groups := _groups(case, lambda query: query.growth):
        times = ["1x, ms", "10x, ms", f"ratio, at most {verdicts.MOST_GROWTH:g}"]
        memory = ["peak RSS, MB", "cache, MB", "the rest, MB", "the rest at 1x, MB"]
        print_table(["ten times the rows", *times, *memory], [row(*g) for g in _with_total(groups)])


def print_case(case: Case) -> None:
    print(f"\n### {case.suite}, {case.layout}\n")
    print(f"{case.machine}. {case.rows:,} rows, threads: {case.threads}.")
    _print_loads(case)
    _print_warm(case)
    if memory := case.memory_bytes_per_second:
        print(f"\nThese threads read memory at {memory / 1e9:.1f} GB/s.")
        _print_filters(case, memory)
        _print_column_scans(case, memory)
    _print_cold(case)
    _print_threads(case)
    _print_growth(case)
    _print_failures(case)


def print_summary(cases: Sequence[Case]) -> None:
    rows = []
    for case in cases:
        found = verdicts.standing(case)
        if found.ranked:
            least, label = found.ranked[0]
            rows.append(
                [
                    f"{case.suite}, {case.layout}",
                    str(len(verdicts.timed_engines(case)) - 1),
                    _judged(found.over_duckdb, verdicts.OVER_DUCKDB),
                    _judged(found.over_fastest, verdicts.OVER_FASTEST),
                    _judged(least, verdicts.LEAST_OVER_FASTEST),
                    label,
                    f"{len(found.slower)} of {len(found.ranked)}",
                ]
            )
    if rows:
        targets = (verdicts.OVER_DUCKDB, verdicts.OVER_FASTEST, verdicts.LEAST_OVER_FASTEST)
        rows.append(["**target**", "", *map(_number, targets), "", "0"])
        print("\n### Summary")
        header = ["peers", "over DuckDB", "over fastest", "least", "its query", "slower"]
        print_table(["warm, geometric means", *header], rows)
