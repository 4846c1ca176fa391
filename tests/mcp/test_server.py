"""`relay mcp` over stdio, through the official SDK's client."""

import json
import os
import time
from contextlib import contextmanager

import anyio
import pytest
from anyio.from_thread import start_blocking_portal

from relay.checks import job
from tests import fork_server
from tests.clients.harness import clients
from tests.clients.model import Call, Say
from tests.project import ACCEPT, BLOCKED, CARD, GREET, REPORT

__all__ = ["clients"]


class Server:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, *, refused=False, meta=None, **arguments):
        result = self.portal.call(lambda: self.client.call_tool(tool, arguments, meta=meta))
        assert result.is_error == refused, result.content
        return result.content[0].text


@contextmanager
def serving(project, *flags, **env):
    from mcp import Client, StdioServerParameters, stdio_client  # slow, and every worker collects this file

    command = StdioServerParameters(
        command="relay",
        args=["mcp", "-C", str(project.root), *flags],
        env=fork_server.with_stand_ins({**os.environ, **env}),
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(stdio_client(command))) as client,
    ):
        yield Server(portal, client)


def test_the_tools_are_few_and_short(empty):
    with serving(empty) as server:
        tools = server.portal.call(server.client.list_tools).tools
        assert "relay init" in server.call("look", refused=True)
    assert sorted(tool.name for tool in tools) == [
        "handoff",
        "look",
        "read",
        "take",
        "task",
        "tasks",
        "write",
    ]
    listed = [[tool.name, tool.description, tool.input_schema] for tool in tools]
    assert len(json.dumps(listed, ensure_ascii=False, separators=(",", ":")).encode()) <= 3072


def test_a_whole_round_without_a_shell(project):
    with serving(project, "--run-checks") as server:
        assert "球不在我这儿" in server.call("take", role="executor", refused=True)
        assert "instructions/0001-" in server.call("take", role="reviewer")
        for content in ("# Add a greeting\n", CARD):
            assert server.call("write", role="reviewer", kind="card", content=content).endswith(
                "0001-add-a-greeting.md"
            )
        assert "turn: executor" in server.call("handoff", role="reviewer")
        assert server.call("read") == project.relay("read", "L1").stdout.strip()
        assert CARD in server.call("read", what="card")

        executor, reviewer = {"threadId": "one"}, {"threadId": "two"}
        subagent = {"threadId": "three", "sessionId": "one"}
        server.call("write", role="executor", kind="report", content=REPORT)
        assert "sh greet.sh Ada" in server.call("handoff", role="executor", refused=True)
        project.commit("greet.sh", GREET)
        server.call("handoff", role="executor", meta=executor)
        server.call("handoff", role="executor", refused=True)

        before = project.snapshot()
        assert "greet.sh is in place" in server.call("look")
        assert f"+{GREET.strip()}" in server.call("read", what="diff")
        assert project.snapshot() == before

        server.call("write", role="reviewer", kind="verdict", content=ACCEPT)
        for same in (executor, subagent):
            assert "self-review" in server.call("handoff", role="reviewer", meta=same, refused=True)
        server.call("handoff", role="reviewer", meta=reviewer)
        assert ACCEPT in server.call("read", what="0001")
    assert project.state["history"][-1]["action"] == "accept"
    assert project.git("status", "--porcelain") == ""
    project.relay("verify")


def test_checks_run_only_if_the_person_allows_it(project):
    project.configure("[mcp]\nrun_checks = true\n")
    project.issue(CARD.replace("$ sh", "$ touch ran; sh"))
    project.commit("greet.sh", GREET)
    with serving(project) as server:
        for content in (REPORT, BLOCKED + "\n```check\n$ touch ran\n```\n"):
            server.call("write", role="executor", kind="report", content=content)
            assert "--run-checks" in server.call("handoff", role="executor", refused=True)
        assert not (project.root / "ran").exists()

        server.call("write", role="executor", kind="report", content=REPORT)
        project.relay("check")  # in the agent's own sandbox
        (project.root / "ran").unlink()
        assert "turn: reviewer" in server.call("handoff", role="executor")
    assert not (project.root / "ran").exists()


@pytest.mark.posix
def test_only_this_turns_document_can_be_written(issued, tmp_path):
    outside = tmp_path / "outside.md"
    issued.path(f"reports/{issued.state['card']}.1.md").symlink_to(outside)
    before = issued.snapshot()
    with serving(issued) as server:
        for arguments, reason in [
            ({"role": "reviewer", "kind": "verdict"}, "not my turn"),
            ({"role": "executor", "kind": "card", "card": "0001"}, "writes no card"),
            ({"role": "executor", "kind": "../x"}, "kind"),
            ({"role": "executor", "kind": "manual", "content": "x" * 20_000}, "10,240"),
            ({"role": "executor", "kind": "report"}, "is a link"),
        ]:
            assert reason in server.call("write", refused=True, **{"content": REPORT, **arguments})
        assert "no card is named" in server.call("read", what="../../outside", refused=True)
    assert issued.snapshot() == before
    assert not outside.exists()


