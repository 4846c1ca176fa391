"""The tools. Their docstrings are what a model reads in every session, so they are few and short."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import anyio.from_thread
import anyio.to_thread
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from relay import api
from relay.base import VERSION, sections, text
from relay.base.errors import Refused, RelayError, from_os_error
from relay.base.text import clip, t
from relay.checks.waiting import Progress
from relay.ledger.events import Author
from relay.mcp import sessions
from relay.play import plan_text, planning, state_line, tiers
from relay.play.baton import Baton
from relay.project import Workspace
from relay.tasks import actions, queries, render
from relay.tasks.model import AGENT

Role = Literal["executor", "reviewer"]
Call = Context[Any, Any]

DIFF_BYTES = 40_000
MOST_TASKS = 30


def build(folder: Path, *, run_checks: bool) -> MCPServer:
    server, tools = MCPServer("relay", version=VERSION, log_level="WARNING"), Tools(folder, run_checks)
    for reader in (tools.look, tools.read, tools.tasks):
        server.add_tool(reader, annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    for writer in (tools.take, tools.write, tools.handoff, tools.task):
        server.add_tool(writer, structured_output=False)
    return server


class Tools:
    def __init__(self, folder: Path, run_checks: bool) -> None:
        self.folder, self.run_checks = folder, run_checks

    @contextmanager
    def _baton(self, call: Call) -> Iterator[Baton]:
        """Each call looks at the disk afresh, and a refusal reaches the model with its remedy."""
        try:
            workspace = Workspace.find(self.folder)
            text.speak(workspace.config.language)
            baton = Baton(workspace)
            with baton.ledger as ledger:
                session = sessions.of_call(call.request_context.meta)
                ledger.acting = Author(AGENT, "mcp", workspace.device, session)
                yield baton
        except RelayError as error:
            raise ToolError(error.as_text()) from None
        except OSError as error:
            raise ToolError(from_os_error(error).as_text()) from None

    def take(self, call: Call, role: Role) -> str:
        """Call first on 去执行/"go execute" (executor) or 去检查/"go review" (reviewer). Gives the brief."""
        with self._baton(call) as baton:
            return f"{api.on(baton).take(role).text}\n\n{t('mcp.use-tools')}"

    def look(self, call: Call) -> str:
        """Call on 只看，别发卡/"just look". Then answer in one paragraph and write nothing."""
        with self._baton(call) as baton:
            return api.on(baton).look().text

    def read(self, call: Call, what: str = "L1") -> str:
        """what: L1 (the turn), card, report, verdict, guide, manual, plan, diff (to review), or a card id."""
        with self._baton(call) as baton:
            if (kind := what.strip().lower()) == "l1":
                return state_line.render(state_line.peek(baton.workspace.records.root))
            if kind == "plan":
                return plan_text.whole(baton.state)
            if kind == "diff":
                return _diff(baton)
            found = (
                [tiers.l2(baton.workspace, baton.layout, kind)]
                if kind in tiers.L2_KINDS
                else tiers.l3(baton.records, baton.layout, what)
            )
            return sections.render((document["path"], document["text"]) for document in found) + "\n"

    def write(
        self,
        call: Call,
        role: Role,
        kind: Literal["card", "report", "verdict", "manual", "plan"],
        content: str,
        card: str = "",
    ) -> str:
        """Write or replace this turn's Markdown document. card: the id of a card to rewrite."""
        with self._baton(call) as baton:
            if kind == "plan":
                warnings = planning.write(baton, role, content).warnings
                return "\n".join([plan_text.whole(baton.state), *(note.as_warning() for note in warnings)])
            return t("mcp.wrote", path=api.on(baton).write(role, kind, content, card=card).path)

    async def handoff(self, call: Call, role: Role, card: str = "", include_changes: bool = False) -> str:
        """Run the checklist and pass the ball. Only this ends a turn. card: which waiting card is next."""
        cancel = threading.Event()

        def report(progress: Progress) -> None:
            anyio.from_thread.run(call.report_progress, progress.seconds, None, progress.line)

        def hand_off() -> str:
            with self._baton(call) as baton:
                result = api.on(baton).handoff(
                    role,
                    card=card or None,
                    include_changes=include_changes,
                    run_checks=self.run_checks,
                    progress=report,
                    cancel=cancel,
                )
                rows = [result.read.line, *result.proof.lines, t("checklist.passed"), result.state.line]
                return "\n".join(filter(None, [*rows, *(note.as_warning() for note in result.warnings)]))

        try:
            return await anyio.to_thread.run_sync(hand_off, abandon_on_cancel=True)
        finally:
            cancel.set()  # the client has cancelled the call or gone, unless the handoff is over

    def tasks(self, call: Call, id: str = "") -> str:
        """List open tasks, or show one."""
        with self._baton(call) as baton:
            ledger = baton.ledger
            if id:
                task = queries.find(ledger, id)
                return "\n".join(render.page(task, queries.timeline(ledger, task), 10))
            rows = map(render.line, queries.select(ledger, most=MOST_TASKS))
            return "\n".join([t("mcp.open-tasks", count=queries.count(ledger)), *rows])

    def task(
        self,
        call: Call,
        action: Literal["new", "start", "note", "submit", "block", "done", "drop"],
        id: str = "",
        text: str = "",
        resume_when: str = "",
        evidence: tuple[str, ...] = (),
    ) -> str:
        """Make or move a task. text: title, note or reason. done needs evidence: file:PATH, commit:REV."""
        with self._baton(call) as baton:
            ledger = baton.ledger
            moves = {
                "new": lambda: actions.new(ledger, text),
                "start": lambda: actions.start(ledger, id),
                "note": lambda: actions.note(ledger, id, text),
                "submit": lambda: actions.submit(ledger, id, text),
                "block": lambda: actions.block(ledger, id, text, resume_when),
                "done": lambda: actions.done(ledger, id, evidence),
                "drop": lambda: actions.drop(ledger, id, text),
            }
            return render.line(moves[action]())


def _diff(baton: Baton) -> str:
    now = baton.now
    if not now.position.reported:
        raise Refused("baton.nothing-to-read", kind="diff")
    patch = baton.work.patch(now.terms.base, now.report.commit) if now.report else None
    return t("brief.unavailable") if patch is None else clip("\n".join(patch), DIFF_BYTES)
