"""How soon `relay wait` returns, what it costs while idle, and what `relay run` adds between turns."""

import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.baton import REPORT, REWORK, draft, played
from benchmarks.measure import RELAY, Figure, run

ROUNDS = 9
IDLE_SECONDS = 10

# Notes the time of its first and its last instruction. Its interpreter's own start counts against the runner.
_AGENT = f"""
import os, sys, time
began = time.time()
import subprocess
kind, text = ("report", {REPORT!r}) if os.environ["RELAY_ROLE"] == "executor" else ("verdict", {REWORK!r})
with open(subprocess.check_output([{RELAY!r}, "new", kind]).strip(), "w") as file:
    file.write(text)
subprocess.check_call([{RELAY!r}, "handoff"])
with open(sys.argv[1], "a") as file:
    print(began, time.time(), file=file)
os._exit(0)
"""


def waiter(folder: Path, role: str) -> subprocess.Popen[bytes]:
    """A `relay wait` that has finished starting."""
    process = subprocess.Popen([RELAY, "wait", role], cwd=folder, stdout=subprocess.DEVNULL)
    time.sleep(1.5)
    return process


def wait_latencies(folder: Path) -> Iterator[float]:
    """From the exit of `relay handoff` to that of `relay wait`."""
    for role, kind, text in [("reviewer", "report", REPORT), ("executor", "verdict", REWORK)] * (ROUNDS // 2):
        draft(folder, kind, text)
        with waiter(folder, role) as waiting:
            run([RELAY, "handoff"], folder)
            ended = time.perf_counter()
            if waiting.wait():
                raise RuntimeError(f"relay wait exited {waiting.returncode}")
            yield time.perf_counter() - ended


def idle_share(folder: Path) -> float:
    with waiter(folder, "reviewer") as waiting:
        share = psutil.Process(waiting.pid).cpu_percent(IDLE_SECONDS)
        waiting.terminate()
    return share


def gaps(folder: Path) -> list[float]:
    """From one agent's end to the next one's start."""
    times = folder.with_suffix(".times")
    agent = shlex.join([sys.executable, "-S", "-c", _AGENT, str(times)])
    sides = ["--executor-cmd", agent, "--reviewer-cmd", agent]
    limits = ["--max-turns", str(2 * ROUNDS), "--max-rounds", "100"]
    stopped = subprocess.run([RELAY, "run", *sides, *limits, "--json"], cwd=folder, capture_output=True)
    if b'"max-turns"' not in stopped.stdout:
        raise RuntimeError(stopped.stdout.decode())
    spans = [[float(word) for word in row.split()] for row in times.read_text().splitlines()]
    return [after[0] - before[1] for before, after in pairwise(spans)]


def figures(folder: Path) -> Iterator[Figure]:
    for label, rounds in (("1 round", 1), ("1,000 rounds", 1000)):
        place = played(folder / str(rounds), rounds)
        latency = statistics.median(wait_latencies(place))
        yield Figure(f"`wait` after the handoff's end, {label}", 1000 * latency, "ms", at_most=100)
        yield Figure(
            f"`run` between turns, {label}", 1000 * statistics.median(gaps(place)), "ms", at_most=200
        )
    yield Figure("`wait` while idle", idle_share(place), "% of a core", at_most=1)
