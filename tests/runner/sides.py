"""Scripted sides, and runs in the background."""

import json
import os
import shlex
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

AGENT = f"sh {shlex.quote(Path(__file__).with_name('agent.sh').as_posix())}"


def before_handoff(command):
    return f"BEFORE={shlex.quote(command)} {AGENT}"


def arguments(executor=AGENT, reviewer=AGENT):
    return ["run", "--executor-cmd", executor, "--reviewer-cmd", reviewer, "--retry-seconds", "0.01"]


def play(project, *flags, executor=AGENT, reviewer=AGENT, **options):
    """The run's summary. After a stop, that is the error's."""
    result = project.json(*arguments(executor, reviewer), *flags, **options)
    return result.get("error", result)


def outcomes(summary):
    return [turn["action"] or turn["outcome"] for turn in summary["turns"]]


def events(project, kind):
    found = (json.loads(path.read_bytes()) for path in project.event_files())
    return sorted((event for event in found if event["kind"] == kind), key=lambda event: event["clock"])


@contextmanager
def background(project, *args, **env):
    process = subprocess.Popen(
        ["relay", *args],
        cwd=project.root,
        env={**os.environ, **env},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
    try:
        yield process
    finally:
        process.terminate()
        process.wait()
        process.stdout.close()
        process.stderr.close()


def until(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def process_in(file):
    """The process whose id a script writes to `file`."""
    return psutil.Process(int(until(lambda: file.exists() and file.read_text().strip())))


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_everything(process):
    """As a power cut would: nothing gets the chance to clean up."""
    frozen, waiting = [], [psutil.Process(process.pid)]
    while waiting:
        try:
            (member := waiting.pop()).suspend()
            frozen.append(member)
            waiting += member.children()
        except psutil.NoSuchProcess:
            continue
    for member in frozen:
        if not gone(member):
            member.kill()
    process.wait()
