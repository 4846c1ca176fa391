"""Hooks against `python -c pass`, in a workspace with 10,000 tasks and a 100 MB transcript."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks import measure
from benchmarks.generate import generate
from benchmarks.measure import RELAY, Figure
from relay.base.lock import locked
from relay.bookkeeping import envelopes

HOOK = (RELAY, "hook", "claude")
TASKS = 10_000
# Runs one hook and prints how many bytes it read, which only Linux tells.
_BYTES_READ = """
from relay.bookkeeping import listener, replies
from relay.clients.hooks import baton_context, main
def read(): return int(open("/proc/self/io").read().split()[1])
before = read()
main.run(["claude"], listener)
print(read() - before)
"""


class Session:
    def __init__(self, root: Path, transcript: Path) -> None:
        self.root, self.transcript, self.turns = root, transcript, count()

    def payload(self, event: str, **fields: object) -> bytes:
        """Each is a new turn, since a message that came before is not written again."""
        turn = f"turn-{next(self.turns)}"
        if event == "Stop":
            self.add_turn(turn)
        common = {"session_id": "bench", "cwd": str(self.root), "transcript_path": str(self.transcript)}
        return json.dumps({**common, "hook_event_name": event, "prompt_id": turn, **fields}).encode()

    def add_turn(self, turn: str, characters: int = 2000) -> None:
        result = {"type": "tool_result", "content": "x" * characters}
        records = [
            {"type": "user", "promptId": turn, "message": {"content": [result]}},
            {"type": "assistant", "message": {"content": [{"type": "text", "text": "改好了。"}]}},
        ]
        with self.transcript.open("a", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(record)}\n" for record in records)

    def timer(self, event: str, **fields: object) -> Callable[[], float]:
        def take() -> float:
            took = measure.timer(HOOK, self.root, self.payload(event, **fields))()
            if event == "Stop":
                time.sleep(0.5)  # for the worker that it started to end
            return took

        return take


def figures(folder: Path) -> Iterator[Figure]:
    root = measure.workspace(folder / "project")
    generate(root, TASKS)
    measure.run([RELAY, "drain"], root)
    session = Session(root, folder / "transcript.jsonl")
    for number in range(5000):
        session.add_turn(f"old-{number}", 21_000)
    write = {"tool_name": "Write", "tool_input": {"file_path": str(root / "src" / "a.py"), "content": "x"}}
    light = {
        "prompt": session.timer("UserPromptSubmit", prompt="把登录页的报错修一下"),
        "prompt with a negation": session.timer("UserPromptSubmit", prompt="The login page does not work"),
        "before a write": session.timer("PreToolUse", **write),
        "after a write": session.timer("PostToolUse", **write),
        "turn end, 100 MB transcript": session.timer("Stop", last_assistant_message="改好了。"),
    }
    starts = {
        "as the worker left it": session.timer("SessionStart", session_id="new"),
        "worked out afresh": session.timer("SessionStart"),  # a resumed session can't use what is ready
    }
    context = measure.run(HOOK, root, session.payload("SessionStart"))
    assert "TASK-" in context, context

    with locked(root / ".relay" / "worker.lock", 0):  # so that the workers leave the spool to be counted
        if sys.platform == "linux":
            for case in ("a session's first turn end", "a later turn end"):
                stop = session.payload("Stop", last_assistant_message="改好了。")
                read = int(measure.run([sys.executable, "-c", _BYTES_READ], root, stop))
                yield Figure(f"read of a 100 MB transcript at {case}", read / 1024, "KB", at_most=256)
        times = measure.medians({**light, **starts})
        assert envelopes.count(root) >= 2 * 22
    for name in light:
        yield Figure(f"hook: {name}", times[name] / times["python"], "x python", at_most=2.5)
    for name in starts:
        ratio = times[name] / times["python"]
        yield Figure(f"hook: session start, {TASKS:,} tasks, {name}", ratio, "x python", at_most=5)
    injected = json.loads(context)["hookSpecificOutput"]["additionalContext"]
    yield Figure("context at session start", len(injected.encode()), "bytes", at_most=2048)
    slowest = measure.timer(HOOK, root, b'{"prompt": "' + b"x" * 50 * 2**20 + b'"}')
    yield Figure("hook: 50 MB of input", measure.medians({"big": slowest}, 3)["big"], "s", at_most=1)
    assert "payload" in (root / ".relay/hooks/failed/claude").read_text("utf-8")
