"""The JSON behind the pages, and the actions."""

import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest

from relay.base.errors import Refused
from relay.base.text import t
from relay.bookkeeping.inbox.store import Inbox
from relay.project import Workspace
from relay.web import markup, once, paging
from tests.depth import if_thorough
from tests.project import CARD, GREET, REWORK


def new_task(project, title="Write the notes"):
    return project.relay("task", "new", title).stdout.strip()


def eventually(question):
    deadline = time.monotonic() + 120
    while not (answer := question()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return answer


def test_an_action_is_the_persons_even_if_an_agent_started_the_server(project, serve):
    task, server = new_task(project), serve(project, RELAY_SESSION="agent-1", RELAY_ROLE="executor")
    assert server.act("accept", id=task).json["status"] == "applied"
    event = project.json("log")[-1]
    assert (event["actor"], event["origin"], event["session"]) == ("person", "web", None)
    assert project.json("task", "show", task)["level"] == "user_accepted"


def test_an_illegal_move_is_refused_at_once_and_pauses_nothing(issued, serve):
    task, server = new_task(issued), serve(issued)
    issued.relay("task", "block", task, "--unfinished", "all", "--resume-when", "later")
    before = issued.snapshot()
    assert server.act("accept", key="k", id=task).refusal == (409, "illegal-move")
    assert server.act("accept", id="0001").refusal == (409, "is-card")
    assert server.act("set", id=task, state="done", reason=" ").refusal == (409, "empty-text")
    assert server.act("set", id=task, state="done", reason="x", expect="00000000").refusal == (409, "stale")
    assert server.act("settle", id="9" * 30, choice="accept").status == 409
    assert issued.snapshot() == before
    assert issued.json("health")["ok"]
    issued.relay("task", "start", task)
    assert server.act("accept", key="k", id=task).json["status"] == "applied"


def test_a_repeated_request_is_applied_once(project, serve):
    task, server = new_task(project), serve(project)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: server.act("note", key="one", id=task, text="Once").json, range(4)))
    assert sorted(answer["repeated"] for answer in answers) == [False, True, True, True]
    server.stop()
    server = serve(project)
    assert server.act("note", key="one", id=task, text="Once").json["repeated"]
    assert server.act("note", key="one", id=task, text="Other").refusal == (409, "key-reused")
    assert [note["text"] for note in project.json("task", "show", task)["notes"]] == ["Once"]


def test_a_request_that_was_cut_off_is_not_applied_again(project):
    def cut_off():
        raise SystemExit

    with pytest.raises(SystemExit):
        once.apply(Workspace(project.root), "key", "request", cut_off)
    with pytest.raises(Refused, match="may have been applied"):
        once.apply(Workspace(project.root), "key", "request", cut_off)


@pytest.mark.spawns
def test_a_kill_just_after_a_202_loses_nothing(project, serve):
    events = [
        {"id": f"m{n}", "kind": "prompt", "session": f"s{n}", "text": f"Fix bug {n} in app.py"}
        for n in range(20)
    ]
    server = serve(project)
    answer = server.send(*events)
    server.process.kill()
    assert (answer.status, answer.json["accepted"]) == (202, 20)

    server = serve(project)
    eventually(lambda: server.read("/system")["health"]["jobs"]["done"] == 20)
    assert server.send(*events).json == answer.json
    eventually(lambda: server.read("/system")["health"]["spooled"] == 0)
    assert server.read("/system")["jobs"]["total"] == 20
    assert {task["title"] for task in server.read("/tasks?shadow=1")["tasks"]} == {
        one["text"] for one in events
    }


def test_the_rounds_of_a_card_and_their_statistics(reported, serve):
    reported.judge(REWORK)
    reported.commit("greet.sh", GREET + "# 世界\n")
    reported.report()
    reported.draft("card", CARD.replace("Add a greeting", "Greet again"))
    reported.judge()
    reported.report()
    reported.judge()
    server = serve(reported)

    page = server.read("/relay?card=0001")
    steps = page["card"]["steps"]
    assert [(step["round"], step["action"]) for step in steps] == [
        *((1, "issue"), (1, "done"), (1, "rework")),
        *((2, "issue"), (2, "done"), (2, "accept")),
    ]
    assert steps[1]["checks"][0]["matched"] == ["Hello, Ada"]
    assert "stray comma" in steps[2]["document"]["text"]
    (file,) = steps[4]["changes"]["files"]
    assert (file["path"], file["lines"][-1]) == ("greet.sh", ["added", None, 2, "# 世界"])
    assert (file["added"], file["removed"]) == (1, 0)
    assert page["statistics"] | {"by_rounds": 0} == {
        "accepted": 2,
        "first_pass_rate": 0.5,
        "rounds_per_card": 1.5,
        "by_rounds": 0,
    }
    second = server.read("/relay?rounds=1")
    assert [card["title"] for card in second["cards"]] == ["Greet again"]
    assert [step["action"] for step in second["card"]["steps"]] == ["issue", "done", "accept"]
    assert second["card"]["steps"][1]["changes"]["files"] == []


