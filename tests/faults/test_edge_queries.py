"""Random queries over edge values: pruned, unpruned, cached, cuda-host and DuckDB agree.

docs/reference/development.md describes the environment variables that set the seed and the size.
"""

import os
from contextlib import closing

import pytest

from tests import soak
from tests.sql.random_queries.edges.trial import AGREED, SHORT_RUN, TABLE_BATCHES, Trial

QUERIES = int(os.environ.get("DRUMLIN_QUERIES", soak.size(SHORT_RUN["queries"], 1_000_000)))
ONLY_QUERY = os.environ.get("DRUMLIN_QUERY")
MISMATCHES_SHOWN = 100
# Agreement proves little about a path that few queries take. Each is well below what a long run
# has, so that a short one passes on any seed.
LEAST_SHARES = {
    "kept some rows, but not all": 0.4,
    "pruned a partition": 0.4,
    "pruned a block": 0.05,
    "answered a partition from statistics": 0.04,
    "read every block with pruning off": 0.98,
    "ran on the device": 0.35,
    "ran, and then reused the result": 0.99,
    "predicates split their table": 0.3,
}
MOST_LEFT_OUT = 0.05


def test_all_ways_agree(tmp_path, capsys):
    with closing(Trial(soak.SEED, tmp_path / "db")) as trial:
        if ONLY_QUERY:
            mismatches = trial.mismatches_of(int(ONLY_QUERY))
        else:
            batches = soak.size(SHORT_RUN["table_batches"], TABLE_BATCHES)
            mismatches = trial.mismatches(QUERIES, batches)
        for count, mismatch in enumerate(mismatches):
            # At once, so that a long run which is stopped has not been in vain.
            with capsys.disabled():
                print(
                    f"\nDRUMLIN_SEED={soak.SEED} DRUMLIN_QUERY={mismatch.number} "
                    "./dev run pytest tests/faults/test_edge_queries.py"
                )
                if count < MISMATCHES_SHOWN:
                    print(mismatch.description, flush=True)

    counts = +trial.counts
    for what, count in sorted(counts.items(), key=lambda item: -item[1]):
        soak.tally(f"edge queries: {what}", count)
    if counts["mismatches"]:
        pytest.fail(f"{counts['mismatches']} queries disagree: see above", pytrace=False)
    assert counts[AGREED] > 0
    if counts[AGREED] >= SHORT_RUN["queries"]:
        for what, share in LEAST_SHARES.items():
            assert counts[what] >= share * counts[AGREED], what
        left_out = sum(count for what, count in counts.items() if what.startswith("left out"))
        assert left_out <= MOST_LEFT_OUT * counts[AGREED]
