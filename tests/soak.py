"""Lets one seeded test be short in CI and long under `./dev soak`."""

import os
from collections import Counter

SEED = int(os.environ.get("DRUMLIN_SEED", "1"))
IS_LONG = os.environ.get("DRUMLIN_SOAK") == "1"

TALLIES = Counter()


def size(short, long):
    return long if IS_LONG else short


def tally(what, count=1):
    """Counts work that passed. The totals are printed when the run ends."""
    TALLIES[what] += count