def test_a_commit_that_is_gone_is_unavailable_not_an_empty_diff(reported, serve, tmp_path):
    server = serve(reported.clone(tmp_path / "shallow", "--depth", "1"))
    assert server.read("/relay")["card"]["steps"][1]["changes"]["files"] is None
    assert "The diff is unavailable" in server.get("/relay").text


def test_reading_runs_no_check_and_takes_no_index_lock(project, serve):
    project.issue(CARD.replace("sh greet.sh Ada\nHello, Ada", "touch ran"))
    lock, index = project.write(".git/index.lock", ""), project.root / ".git/index"
    before, server = index.stat().st_mtime_ns, serve(project)
    (project.root / "AGENTS.md").touch()  # a plain `git status` would now rewrite the index
    for locked in (True, False):
        for path in ("/", "/relay", "/tasks", "/tasks/0001", "/overview", "/inbox", "/system"):
            assert server.get(path).status == 200
        assert lock.exists() == locked
        lock.unlink(missing_ok=True)
    assert index.stat().st_mtime_ns == before
    assert not (project.root / "ran").exists()


def test_an_anomaly_replaces_the_phrase_and_a_broken_workspace_hides_no_other(issued, serve, tmp_path):
    other = issued.clone(tmp_path / "other")
    server = serve(issued, "serve", issued.root, other.root, issued.root / "reports")
    assert [(one["name"], one["baton"]["phrase"]) for one in server.read("/now")["workspaces"]] == [
        ("project", "go execute"),
        ("other", "go execute"),
    ]
    issued.write(f"instructions/{issued.state['card']}.md", "# Softer\n")
    other.write("relay.toml", "language = ")
    first, second = server.read("/now")["workspaces"]
    assert (first["baton"]["phrase"], len(first["anomalies"])) == (None, 1)
    assert second["anomalies"][0]["code"] == "bad-settings"
    assert "Changed since it was signed" in server.get("/relay").text
    assert "not valid TOML" in server.get("/").text
    assert server.get("/tasks?w=other").status == 503

    shutil.rmtree(other.root, ignore_errors=True)
    for damage in ("<<<<<<< HEAD", None):
        issued.write("STATE.json", damage) if damage else (issued.root / "STATE.json").unlink()
        assert server.get("/").status == 200
        assert [one["waiting"] for one in server.read("/now")["workspaces"]] == [1, 1]
    assert not other.root.exists()


def test_the_demo_is_lived_in_and_every_figure_links_to_its_tasks(empty, serve):
    server = serve(empty, "demo", "shop", "--serve", "--lang", "zh")
    (now,) = server.read("/now?lang=zh")["workspaces"]
    assert (now["baton"]["phrase"], now["anomalies"]) == ("去检查", [])
    assert {kind: found["total"] for kind, found in now["needs"].items() if kind != "overnight"} == {
        "decisions": 1,
        "verify": 2,
        "blocked": 1,
    }
    assert now["needs"]["overnight"]["total"] >= 1
    assert all(server.read("/inbox")["counts"][tray] for tray in ("review", "quarantined", "unrecorded"))
    assert {row["in_real"] for row in server.read("/inbox?tray=shadow")["rows"]} == {True, False}
    empty.relay("verify", cwd="shop")

    for days in (7, *if_thorough(0)):
        links = re.findall(
            r'href="(/tasks\?[^"]*)"[^>]*>(.*?)</a>', server.get(f"/overview?days={days}").text, re.S
        )
        figures = [(unescape(href), re.search(r"(?:^|[> ])(\d+)(?:$|</)", body)) for href, body in links]
        assert sum(bool(number) for _, number in figures) > 40
        for href, number in figures:
            if number:
                listed, counted = server.read(href), int(number[1])
                assert (listed["total"], len(listed["tasks"])) == (counted, min(counted, paging.SIZE)), href

    for path in (
        "/",
        "/relay",
        "/tasks?state=all",
        "/tasks/0001",
        "/overview",
        "/inbox",
        "/inbox?tray=shadow",
        "/system",
    ):
        for language in ("zh", "en"):
            assert server.get(f"{path}{'&' if '?' in path else '?'}lang={language}").status == 200
    assert '<html lang="zh-CN"' in server.get("/").text


