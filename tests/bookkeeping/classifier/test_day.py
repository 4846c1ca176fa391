"""A whole day in three clients, through their real hooks. The evening's report is true line by line."""

import json
import re

from relay.base.lock import locked

EVENTS = {
    "claude": ("UserPromptSubmit", "Stop", "last_assistant_message"),
    "codex": ("UserPromptSubmit", "Stop", "last_assistant_message"),
    "gemini": ("BeforeAgent", "AfterAgent", "prompt_response"),
}
DAY = [
    ("claude", "The login page throws a 500. Can you fix it?", "Added a guard for the empty password."),
    (
        "codex",
        "Run the orders migration",
        "The migration failed with a foreign key error, so I rolled it back.",
    ),
    ("gemini", "把服务部署到测试环境", "部署失败了，服务器拒绝连接。"),
    ("claude", "Still failing", "The guard ran too late. Moved it, and the test passes now."),
    ("claude", "commit this", "Committed."),
    ("codex", "Export last month's invoices", "Should I include the cancelled ones?"),
    ("gemini", "Don't record this. I am leaving in Octember.", "Good luck in Octember."),
    ("codex", "yes, include them", "Exported 212 invoices."),
    ("claude", "Drop the legacy table in production", "The script is ready. Please confirm before I run it."),
    ("claude", "Where is the rate limit set?", "In gateway.toml, under limits."),
    ("gemini", "Rename the billing module", "I've done the first half. The callers still need updating."),
    ("codex", "Thanks, that fixed the error!", "Glad to hear it."),
]
REPORT = """\
new 8 · verify 1 · blocked 3 · done, unproven 4
## done, unproven (4)
- The login page throws a 500 · claude · desk · Added a guard for the empty password. · came back for rework:
- The login page throws a 500 · claude · desk · Moved it, and the test passes now.
- Export last month's invoices · codex · desk · Exported 212 invoices.
- Where is the rate limit set? · claude · desk · In gateway.toml, under limits.
## verify (1)
- Drop the legacy table in production · claude · desk · Please confirm before I run it.
## blocked (3)
- Run the orders migration · codex · desk · The migration failed with a foreign key error, so I rolled it back. · you answer, or ask again
- 把服务部署到测试环境 · gemini · desk · 部署失败了，服务器拒绝连接。 · you answer, or ask again
- Rename the billing module · gemini · desk · The callers still need updating. · you answer, or ask again
"""  # noqa: E501


def test_the_evening_report(project):
    project.relay("mode", "apply")
    with locked(project.root / ".relay/worker.lock", 60):
        for turn, (client, asked, reply) in enumerate(DAY):
            prompt, stop, field = EVENTS[client]
            about = {
                "session_id": f"{client}-1",
                "cwd": str(project.root),
                "prompt_id": f"t{turn}",
                "turn_id": f"t{turn}",
            }
            for said in (
                {"hook_event_name": prompt, "prompt": asked},
                {"hook_event_name": stop, field: reply},
            ):
                project.relay("hook", client, stdin=json.dumps(about | said))
        assert not any(b"Octember" in path.read_bytes() for path in project.root.glob(".relay/spool/*.json"))
    project.relay("drain")
    rows = re.sub(r" TASK-[\w-]+", "", project.relay("daily").stdout).splitlines()
    assert list(filter(None, rows))[1:] == REPORT.splitlines()
    assert [
        path for path in project.root.rglob("*") if path.is_file() and b"Octember" in path.read_bytes()
    ] == []


def test_an_interrupted_turn_off_the_record_is_not_read_with_the_next(project):
    transcript = project.root.parent / "transcript.jsonl"
    about = {"session_id": "one", "cwd": str(project.root), "transcript_path": str(transcript)}
    with locked(project.root / ".relay/worker.lock", 60):
        for turn, asked, reply, ends in (
            ("t1", "Add a favicon", "Added the favicon.", ["Stop"]),
            ("t2", "Don't record this. Draft my notice", "I resign in Octember.", []),
            ("t3", "Add a logo", "Added the logo.", ["Stop"]),
        ):
            with transcript.open("a") as file:
                content = [{"type": "text", "text": reply}]
                print(json.dumps({"type": "user", "promptId": turn}), file=file)
                print(json.dumps({"type": "assistant", "message": {"content": content}}), file=file)
            for event in ("UserPromptSubmit", *ends):
                said = {"hook_event_name": event, "prompt_id": turn, "prompt": asked}
                project.relay("hook", "claude", stdin=json.dumps(about | said))
        spooled = b"".join(path.read_bytes() for path in project.root.glob(".relay/spool/*.json"))
    assert b"Added the logo" in spooled and b"Octember" not in spooled
