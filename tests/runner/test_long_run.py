"""Up to 41 cards and 56 verdicts, with agents swapped and the runner killed on the way."""

import random
import time
from collections import Counter

import pytest

from tests.depth import FULL, THOROUGH
from tests.project import ASIDE
from tests.runner.sides import AGENT, arguments, background, before_handoff, events, kill_everything, until

SHORT = (13, range(4, 10, 2), 6) if THOROUGH else (7, range(4, 8, 2), 4)
CARDS, REWORKED, KILLS = (41, range(4, 34, 2), 16) if FULL else SHORT
VERDICTS = CARDS + len(REWORKED)
HANDOFFS = 1 + 2 * VERDICTS
FIRST_KILL = 8 if THOROUGH else 5
# Executor and reviewer, for each quarter of the way.
COMMITS_ITS_REPORT = before_handoff(":" if ASIDE else 'git add "$report"; git commit -qm Report -- "$report"')
SIDES = [
    (AGENT, AGENT),
    (COMMITS_ITS_REPORT, AGENT),
    (COMMITS_ITS_REPORT, before_handoff("relay check")),
    (f"{AGENT}; exit 1", before_handoff("relay check")),
]


@pytest.mark.posix
@pytest.mark.timeout(1800)
def test_nothing_is_lost_or_done_twice(project, tmp_path):
    chance, briefs, sizes = random.Random(41), tmp_path / "briefs", []
    briefs.mkdir()
    variables = {"CARDS": str(CARDS), "REWORKED": " ".join(map(str, REWORKED)), "BRIEFS": str(briefs)}
    flags = ["--goal", f"Write {CARDS} files", "--max-turns", "200"]

    def reached(handoffs):
        sizes.append(project.path("STATE.json").stat().st_size)
        return project.read("archive/relay-history.jsonl").count("\n") >= handoffs

    for kill, handoffs in enumerate(sorted(chance.sample(range(FIRST_KILL, HANDOFFS - 10), KILLS))):
        with background(project, *arguments(*SIDES[kill * len(SIDES) // KILLS]), *flags, **variables) as run:
            until(lambda run=run, handoffs=handoffs: run.poll() is not None or reached(handoffs), 600)
            time.sleep(chance.random() ** 2)
            assert run.poll() is None, run.communicate()
            if kill % 2:
                kill_everything(run)
                for lock in project.root.glob(".git/**/*.lock"):
                    lock.unlink()  # as the error would tell the person to: relay deletes none
            else:
                run.kill()
    project.relay(*arguments(*SIDES[-1]), *flags, **variables)

    history = [event["data"]["history"] for event in events(project, "baton.handoff")]
    expected = [("issue", "0001-step", 1)]
    for number in range(1, CARDS + 1):
        for round_, verdict in enumerate(["rework"] * (number in REWORKED) + ["accept"], 1):
            expected += [("done", f"{number:04}-step", round_), (verdict, f"{number:04}-step", round_)]
    assert [(entry["action"], entry["card"], entry["round"]) for entry in history] == expected
    assert len(list(project.records.glob("verdicts/*.md"))) == VERDICTS
    work = Counter(project.git("log", "--format=%s", "--grep=^Do ").splitlines())
    assert len(work) == VERDICTS and set(work.values()) == {1}
    assert len(events(project, "baton.tell")) == 1
    assert "killed" in {event["data"]["outcome"] for event in events(project, "run.turn")}
    project.relay("verify", "--reviewed")
    assert project.git("status", "--porcelain") == ""
    assert reached(HANDOFFS) and max(sizes) < 8192
    for role in ("executor", "reviewer"):
        read = [path.stat().st_size for path in sorted(briefs.glob(f"{role}-*"))]
        assert read[-1] <= read[2], read
