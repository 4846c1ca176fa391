"""Three clones and two worktrees play, rebase, squash, clean and sync at random, through a bare remote."""

import random
import re
from collections import Counter
from itertools import count

import pytest

from relay.play.baton import Baton
from relay.project import Workspace
from relay.protocol.forks import Join
from relay.repair import forks
from tests.depth import FULL, SEEDS, THOROUGH
from tests.project import ACCEPT, REPORT, REWORK, Project


class Team:
    def __init__(self, folder, seed):
        self.random, self.numbers, self.done = random.Random(seed), count(1), Counter()
        first, remote = Project(folder / "ada"), Project(folder / "remote")
        remote.git("init", "-q", "--bare")
        first.init_aside()
        first.git("remote", "add", "origin", remote.root)
        first.git("push", "-q", "origin", "main")
        first.relay("sync")
        clones = [first, *(remote.clone(folder / name) for name in ("bob", "cyd"))]
        self.names = dict.fromkeys(clones, "main")
        for clone in clones[:2]:  # two worktrees of one name, on two machines
            clone.git("worktree", "add", "-q", "--detach", tree := folder / f"{clone.root.name}-trees/side")
            self.names[Project(tree)] = "side"
        for number, checkout in enumerate(self.names):
            checkout.git("switch", "-qc", f"work-{number}")
            checkout.relay("init", "--aside")
        self.reopened = set()
        self.events, self.documents, self.accepted = ({"main": set(), "side": set()} for _ in range(3))

    def step(self):
        checkout = self.random.choice([*self.names])
        actions = (self.play, self.sync, self.clean, self.rebase, self.squash)
        [action] = self.random.choices(actions, weights=(6, 4, 1, 1, 1))
        before = holdings(checkout)
        print(checkout.root, action.__name__)
        action(checkout)
        self.done[action.__name__] += 1
        self.require_kept(before, checkout)

    def play(self, checkout):
        for _ in range(self.random.randint(1, 3)):
            self.move(checkout, next(self.numbers))
            ever = (self.events, self.documents, self.accepted)
            for known, held in zip(ever, holdings(checkout), strict=True):
                known[self.names[checkout]] |= held

    def move(self, checkout, number):
        state = checkout.state
        if state["turn"] == "executor":
            [note] = re.findall(r"\$ test -f (\S+)", checkout.read(f"instructions/{state['card']}.md"))
            if not checkout.path(note).exists():
                checkout.commit(note, "Done\n")
            checkout.report(f"{REPORT}\nMove {number}.\n")
        elif not state["card"]:
            check = f"```check\n$ test -f note-{number}.txt\n```\n"
            checkout.issue(f"# Note {number}\n\nWrite it.\n\n## Acceptance\n1. It is there.\n\n{check}")
        elif checkout.judge(f"{ACCEPT}\nMove {number}.\n", "--include-changes", code=None).returncode:
            checkout.judge(f"{REWORK}\nMove {number}.\n")  # the work is on another machine

    def sync(self, checkout):
        if checkout.relay("sync", code=None).returncode:
            checkout.relay("resolve", "--keep", self.choose_line(checkout))
            self.done["resolve"] += 1
            checkout.relay("sync")

    def choose_line(self, checkout):
        """To keep a line whose open card the other has accepted is to reopen it: done only if both are so."""
        baton = Baton(Workspace.find(checkout.root))
        with baton.ledger:
            lines = sorted(forks.lines(baton), key=lambda line: line.moves[-1].time)
            safe = [
                line
                for line in lines
                if not Join(baton.layout, line, [one for one in lines if one is not line]).reopens
            ]
        kept = self.random.choice(safe or lines)
        if not safe:
            self.reopened.add(checkout.read(f"instructions/{kept.state.position.card}.md"))
        return kept.tip

    def require_kept(self, before, checkout):
        events, documents, accepted = (old - new for old, new in zip(before, holdings(checkout), strict=True))
        assert (events, documents, accepted - self.reopened) == (set(), set(), set())

    def clean(self, checkout):
        checkout.git("clean", "-qfdx")
        checkout.relay("init", "--aside")

    def rebase(self, checkout):
        checkout.git("pull", "-q", "--rebase", "origin", "main")

    def squash(self, checkout):
        self.rebase(checkout)
        checkout.git("reset", "-q", "--soft", "origin/main")
        checkout.git("commit", "-qm", "Squashed", "--allow-empty")
        checkout.git("push", "-q", "origin", "HEAD:main")


def holdings(checkout):
    """Its events, the texts of its documents, and the texts of its accepted cards."""
    baton = Baton(Workspace.find(checkout.root))
    with baton.ledger:
        state = baton.state
    accepted = (f"instructions/{card}.md" for card, status in state.cards.items() if status == "done")
    events = {file.name for file in checkout.event_files()}
    return (
        events,
        {file.read_text("utf-8") for file in checkout.records.glob("*/[0-9]*.md")},
        set(map(checkout.read, accepted)),
    )


@pytest.mark.parametrize("seed", SEEDS if FULL else SEEDS[:1])
def test_nothing_is_lost_or_reopened_and_all_agree(tmp_path, seed):
    team = Team(tmp_path, seed)
    for _ in range(60 if FULL else 25 if THOROUGH else 12):
        team.step()
    for checkout in [*team.names] * 2:
        team.sync(checkout)
    for checkout, name in team.names.items():
        checkout.relay("verify")
        ever = (team.events[name], team.documents[name], team.accepted[name])
        team.require_kept(ever, checkout)
        assert checkout.git("rev-parse", f"relay/{name}") in checkout.git(
            "ls-remote", "origin", f"relay/{name}"
        )
        twin = next(other for other in team.names if team.names[other] == name)
        assert checkout.state == twin.state
        assert ".handoff" not in checkout.git("log", "--name-only", "HEAD", "origin/main")
    assert team.done["resolve"] and any(team.accepted.values())
