"""Each class of the contract lands in its book, and its reader shows it."""

import contextvars
import sys

import pytest

from relay.base import text
from relay.bookkeeping import journal, session_file, session_start
from relay.bookkeeping.inbox.store import Inbox
from relay.bookkeeping.markers.parser import parse
from tests.bookkeeping.talk import SESSION, Talk, assign, marker, move, op


def decide(action, number, row, **fields):
    return marker(f"decision:{action}", number, key=row["key"], expect=row["fingerprint"], **fields)


def test_a_task_is_made_and_moved_by_markers(talk):
    talk.say(assign(1, "Rework login") + " | modules first", project="shop")
    (task,) = talk.tasks()
    assert (task.title, task.goal, task.next, task.owner) == (
        "Rework login",
        "modules first",
        "List modules",
        "executor",
    )
    assert (task.actor, task.origin, task.session, task.project) == ("automatic", "claude", SESSION, "shop")

    steps = [
        ("block", {"reason": "No key", "resume_when": "It comes"}, "blocked"),
        ("unblock", {}, "doing"),
        ("next", {"next": "Write tests"}, "doing"),
        ("done", {"evidence": "file:relay.toml"}, "done"),
    ]
    for number, (action, fields, state) in enumerate(steps, 2):
        talk.say(move(action, number, task, **fields))
        (task,) = talk.tasks()
        assert task.state == state
    talk.say(move("drop", 7, talk.task("Another", 6), reason="Not needed"))

    assert (task.next, task.evidence[0]["ref"], talk.tasks()[1].state) == (
        "Write tests",
        "file:relay.toml",
        "dropped",
    )
    assert (talk.statuses(), talk.differences()) == (["delivered"] * 7, [])
    talk.relay("verify")


def test_what_exists_is_not_made_again(talk):
    task = talk.task()
    talk.say(assign(2, "Rework login"), assign(3, "Rework login", expect_absent=True))
    talk.say(marker("decision:new", 4, topic="Which DB?"), marker("decision:new", 5, topic="which  db？"))

    assert (talk.tasks(), len(talk.book("decision"))) == ([task], 1)
    assert talk.statuses() == ["delivered", "no_action", "needs_manual", "delivered", "no_action"]


@pytest.mark.parametrize(
    ("action", "fields", "why"),
    [
        ("done", {"evidence": "it works"}, "it works"),
        ("done", {"evidence": "file:nowhere.txt"}, "nowhere.txt"),
        ("done", {"evidence": "file:relay.toml", "expect": "0badf00d"}, "the agent saw 0badf00d"),
        ("done", {"evidence": "file:relay.toml", "key": "TASK-none"}, "TASK-none"),
        ("sleep", {"target": "March"}, "only a person"),
    ],
)
def test_a_refused_move_writes_nothing_and_pauses_nothing(talk, action, fields, why):
    task = talk.task()
    given = {"key": task.id, "expect": task.fingerprint} | fields

    talk.say(marker(f"task:{action}", 2, **given), assign(3, "Next"))

    assert talk.tasks()[0] == task
    assert talk.statuses() == ["delivered", "needs_manual", "delivered"]
    assert [(item["kind"], why in item["reason"]) for item in talk.items()] == [("manual", True)]
    assert talk.json("health")["ok"]


def test_a_decision_is_opened_decided_revised_and_revoked(talk):
    talk.say(marker("decision:new", 1, topic="Which database?"))
    (first,) = talk.book("decision")
    assert f"{first['key']} {first['fingerprint']}: Which database?" in talk.greeting()

    seen = []
    for number, (action, fields) in enumerate(
        [("decided", {"result": "SQLite"}), ("revise", {"result": "DuckDB"}), ("revise", {}), ("revoke", {})],
        2,
    ):
        talk.say(decide(action, number, talk.book("decision")[0], **fields))
        seen += [(row["state"], row["result"]) for row in talk.book("decision")]
    assert seen == [("decided", "SQLite"), ("decided", "DuckDB"), ("open", ""), ("revoked", "")]
    assert "Which database?" not in talk.greeting()

    talk.say(decide("decided", 6, first, result="Stale"), marker("decision:new", 7, topic="Which database?"))
    assert talk.statuses()[-2:] == ["needs_manual", "delivered"]
    assert [row["state"] for row in talk.book("decision")] == ["open"]


def test_the_person_decides(talk):
    talk.say(marker("decision:new", 1, topic="用哪个数据库"), marker("decision:new", 2, topic="B"))
    assert talk.json("decision", "decide", "DEC-", "x", code=1)["error"]["code"] == "row-unknown"
    talk.relay("decision", "decide", "用哪个数据库", " ", code=1)

    talk.relay("decision", "decide", "用哪个数据库", "就用", "SQLite")
    before = talk.event_files()
    talk.relay("decision", "decide", talk.book("decision")[-1]["key"][4:9], "就用 SQLite")

    assert talk.event_files() == before
    assert [row["title"] for row in talk.json("decision", "list")] == ["B"]
    assert talk.json("decision", "list", "--all")[0]["result"] == "就用 SQLite"


def test_a_fact_reaches_the_project_card_only_through_a_person(talk):
    talk.say(marker("fact", 1, title="The port is 8080"))
    key = talk.book("fact")[0]["key"]
    assert f"Unverified {key}" in talk.greeting()

    assert talk.json("fact", "verify", key, code=1, RELAY_SESSION="s")["error"]["code"] == "person-only"
    talk.relay("fact", "verify", key)
    assert f"Fact {key}" in talk.greeting()

    talk.relay("fact", "reject", key, "--reason", "It moved")
    assert key not in talk.greeting()


