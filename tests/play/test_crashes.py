"""Races and kills."""

import itertools
import os
import shutil
import subprocess

import pytest

from relay.base.lock import locked
from tests import fork_server
from tests.depth import THOROUGH, if_thorough
from tests.project import ASIDE, Project

# Runs the real CLI, and kills it just before its Nth rename or call of git.
KILLER = """
import os, signal, sys
from relay.cli import main

left = int(sys.argv.pop(1))

def count(event, args):
    global left
    if event in ("os.rename", "subprocess.Popen") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count)
main()
"""
# A kill before a question to git leaves what a kill before the next write does.
WRITES = {"init", "add", "commit", "fast-import", "update-ref", "push"}
AT_WRITES = KILLER.replace(
    'event in ("os.rename", "subprocess.Popen")',
    f'(event == "os.rename" or event == "subprocess.Popen" and {WRITES}.intersection(args[1]))',
)


def assert_passed_once(project):
    assert [entry["action"] for entry in project.state["history"]] == ["issue", "done"]
    assert len(project.event_files()) == 3
    assert project.git("status", "--porcelain") == ""
    assert project.json("commit") == {"committed": False}
    project.relay("verify")


def test_of_twenty_simultaneous_handoffs_exactly_one_passes(ready):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    env = fork_server.with_stand_ins(os.environ)
    racers = [
        subprocess.Popen(["relay", "handoff", "--as", "executor"], cwd=ready.root, env=env, **quiet)
        for _ in range(20)
    ]
    assert sorted(racer.wait() for racer in racers) == [0] + [3] * 19
    assert_passed_once(ready)


@pytest.mark.posix
def test_a_kill_at_every_step(ready, tmp_path):
    seen, killer = set(), KILLER if THOROUGH else AT_WRITES
    for step in itertools.count():
        copy = Project(shutil.copytree(ready.root, tmp_path / str(step)))
        if copy.script(killer, step, "handoff", "--as", "executor", code=None).returncode == 0:
            break
        seen.add(found := (len(copy.event_files()), copy.state["turn"]))
        if found == (3, "executor"):
            assert (
                "`relay handoff --as executor` finishes it" in copy.relay("take", "reviewer", code=4).stderr
            )
        copy.relay("handoff", "--as", "executor")
        assert_passed_once(copy)
    assert seen == {(2, "executor"), (3, "executor"), (3, "reviewer")}


@pytest.mark.posix
@pytest.mark.parametrize(
    "moment",
    ["reference-transaction", *([] if ASIDE else ["post-commit", *if_thorough("pre-commit", "commit-msg")])],
)
def test_a_kill_inside_git(ready, moment):
    hook = ready.write(f".git/hooks/{moment}", "#!/bin/sh\nkill -9 0\n")
    hook.chmod(0o755)
    killed = subprocess.run(["relay", "handoff", "--as", "executor"], cwd=ready.root, start_new_session=True)
    assert killed.returncode == -9
    hook.unlink()
    while (result := ready.relay("handoff", "--as", "executor", code=None)).returncode == 5:
        [lock, *_] = [path for path in ready.root.glob(".git/**/*.lock") if str(path) in result.stderr]
        lock.unlink()
    assert_passed_once(ready)


def test_a_held_lock_times_out(project):
    project.configure("[limits]\nlock_seconds = 0.2\n")
    with locked(project.path(".relay/lock"), 1):
        assert "has held" in project.relay("tell", "hello", code=5).stderr
        project.relay("take", "reviewer")
