"""The four faults of a cut-over, with real processes. Nothing is lost or doubled, and the books reconcile."""

import itertools
import shutil
import subprocess
import time

import pytest

from relay.bookkeeping.pipeline import worker
from tests.bookkeeping.talk import Talk, assign, marker, move

# Runs `relay drain`, and ends it without any cleanup before its Nth commit, rename or removal.
KILLED_DRAIN = """
import os, sqlite3, sys
from relay.cli import main

left = int(sys.argv.pop())

def step():
    global left
    left -= 1
    if left < 0:
        os._exit(9)

def connect(*args, _connect=sqlite3.connect, **settings):
    db = _connect(*args, **settings)
    if "inbox" in str(args[0]):
        db.set_trace_callback(lambda sql: sql == "COMMIT" and step())
    return db

sqlite3.connect = connect
sys.addaudithook(lambda event, _args: event in ("os.rename", "os.remove") and step())
main()
"""


def test_two_targets_fail_in_turn(talk, tmp_path):
    decision = marker("decision:new", 3, topic="Which database?")
    twin = Talk(shutil.copytree(talk.root, tmp_path / "twin"))
    twin.say(decision)
    in_the_way = talk.root / twin.json("receipts")[0]["place"]

    talk.write("ledger/tasks", "a file where the tasks' folder belongs")
    talk.spool(assign(1, "First"), marker("fact", 2, title="Goes on"), assign(4, "Second"))
    assert talk.json("drain")["failed"] == 1
    assert talk.statuses() == ["verified", "delivered", "received"]
    assert talk.json("health", code=1)["operations"]["reconcile_required"] == 1
    assert talk.differences() == ["unresolved"]

    (talk.root / "ledger/tasks").unlink()
    in_the_way.mkdir(parents=True)
    talk.spool(decision, assign(5, "Third"))
    talk.relay("drain")
    talk.relay("drain")
    assert [task.title for task in talk.tasks()] == ["First", "Second", "Third"]
    assert talk.book("decision") == []
    assert "failure 1" in talk.greeting()
    assert [item["kind"] for item in talk.items()] == ["failure"]

    in_the_way.rmdir()
    talk.relay("drain")
    assert (len(talk.book("decision")), len(talk.event_files()) - len(twin.event_files())) == (1, 4)
    assert (talk.statuses(), talk.items()) == (["delivered"] * 5, [])
    talk.relay("health")
    talk.relay("reconcile")
    talk.relay("verify")


def test_the_worker_is_killed_at_each_step(talk, tmp_path):
    task = talk.task()
    talk.spool(move("done", 2, task, evidence="file:relay.toml"), assign(3, "Second"))
    talk.spool(marker("knowledge", 4, title="Use WAL"), "[fact] with no payload")
    events = len(talk.event_files())

    for steps in itertools.count():
        copy = Talk(shutil.copytree(talk.root, tmp_path / str(steps)))
        status = copy.script(KILLED_DRAIN, "drain", steps, code=None).returncode
        worker.drain(copy.workspace)

        assert [(task.title, task.state) for task in copy.tasks()] == [
            ("Rework login", "done"),
            ("Second", "todo"),
        ]
        assert len(copy.event_files()) == events + 3, steps
        assert copy.statuses() == ["delivered"] * 4 + ["needs_manual"], steps
        assert (len(copy.items()), copy.differences()) == (1, []), steps
        assert next(copy.root.glob(".relay/sessions/*.md")).read_text("utf-8").count("Use WAL") == 1
        if status != 9:
            break
        shutil.rmtree(copy.root)
    assert (status, steps > 15) == (0, True)


@pytest.mark.parametrize(("status", "written"), [("received", 0), ("verified", 0), ("delivered", 1)])
def test_a_receipt_cannot_be_written(talk, status, written):
    talk.sql(
        f"CREATE TRIGGER full BEFORE INSERT ON receipts WHEN new.status = '{status}'"
        " BEGIN SELECT raise(ABORT, 'database or disk is full'); END"
    )
    talk.spool(assign(1, "First"), assign(2, "Second"))

    for _ in range(4):  # more often than a job may fail
        assert "disk is full" in talk.relay("drain", code=5).stderr
    assert len(talk.tasks()) == written and "delivered" not in talk.statuses()

    talk.sql("DROP TRIGGER full")
    talk.relay("drain")
    assert [task.title for task in talk.tasks()] == ["First", "Second"]
    assert talk.statuses() == ["delivered"] * 2
    talk.relay("reconcile")


def test_the_switch_to_apply_with_jobs_in_flight(rehearsal):
    talk = rehearsal
    for number in range(1, 31):
        talk.spool(assign(number, f"Before {number}"))
    talk.script(KILLED_DRAIN, "drain", 45, code=9)
    assert 0 < len(talk.tasks(shadow=True)) < 30
    talk.spool(assign(31, "Before 31"))

    with (
        subprocess.Popen(["relay", "drain"], cwd=talk.root, stdout=subprocess.DEVNULL) as drain,
        subprocess.Popen(["relay", "mode", "apply"], cwd=talk.root, stdout=subprocess.DEVNULL) as switch,
    ):
        during = 0
        while switch.poll() is None and during < 50:
            during += 1
            talk.spool(assign(100 + during, f"During {during}"))
            time.sleep(0.03)
    assert (drain.returncode, switch.returncode) == (0, 0)
    talk.spool(assign(32, "After"))
    talk.relay("drain")

    shadow, real = ([task.title for task in talk.tasks(shadow)] for shadow in (True, False))
    said = [f"Before {n}" for n in range(1, 32)] + [f"During {n + 1}" for n in range(during)] + ["After"]
    assert sorted(shadow + real) == sorted(said)
    assert set(said[:31]) <= set(shadow) and "After" in real
    assert talk.json("mode")["watermark"] == len(shadow)
    talk.relay("reconcile")


def remove_event(talk):
    (talk.root / talk.json("receipts")[0]["place"]).unlink()


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda talk: talk.sql("DELETE FROM receipts WHERE operation = 1"), "receipt-missing"),
        (lambda talk: talk.sql("UPDATE receipts SET mode = 'shadow' WHERE operation = 1"), "receipt-missing"),
        (
            lambda talk: talk.sql("UPDATE receipts SET status = 'received' WHERE operation = 1"),
            "receipt-wrong",
        ),
        (lambda talk: talk.sql("DELETE FROM operations WHERE n = 1"), "marker-lost"),
        (lambda talk: talk.sql("DELETE FROM items"), "item-missing"),
        (lambda talk: talk.sql("UPDATE operations SET fingerprint = 'x' WHERE n = 1"), "row-differs"),
        (lambda talk: next(talk.root.glob("ledger/tasks/*.md")).unlink(), "view-differs"),
        (remove_event, "row-missing"),
    ],
)
def test_what_is_removed_on_purpose_shows_and_can_be_repaired(talk, damage, code):
    talk.say(assign(1, "First"), "[fact] with no payload")
    talk.say(marker("decision:new", 2, topic="Which database?"))

    damage(talk)

    assert talk.json("reconcile", code=1)["error"]["differences"][0]["code"] == code
    assert talk.json("reconcile", "--repair")["differences"] == []
    assert (len(talk.tasks()), len(talk.book("decision")), len(talk.items())) == (1, 1, 1)