def test_knowledge_waits_in_the_sessions_file_until_it_is_judged(talk):
    talk.say(
        marker("knowledge", 1, "It lets readers in", title="Use WAL"), marker("knowledge", 2, title="Two")
    )
    keys = [row["key"] for row in talk.json("knowledge", "list")]
    (file,) = talk.root.glob(".relay/sessions/*.md")
    assert "Use WAL\n\nIt lets readers in" in file.read_text("utf-8")

    talk.relay("knowledge", "keep", *keys, "KNOW-nothing", code=1)
    assert [row["state"] for row in talk.book("knowledge")] == ["candidate"] * 2
    talk.relay("knowledge", "keep", *keys)

    assert talk.json("knowledge", "list") == []
    assert "Use WAL" in talk.relay("search", "readers").stdout


def test_events_daily_entries_and_notes_have_their_readers(talk):
    talk.say(
        marker("event", 1, name="Release 1.2", result="shipped"),
        marker("daily", 2, "Login is half done", title="Morning"),
        "",
        "【洞察】用户不读文档",
    )

    report = talk.relay("daily").stdout
    assert all(words in report for words in ("Release 1.2", "shipped", "Morning", "Login is half done"))
    assert "Login is half done" in next(talk.root.glob("ledger/daily/*.md")).read_text("utf-8")
    assert "Release 1.2" in talk.relay("log").stdout
    assert "用户不读文档" in talk.relay("search", "洞察").stdout
    assert "Today's report: Morning" in talk.greeting()


def test_a_failed_write_surfaces_once_it_persists_and_goes_when_it_works(talk):
    def fail():
        talk.say("Permission denied", kind="write_failed", path="src/a.py")

    fail()
    assert talk.items() == []
    fail()
    fail()
    assert len(talk.items()) == 1
    assert "src/a.py: writing it keeps failing: Permission denied" in talk.greeting()

    journal.add(talk.root, SESSION, None, "src/a.py", journal.OK)
    talk.say("Done.")
    fail()
    assert (talk.items(), talk.differences()) == ([], [])


def test_two_clones_add_to_the_books_and_merge(talk, tmp_path):
    other = Talk(talk.clone(tmp_path / "other").root)
    other.relay("mode", "apply")
    for first, clone in ((10, talk), (20, other)):
        clone.say(
            marker("decision:new", first, topic="Which database?"),
            marker("fact", first + 1, title=f"Fact {first}"),
            marker("daily", first + 2, title="Today"),
            assign(first + 3, f"Task {first}"),
        )
    talk.relay("decision", "decide", "Which database?", "SQLite")
    talk.relay("commit")
    other.relay("commit")

    talk.git("pull", "-q", "--no-rebase", "--no-edit", other.root, "main")
    other.git("pull", "-q", "--ff-only", talk.root, "main")

    for book, count in (("decision", 1), ("fact", 2), ("daily", 2)):
        assert talk.book(book) == other.book(book) and len(talk.book(book)) == count
    assert talk.book("decision")[0]["result"] == "SQLite"
    assert talk.differences() == other.differences() == []
    talk.relay("verify")

    other.say(assign(13, "Task 10"), marker("fact", 11, title="Something else"))
    assert other.statuses()[-2:] == ["delivered", "needs_manual"]
    assert len(other.tasks()) == 2


# Session start


@pytest.mark.parametrize("language", text.LANGUAGES)
def test_the_grammar_fits_600_bytes_and_its_example_is_valid(talk, language):
    def grammar():
        text.speak(language)
        with Inbox(talk.workspace) as inbox:
            return session_start.grammar(inbox, SESSION)

    first = contextvars.copy_context().run(grammar)
    (example,) = parse(first).markers
    assert len(first.encode()) <= 600 and example.op.endswith("-a1b2c3d4-01")

    talk.say(first)
    assert parse(contextvars.copy_context().run(grammar)).markers[0].op.endswith("-02")


@pytest.mark.parametrize(
    ("session", "short"),
    [
        ("codex:019a4f01-5de9", "019a4f01"),
        ("hermes:20261023_091500_1a2b3c", "0_1a2b3c"),
        ("opencode:ses_4a3b2c1dffeAbCdEfGh", "AbCdEfGh"),
        ("会话 1", "00010000"),
    ],
)
def test_every_session_has_eight_characters_for_its_ops(session, short):
    assert session_file.short_id(session) == short


def test_markers_are_opt_in(project):
    talk = Talk(project.root)
    project.configure("[capture]\nclassifier = false\n")
    assert talk.greeting() == "" and not (talk.root / ".relay/inbox.sqlite").exists()

    talk.say(assign(1, "A"))

    assert (talk.tasks(shadow=True), talk.statuses()) == ([], [])


def test_the_greeting_imports_nothing_heavy(empty):
    code = "import sys, relay.bookkeeping.session_start\n"
    code += "print({'click', 'dataclasses', 'git', 'relay.protocol.events'} & set(sys.modules))"
    assert empty.run(sys.executable, "-c", code).stdout == "set()\n"


def test_a_chinese_workspace_speaks_chinese(talk):
    talk.configure('language = "zh"\n[capture]\nmarkers = true\nclassifier = false\n')
    talk.say(
        f'[任务:派活] {{"op":"{op("任务", 1)}","线程名":"登录重构","下一步":"列出模块","球":"执行方"}}',
        "[事实] 无",
    )

    assert [task.title for task in talk.tasks()] == ["登录重构"]
    assert [line.split()[0] for line in talk.relay("receipts").stdout.splitlines()] == ["待人工", "已投"]
    assert "已隔离" in talk.relay("inbox").stdout
    assert talk.json("receipts")[1]["status"] == "delivered"
