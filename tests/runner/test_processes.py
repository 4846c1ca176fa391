"""Stalls, orphans, signals and kills."""

import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from relay.runner import strays
from tests.runner.sides import (
    AGENT,
    arguments,
    background,
    before_handoff,
    events,
    gone,
    kill_everything,
    outcomes,
    play,
    process_in,
    until,
)

pytestmark = [pytest.mark.posix, pytest.mark.spawns]

# A child that leaves its parent and its process group, ignores SIGTERM and keeps the output pipe open.
_DAEMON = """
import os, signal, sys, time
if os.fork():
    while not os.path.exists(sys.argv[1]):
        time.sleep(0.02)
else:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with open(sys.argv[1], "w") as file:
        file.write(str(os.getpid()))
    time.sleep(500)
"""


@pytest.fixture
def pid(tmp_path):
    return tmp_path / "pid"


def daemon(pid):
    return shlex.join([sys.executable, "-c", _DAEMON, str(pid)])


def hang(pid):
    return f"echo $$ > {shlex.quote(str(pid))}; sleep 500"


@pytest.mark.parametrize(
    ("flag", "reason"), [("--turn-minutes", "turn-timeout"), ("--max-minutes", "max-minutes")]
)
def test_a_time_limit_ends_an_agent_that_hangs(issued, pid, flag, reason):
    with background(issued, *arguments(executor=f"{daemon(pid)}; sleep 500"), flag, "0.08", "--json") as run:
        child = process_in(pid)
        output, _ = run.communicate()

    assert run.returncode == 1 and f'"code": "{reason}"' in output
    assert gone(child)
    assert [event["data"]["outcome"] for event in events(issued, "run.turn")] == ["timeout"]
    assert issued.git("status", "--porcelain") == ""


def test_input_is_closed_and_a_child_that_holds_the_output_is_ended(reported, pid):
    with background(reported, *arguments(reviewer=f"cat; {daemon(pid)}; {AGENT}")) as run:
        child = process_in(pid)
        assert run.wait() == 0

    assert gone(child)


def test_an_agent_that_lingers_after_its_handoff_is_ended(reported):
    impatient = "from relay import cli; from relay.runner import loop; loop.PARTING_SECONDS = 0; cli.main()"

    reported.run(sys.executable, "-c", impatient, *arguments(reviewer=f"{AGENT}; sleep 5000"))

    assert [event["data"]["action"] for event in events(reported, "run.turn")] == ["accept"]
    assert reported.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_the_agent_and_the_next_run_goes_on(reported, pid, name):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with background(
        reported, *arguments(reviewer=f"{daemon(pid)}; sleep 500"), "--notify", "touch told"
    ) as run:
        signal.signal(signal.SIGINT, inherited)
        child = process_in(pid)
        second = reported.json(*arguments(), code=5)
        run.send_signal(getattr(signal, name))
        output, errors = run.communicate()

    assert second["error"]["code"] == "already-running"
    assert run.returncode == 128 + getattr(signal, name)
    assert "Turns: 1" in output and "the run was interrupted" in errors
    assert gone(child)
    assert reported.git("status", "--porcelain") == ""
    assert outcomes(play(reported)) == ["accept"]


def test_a_killed_runner_takes_its_agent_along(issued, pid):
    with background(issued, *arguments(executor=hang(pid))) as run:
        agent = process_in(pid)
        run.kill()

    until(lambda: gone(agent))


def test_the_guard_does_its_job_though_its_parent_vanishes_under_it(monkeypatch):
    def vanished(process):
        raise psutil.NoSuchProcess(process.pid)

    session = f"run-{os.getpid()}-1"
    with subprocess.Popen(["sleep", "20"], env={**os.environ, "RELAY_SESSION": session}) as agent:
        until(lambda: psutil.Process(agent.pid).environ().get("RELAY_SESSION"))
        monkeypatch.setattr(psutil.Process, "parent", vanished)
        strays.end(session)
        assert not psutil.pid_exists(agent.pid)


def test_the_next_run_ends_an_agent_that_outlived_even_the_guard(reported, pid, tmp_path):
    bystander = subprocess.Popen(["sleep", "500"], env={**os.environ, "RELAY_SESSION": "run-elsewhere-1"})
    try:
        with background(
            reported, *arguments(reviewer=f"{daemon(pid)}; touch {tmp_path}/alone; sleep 500")
        ) as run:
            survivor = process_in(pid)
            until((tmp_path / "alone").exists)
            kill_everything(run)
        assert not gone(survivor)

        play(reported)

        assert gone(survivor) and bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()
    assert [event["data"]["outcome"] for event in events(reported, "run.turn")] == ["killed", "handoff"]


def cut_off(project, pid, **sides):
    with background(project, *arguments(**sides), "--goal", "One file") as run:
        process_in(pid)
        kill_everything(run)


@pytest.mark.tracked
def test_a_handoff_that_was_killed_in_its_commit_is_finished(reported, pid):
    hook = reported.write(".git/hooks/commit-msg", f'#!/bin/sh\ngrep -q accept "$1" || exit 0\n{hang(pid)}\n')
    hook.chmod(0o755)
    cut_off(reported, pid)
    hook.unlink()

    assert play(reported, code=5)["code"] == "git-index-locked"
    (reported.root / ".git/index.lock").unlink()  # the remedy, which is the person's to apply
    reported.relay(*arguments(reviewer="exit 1"))

    assert [event["data"]["action"] for event in events(reported, "baton.handoff")] == [
        "issue",
        "done",
        "accept",
    ]
    assert [event["data"]["action"] for event in events(reported, "run.turn")] == ["accept"]
    assert reported.git("status", "--porcelain") == ""
    reported.relay("verify")


@pytest.mark.tracked
def test_a_report_that_was_committed_before_the_kill_is_handed_in(project, pid):
    cut_off(project, pid, executor=before_handoff(f'git add "$report"; git commit -qm Report; {hang(pid)}'))

    assert outcomes(play(project, executor="exit 1")) == ["accept"]


@pytest.mark.tracked
def test_a_report_that_was_committed_before_a_crash_is_handed_in(project):
    executor = before_handoff('git add "$report"; git commit -qm Report; exit 1')

    assert outcomes(play(project, "--goal", "One file", executor=executor)) == ["issue", "crashed", "accept"]


@pytest.mark.tracked
def test_a_goal_that_was_recorded_before_the_kill_is_kept(project, pid):
    hook = project.write(".git/hooks/commit-msg", f"#!/bin/sh\n{hang(pid)}\n")
    hook.chmod(0o755)
    state = project.read("STATE.json")
    cut_off(project, pid)
    hook.unlink()
    (project.root / ".git/index.lock").unlink()
    project.write("STATE.json", state)  # as if the kill had come a moment earlier

    assert play(project, "--goal", "One file")["accepted"] == ["0001-step"]
    assert len(events(project, "baton.tell")) == 1