def test_a_patch_is_split_into_files_and_numbered():
    patch = [
        *("diff --git a/文档/a b/c.md b/文档/a b/c.md", "--- a/x", "+++ b/x", "@@ -3,2 +3,2 @@"),
        *(" same", "--- a rule", "+++ plus\r", "\\ No newline at end of file"),
        *("diff --git a/old b/new name", "rename from old", "rename to new name"),
        *("diff --git a/big b/big", "@@ -0,0 +1,2000 @@", *["+x"] * 2000),
    ]
    first, renamed, big = markup.diff_files(patch)
    assert (first["path"], renamed["path"]) == ("文档/a b/c.md", "new name")
    assert first["lines"][1:] == [
        ["same", 3, 3, "same"],
        ["removed", 4, None, "-- a rule"],
        ["added", None, 4, "++ plus"],
    ]
    assert (big["added"], len(big["lines"]) + big["left_out"]) == (2000, 2001)
    assert sum(len(file["lines"]) for file in (first, renamed, big)) == markup.DIFF_LINES


def test_a_fork_and_its_resolution_are_shown(issued, serve, tmp_path):
    other = issued.clone(tmp_path / "other")
    other.relay("recall", "--reason", "Wrong card")
    issued.deliver()
    kept, server = issued.state["event"], serve(issued)
    issued.git("pull", "--no-rebase", other.root, "main", code=None)
    assert "relay resolve" in server.get("/").text
    issued.relay("resolve", "--keep", kept, code=None)
    assert server.read("/now")["workspaces"][0]["baton"]["history"][0]["action"] == "resolve"
    assert "Fork resolved" in server.get("/").text
    assert "Recalled" in server.get("/relay").text


def test_the_system_page_shows_model_calls_and_unattended_turns(issued, serve):
    issued.relay("run", "--executor-cmd", "true", "--reviewer-cmd", "true", code=1)
    call = {"model": "tiny", "purpose": "classify", "tokens_in": 1200, "tokens_out": 34, "seconds": 0.5}
    with Inbox(Workspace(issued.root)) as inbox:
        inbox.audit(None, "model_call", "NOOP", **call, error="")
    server = serve(issued)
    assert server.read("/system")["model"].items() <= issued.json("stats").items()
    cells = re.findall(r">([^<>]+)</(?:td|span)>", server.get("/system").text)
    assert {"tiny", "1,200", "ended without a handoff", "–"} <= set(cells)  # an unreported cost is no 0


def test_an_adopted_repository_is_shown(empty, serve):
    empty.git("init")
    empty.commit("指令/0007-登录.md", "# 重做登录\n\n随便写的旧卡。\n")
    empty.commit(
        "STATE.json", '{"turn": "执行方", "awaiting": "执行 指令/0007-登录.md", "history": ["旧", {"a": 1}]}'
    )
    empty.init("--adopt")
    server = serve(empty)
    assert "重做登录" in server.get("/").text
    assert "随便写的旧卡" in server.get("/relay").text


@pytest.mark.posix
def test_open_gives_the_browser_the_address(project, serve, tmp_path):
    (program := tmp_path / "browser").write_text(
        '#!/bin/sh\necho "$1" > "$0.part" && mv "$0.part" "$0.url"\n'
    )
    program.chmod(0o755)
    server = serve(project, "serve", "--open", BROWSER=str(program))
    eventually(program.with_suffix(".url").exists)
    assert program.with_suffix(".url").read_text() == f"{server.url}\n"


@pytest.mark.parametrize(("stored", "shown"), [("en", "zh"), ("zh", "en")])
def test_an_inbox_reason_is_in_the_language_of_the_page(project, serve, stored, shown):
    project.configure(f'language = "{stored}"\n[capture]\nmarkers = true\n')
    server = serve(project)
    said = [("prompt", "dark mode"), ("reply", '[fact] soon\n[fact] {"colour": "red"}')]
    server.send(*({"kind": kind, "text": text, "session": "api:1"} for kind, text in said))
    eventually(lambda: server.read("/inbox")["total"] == 3)
    page = unescape(re.sub("</?code>", "`", server.get(f"/inbox?lang={shown}").text))
    for key in ("classifier.unsure", "contract.quarantined-no-payload", "contract.quarantined-unknown-field"):
        assert t(key, shown, word="colour") in page and t(key, stored, word="colour") not in page
