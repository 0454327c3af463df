"""Times functions in turns, so that all see the same noise."""

import statistics
import time
from collections.abc import Callable, Sequence


def medians_ms(turns: Sequence[Callable[[], object]], runs: int) -> list[float]:
    """Freeing a result is not timed."""
    times: list[list[float]] = [[] for _ in turns]
    for _ in range(runs):
        for run, found in zip(turns, times, strict=True):
            start = time.perf_counter()
            result = run()
            found.append((time.perf_counter() - start) * 1000)
            del result
    return [statistics.median(found) for found in times]
