"""Prints the first mismatch of the short run of edge queries as JSON, or null if it has none."""

import json
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from tests.sql.random_queries.edges.trial import SHORT_RUN, Trial

# Whatever DRUMLIN_SEED says: a planted fault must be caught by the very queries that CI asks.
CI_SEED = 1


def first_mismatch(folder, tamper=None):
    with closing(Trial(CI_SEED, folder, tamper)) as trial:
        return next(trial.mismatches(**SHORT_RUN), None)


if __name__ == "__main__":
    found = first_mismatch(Path(sys.argv[1]))
    print(json.dumps(found and asdict(found)))
