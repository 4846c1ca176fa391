"""Crowds, kills, full disks and broken files."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.generate import generate
from relay.base.errors import Unavailable
from relay.ledger import events
from relay.tasks import actions, queries
from tests.depth import FULL
from tests.project import Project
from tests.tasks.helpers import drop_cache, new, opened, save, views_of

NOTES = 50 if FULL else 8
WRITER = """
import sys
from relay.cli import app
sys.exit(max(app.run(["task", "note", sys.argv[1], f"{sys.argv[2]}-{n}"]) for n in range(int(sys.argv[3]))))
"""
KILLED = """
import os, sys
from relay.cli import app
from relay.tasks import views
views.write = lambda *_: os._exit(9)
app.run(sys.argv[1:])
"""


def _fill(project):
    Project.init(project)
    generate(project.root, 60)
    save(project)


@pytest.fixture
def filled(staged, tmp_path):
    return staged(_fill, tmp_path / "project")


def answers(project):
    listed = project.json("task", "list", "--all")
    return listed, project.json("task", "show", listed[0]["id"]), project.json("search", "登录", "-n", "0")


def test_twenty_processes_write_notes_at_once(project):
    task = new(project, "Export")
    drop_cache(project)
    with ThreadPoolExecutor(20) as threads:
        writers = [threads.submit(project.script, WRITER, task, number, NOTES) for number in range(20)]
    assert [writer.result().returncode for writer in writers] == [0] * 20
    notes = [note["text"] for note in project.json("task", "show", task)["notes"]]
    assert sorted(notes) == sorted(f"{writer}-{n}" for writer in range(20) for n in range(NOTES))
    assert [note for note in notes if note.startswith("7-")] == [f"7-{n}" for n in range(NOTES)]
    project.relay("verify")


def test_deleted_views_and_cache_come_back_the_same(filled):
    filled.relay("task", "start", new(filled, "Export"))
    before, files = answers(filled), views_of(filled)
    for folder in (".relay", "ledger/tasks", "ledger/daily"):
        shutil.rmtree(filled.root / folder)
    (filled.root / "ledger/STATUS.md").unlink()
    assert answers(filled) == before
    filled.relay("verify", code=4)
    filled.relay("rebuild")
    assert views_of(filled) == files


@pytest.mark.parametrize("damage", ["noise", "empty", "cut", "pages", "rows", "table"])
def test_a_corrupt_cache_gives_the_same_answers(filled, damage):
    before, cache = answers(filled), filled.root / ".relay/cache.sqlite"
    content, noise = cache.read_bytes(), random.Random(1).randbytes
    if sql := {"rows": "UPDATE tasks SET body = '[1,'", "table": "DROP TABLE about"}.get(damage):
        with closing(sqlite3.connect(cache)) as db, db:
            db.execute(sql)
    else:
        half = len(content) // 2
        broken = {"noise": noise(9000), "empty": b"", "cut": content[:half]}
        cache.write_bytes(broken.get(damage, content[:half] + noise(len(content) - half)))
    assert answers(filled) == before
    new(filled, "Export")
    filled.relay("verify")


def test_a_truncated_event_is_named_and_hides_nothing_else(filled):
    before = filled.json("task", "list", "--all")
    task = next(task for task in before if task["state"] == "done")
    start = filled.json("task", "show", task["id"])["timeline"][1]["event"]
    [file] = filled.root.glob(f"ledger/events/*/{events.file_name(start)}")
    file.write_bytes(file.read_bytes()[:100])
    assert file.name in filled.relay("verify", code=4).stderr
    listed = filled.relay("task", "list", "--all", "--json")
    assert file.name in listed.stderr
    assert json.loads(listed.stdout) == before
    filled.relay("rebuild", "--restore")
    filled.relay("verify")


@pytest.mark.posix
@pytest.mark.spawns
def test_a_full_disk_gives_an_error_and_no_half_written_event(project):
    task = new(project, "Export")
    before = project.snapshot()
    # A limit on the size of files fails a write halfway, as a full disk does.
    for limit in (0, 1, 100):
        script = f'ulimit -f {limit}; relay task note {task} "$0"'
        assert "free space" in project.run("sh", "-c", script, "满" * 40_000, code=5).stderr
        assert project.snapshot() == before
    assert not list(project.root.glob(".relay/tmp/*"))
    project.relay("task", "note", task, "There is room again")
    project.relay("verify")


def test_a_view_that_cannot_be_written_says_that_the_event_was(project):
    project.write("ledger/tasks", "A file in the folder's place")
    assert "is recorded, but" in project.relay("task", "new", "Export", code=5).stderr
    (project.root / "ledger/tasks").unlink()
    project.relay("rebuild")
    assert [task["title"] for task in project.json("task", "list")] == ["Export"]


def test_a_kill_between_event_and_view_is_named_and_finished_by_the_next_write(project):
    task, other = new(project, "Export"), new(project, "Import")
    project.script(KILLED, "task", "start", task, code=9)
    project.relay("task", "note", other, "Anything")
    assert "- State: doing\n" in project.read(f"ledger/tasks/{task}.md")
    project.script(KILLED, "task", "start", other, code=9)
    assert f"ledger/tasks/{other}.md" in project.relay("verify", code=4).stderr


def test_a_task_file_without_events_is_named_then_kept_aside(project):
    path = "ledger/tasks/TASK-20260302-120000-abcd.md"
    project.write(path, "# All that is left\n")
    assert path in project.relay("verify", code=4).stderr
    assert project.json("rebuild") == {"paths": [path]}
    assert [file.read_text() for file in project.root.glob(".relay/rescued/*")] == ["# All that is left\n"]


def test_after_a_pull_only_the_new_events_are_read_and_a_reset_is_noticed(filled, tmp_path, monkeypatch):
    other = filled.clone(tmp_path / "other")
    with opened(other) as ledger:
        for number in range(10):
            actions.new(ledger, f"Task {number}")
    save(other)
    before = answers(filled)
    filled.git("pull", "-q", other.root, "main")
    read, real = [], events.read
    monkeypatch.setattr(events, "read", lambda source: read.append(source) or real(source))
    with opened(filled) as ledger:
        assert queries.count(ledger, queries.ALL) == 70
    assert len(read) == 10
    filled.git("reset", "-q", "--hard", "HEAD~")
    assert answers(filled) == before


def test_a_cache_that_stays_locked_is_given_up_on(project):
    project.configure("[limits]\nlock_seconds = 0.1\n")
    new(project, "Export")
    with closing(sqlite3.connect(project.root / ".relay/cache.sqlite")) as db, opened(project) as ledger:
        db.execute("BEGIN IMMEDIATE")
        with pytest.raises(Unavailable, match=r"cache\.sqlite"):
            ledger.remember("name", 1)


@pytest.mark.posix
def test_a_cold_verify_shows_a_bar_on_a_terminal_only(project):
    generate(project.root, 200)
    assert project.relay("verify").stderr == ""
    import pty

    screen, terminal = pty.openpty()
    subprocess.run(
        ["relay", "verify"], cwd=project.root, stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    shown = os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
    assert b"Reading events" in shown
