"""What programs can rely on: commands, flags, routes and JSON keys.

`python -m tests.compatibility.surface` adds what is new to the snapshot. Nothing is ever taken out of it.
"""

import json
import shlex
from pathlib import Path

from benchmarks.measure import scratch
from relay.web import actions, app
from tests import generated
from tests.project import ACCEPT, Project

HERE = Path(__file__).parent
SNAPSHOT = HERE / "surface.json"

# Played in this order on the format 1 workspace, where the reviewer has a report to judge.
CALLS = """
init
read L0
read L1
read L2 card
read L3 0001
look
take reviewer
take executor
wait reviewer
new verdict
check
handoff
tell hello
recall --reason again
budget
log -n 1
doctor
verify
rebuild
resolve
archive
task new Probe
task start TASK
task note TASK words
task submit TASK --reason why
task block TASK --unfinished rest --resume-when later
task set TASK doing --reason wrong
task done TASK --evidence file:relay.toml
task set TASK verify --reason early
task handover TASK --device laptop
task accept TASK
task show TASK
task list --all
daily 2026-12-25
search greeting
commit
backup ../probe.zip
hooks install claude
hooks status claude
mode
drain
health
pause
resume
inbox --all
receipts
reconcile
marker parse
decision list --all
fact list --all
knowledge list --all
stats
run --executor-cmd true --reviewer-cmd true
"""
# Their keys are data: field names of the user's, ids, kinds of event.
FREE_FORM = ("data", "fields", "renamed", "decisions")


def format_1(folder):
    """A clone of the frozen workspace, with what its backup adds."""
    project = Project(folder)
    project.git("clone", "-q", "-b", "main", HERE / "format-1.bundle", ".")
    project.relay("restore", HERE / "format-1.zip")
    return project


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    nested = (keys(item, f"{path}.{name}") for name, item in value.items() if name not in FREE_FORM)
    return {f"{path}.{name}" for name in value}.union(*nested)


def current(folder):
    found = {"routes": {*app.PAGES, *(f"/actions/{name}" for name in actions.ACTIONS)}}
    for context in generated.commands():
        found[context.command_path] = {
            name for param in context.command.params for name in param.opts if name.startswith("-")
        }
    project, task = format_1(folder), ""
    for call in CALLS.strip().splitlines():
        result = project.relay(*shlex.split(call.replace("TASK", task)), "--json", code=None)
        answer = json.loads(result.stdout)
        found[f"{call} --json"] = {f"exit {result.returncode}", *keys(answer)}
        if call == "new verdict":
            project.write(answer["path"], ACCEPT)
        if call == "handoff":  # so that the frozen conversations don't expire
            project.configure(project.read("relay.toml") + "keep_days = 99999\n")
        task = answer["id"] if call.startswith("task new") else task
    return found


def promised():
    return {name: set(parts.split(", ")) for name, parts in json.loads(SNAPSHOT.read_text("utf-8")).items()}


if __name__ == "__main__":
    with scratch() as temporary:
        kept, now = promised(), current(temporary / "project")
    merged = {name: ", ".join(sorted(kept.get(name, set()) | now.get(name, set()))) for name in kept | now}
    SNAPSHOT.write_text(json.dumps(merged, indent=2) + "\n", encoding="utf-8")
