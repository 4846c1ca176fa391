"""The dashboard at 100 and at 10,000 tasks: each page's time, and the server's memory and idle CPU."""

import http.client
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks import measure
from benchmarks.generate import generate
from benchmarks.measure import RELAY, Figure

PAGES = {
    "Now": "/",
    "Relay": "/relay",
    "Tasks": "/tasks",
    "Tasks, all": "/tasks?state=all",
    "One task": "/tasks/{task}",
    "Overview": "/overview",
    "Inbox": "/inbox",
    "System": "/system",
    "Tasks, a search": "/tasks?state=all&q=login",
    "Overview, all time": "/overview?days=0",
}
CARD = "# Greet\n\nWrite `greet.sh`.\n\n## Acceptance\n1. It greets.\n"
REPORT = "# It greets\n\nStatus: done\n\n1. Met.\n"
IDLE_SECONDS = 20


class Client:
    def __init__(self, root: Path, process: "subprocess.Popen[bytes]", task: str) -> None:
        assert process.stdout
        started = json.loads(process.stdout.readline())
        self.root, self.task, self.process = root, task, psutil.Process(process.pid)
        self.port, self.token = started["port"], started["url"].partition("token=")[2]

    def get(self, path: str) -> float:
        began, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(
            "GET", path.format(task=self.task), headers={"Authorization": f"Bearer {self.token}"}
        )
        response = connection.getresponse()
        body = response.read()
        connection.close()
        if response.status >= 300:
            raise RuntimeError(f"{path}: {response.status} {body.decode()}")
        return time.perf_counter() - began

    def timer(self, path: str) -> Callable[[], float]:
        return lambda: self.get(path)

    def after_a_write(self, path: str) -> float:
        measure.run([RELAY, "task", "note", self.task, "Seen"], self.root)
        return self.get(path)

    def idle_percent(self, *, watched: bool) -> float:
        before = sum(self.process.cpu_times()[:4])  # with that of the git commands that it ran
        for _ in range(IDLE_SECONDS):
            time.sleep(1)
            if watched:
                self.get("/v1/pulse")
        return float(100 * (sum(self.process.cpu_times()[:4]) - before) / IDLE_SECONDS)


@contextmanager
def served(root: Path, tasks: int) -> Iterator[Client]:
    """A workspace with these tasks, all committed, and a card that waits for its review."""
    task = generate(measure.workspace(root), tasks)[-1]
    _commit_all(root)
    (root / "instructions/0001-greet.md").write_text(CARD)
    measure.run([RELAY, "handoff"], root)
    (root / "greet.sh").write_text("echo Hello\n")
    _commit_all(root)
    (root / "reports/0001-greet.1.md").write_text(REPORT)
    measure.run([RELAY, "handoff"], root)
    with subprocess.Popen(
        [RELAY, "serve", "--port", "0", "--json"], cwd=root, stdout=subprocess.PIPE
    ) as server:
        try:
            yield Client(root, server, task)
        finally:
            server.terminate()


def _commit_all(root: Path) -> None:
    measure.run(["git", "add", "--all"], root)
    measure.run(["git", "commit", "-qm", "Work"], root)


def figures(folder: Path) -> Iterator[Figure]:
    with served(folder / "small", 100) as small, served(folder / "large", 10_000) as large:
        for name, path in PAGES.items():
            timers = {
                "small": small.timer(path),
                "large": large.timer(path),
                "empty": large.timer("/v1/ping"),
            }
            took = measure.medians(timers, rounds=31)
            limit = 1000 * (10 * took["empty"] + 0.1)
            yield Figure(f"{name} at 10,000 tasks", 1000 * took["large"], "ms", at_most=round(limit))
            ratio = took["large"] / took["small"]
            yield Figure(f"{name}, against 100 tasks", ratio, "x", at_most=2)
        # Now is kept until a file changes. Then it costs a `git status`, paid by the next pulse or view.
        took = measure.medians(
            {"small": lambda: small.after_a_write("/"), "large": lambda: large.after_a_write("/")}, 5
        )
        yield Figure("Now, first look after a write, at 100 tasks", 1000 * took["small"], "ms")
        yield Figure("Now, first look after a write, at 10,000 tasks", 1000 * took["large"], "ms")
        yield Figure(
            "server memory at 10,000 tasks", large.process.memory_info().rss / 2**20, "MB", at_most=150
        )
        yield Figure("idle CPU, no page open", large.idle_percent(watched=False), "%", at_most=1)
        yield Figure("idle CPU, a page open", large.idle_percent(watched=True), "%", at_most=2)
