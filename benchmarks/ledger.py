"""The task commands at 10, 1,000 and 10,000 tasks, and reading the whole ledger at up to 100,000 events."""

import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from benchmarks.generate import generate
from benchmarks.measure import RELAY, Figure, medians, peak_megabytes, run, seconds, timer, workspace

SIZES = (10, 1_000, 10_000)
MOST_EVENTS = 100_000

_READ_AND_PARSE = """
import json, pathlib
for file in pathlib.Path("ledger/events").glob("*/*.json"):
    json.loads(file.read_bytes())
"""


def figures(folder: Path) -> Iterator[Figure]:
    roots = {size: workspace(folder / str(size)) for size in SIZES}
    ids = {size: generate(root, size)[-1] for size, root in roots.items()}
    yield from _commands(roots, ids)
    yield Figure("search, 10,000 tasks", 1000 * _best(timer([RELAY, "search", "登录"], roots[10_000])), "ms")
    usual = yield from _whole_ledger(roots[10_000], 30_000)
    last = generate(largest := workspace(folder / "largest"), 10_000, MOST_EVENTS)[-1]
    most = yield from _whole_ledger(largest, MOST_EVENTS)
    yield Figure("cold verify, time per event at 100,000 events against 30,000", most / usual, "x", 1.25)
    times = medians({name: timer(argv, largest) for name, argv in _argvs(last).items()}, rounds=7)
    for name in _argvs(last):
        yield Figure(f"task {name}, 100,000 events", times[name] / times["python"], "x python", 10)


def _argvs(task: str) -> dict[str, list[str]]:
    arguments = {"list": [], "show": [task], "new": ["Measure it"], "note": [task, "Measured"]}
    return {name: [RELAY, "task", name, *given] for name, given in arguments.items()}


def _commands(roots: dict[int, Path], ids: dict[int, str]) -> Iterator[Figure]:
    for name in _argvs(""):
        argvs = {size: _argvs(ids[size])[name] for size in SIZES}
        times = medians({str(size): timer(argvs[size], roots[size]) for size in SIZES}, rounds=11)
        for size in SIZES:
            yield Figure(f"task {name}, {size:,} tasks", times[str(size)] / times["python"], "x python", 10)
        yield Figure(f"task {name}, 10,000 tasks against 10", times["10000"] / times["10"], "x", 1.5)
        yield Figure(
            f"task {name}, 10,000 tasks, memory", peak_megabytes(argvs[10_000], roots[10_000]), "MB", 60
        )


def _whole_ledger(root: Path, events: int) -> Generator[Figure, None, float]:
    """Returns the seconds of a cold `verify` for each event."""
    run(["git", "add", "-A"], root)
    run(["git", "commit", "-qm", "Fill the ledger"], root)
    read = timer([sys.executable, "-c", _READ_AND_PARSE], root)
    before = _best(read)
    for name in ("rebuild", "verify"):
        took, after = _cold(root, name), read()  # between two readings, so that a busy moment weighs on both
        yield Figure(f"cold {name}, {events:,} events", took, "s")
        yield Figure(
            f"cold {name}, {events:,} events", 2 * took / (before + after), "x reading and parsing", 5
        )
        before = after
    return took / events


def _cold(root: Path, command: str) -> float:
    for cache in root.glob(".relay/cache.sqlite*"):
        cache.unlink()
    return seconds(lambda: run([RELAY, command], root))


def _best(take: Callable[[], float]) -> float:
    return min(take(), take())