def test_tasks_follow_the_ledgers_rules(project):
    with serving(project, CLAUDE_CODE_SESSION_ID="abc") as server:
        task = server.call("task", action="new", text="写文档").split()[0]
        assert "写文档" in server.call("tasks")
        server.call("task", action="start", id=task)
        server.call("task", action="done", id=task, refused=True)
        project.write("notes.md", "notes")
        server.call("task", action="done", id=task, evidence=["file:notes.md"])
        assert "file:notes.md" in server.call("tasks", id=task)
    with serving(project) as server:
        other = server.call("task", action="new", text="Other", meta={"ai.opencode/sessionID": "s"}).split()[
            0
        ]
    assert project.json("task", "show", other)["session"] == "opencode:s"
    found = project.json("task", "show", task)
    assert [found[key] for key in ("state", "actor", "origin", "session")] == [
        "done",
        "agent",
        "mcp",
        "claude:abc",
    ]


@pytest.mark.parametrize(
    ("name", "tool", "path", "settings"),
    [
        (
            "claude",
            "mcp__relay__take",
            ".mcp.json",
            {"mcpServers": {"relay": {"command": "relay", "args": ["mcp"]}}},
        ),
        (
            "opencode",
            "relay_take",
            "opencode.json",
            {"mcp": {"relay": {"type": "local", "command": ["relay", "mcp"]}}},
        ),
    ],
)
def test_a_real_client_takes_the_ball_through_it(clients, issued, name, tool, path, settings):
    issued.commit(path, json.dumps(settings))
    requests = clients.say(issued, name, "go execute", Call(tool, {"role": "executor"}), Say("Taken."))
    assert "greets the name that it is given" in requests[1].latest


def test_a_handoff_reports_progress_and_keeps_the_ball_when_cancelled(project, tmp_path):
    release = (tmp_path / "release").as_posix()
    project.issue(
        CARD.replace("$ sh", f"$ until test -e '{release}' || test ! -e greet.sh; do sleep 0.1; done; sh")
    )
    project.commit("greet.sh", GREET)
    heard = []

    async def cancel_at_first_progress(client):
        async def hear(_seconds, _total, message):
            heard.append(message)
            scope.cancel()

        with anyio.move_on_after(120) as scope:
            await client.call_tool("handoff", {"role": "executor"}, progress_callback=hear)

    with serving(project, "--run-checks") as server:
        server.call("write", role="executor", kind="report", content=REPORT)
        server.portal.call(cancel_at_first_progress, server.client)
        assert "until test -e" in heard[0]
        deadline = time.monotonic() + 60
        while job.is_alive(project.root):
            assert time.monotonic() < deadline, "the check goes on"
            time.sleep(0.05)
        (tmp_path / "release").touch()
        assert "turn: executor" in server.call("read")
        assert "turn: reviewer" in server.call("handoff", role="executor")


def test_after_clear_claude_is_a_new_session(clients, ready):
    server = {"command": "relay", "args": ["mcp", "--run-checks"]}
    ready.commit(".mcp.json", json.dumps({"mcpServers": {"relay": server}}))
    verdict = Call("mcp__relay__write", {"role": "reviewer", "kind": "verdict", "content": ACCEPT})
    report, accept = (Call("mcp__relay__handoff", {"role": role}) for role in ("executor", "reviewer"))
    with clients.conversation(ready) as claude:
        clients.model.script(report, verdict, accept, Say("Refused."), accept, Say("Accepted."))
        claude.say("go execute")
        assert "this session wrote the report" in clients.model.requests[3].latest
        claude.say("/clear")
        claude.say("go review")
    assert ready.state["history"][-1]["action"] == "accept", clients.model.requests[-1].latest


def test_a_plan_without_a_shell(project):
    with serving(project) as server:
        assert "0 of 2 done" in server.call("write", role="reviewer", kind="plan", content="- [ ] A\n- [ ] B")
        server.call("write", role="executor", kind="plan", content="# Less\n- [ ] A", refused=True)
        server.call("write", role="reviewer", kind="plan", content="# B is not needed\n- [ ] A")
        assert server.call("read", what="plan") == "Plan: 0 of 1 done\n- [ ] 1. A"
