"""How far the sweeps go. By default they take a sample, so that the suite stays quick."""

import itertools
import os

FULL = "RELAY_TEST_SEEDS" in os.environ
"""The long runs have their full size."""
THOROUGH = FULL or "RELAY_TEST_THOROUGH" in os.environ
"""Every kill point and every variant is tried, and whatever relay starts is started afresh."""
SEEDS = range(int(os.environ.get("RELAY_TEST_SEEDS", "2" if THOROUGH else "1")))


def if_thorough(*cases):
    """Further variants of a slow test."""
    return cases if THOROUGH else ()


def kill_points():
    return itertools.count(0, 1 if THOROUGH else 4)
