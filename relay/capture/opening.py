"""What a session is told when it starts: the next step first, and no more than its budget."""

from relay.baton import line
from relay.capture import greeting, session_file
from relay.capture.hook_call import Call
from relay.capture.hook_table import DEFAULT_BYTES
from relay.errors import RelayError
from relay.ledger import daily, tasks
from relay.ledger.store import Ledger
from relay.ledger.task import Task
from relay.text import clip, one_line, t

MOST_TASKS = 60


def context(call: Call) -> str:
    with call:
        session_file.ensure(call.root, call.session)
    rows = [] if call.guest else [_ball(call)]
    call.fallback = _within_budget(call, rows)
    with call, call.baton().ledger as ledger:
        pending = greeting.lines(ledger, call.session)
        work = _work(ledger, call.project if call.guest else None)
        # Both lists are cut from their ends, so that neither can crowd the other out.
        while not _fits(call, [*rows, *work, *pending]) and max(len(work), len(pending)) > 1:
            max(work, pending, key=lambda lines: len("".join(lines[1:]))).pop()
        rows += [*work, *pending]
    return _within_budget(call, rows)


def _ball(call: Call) -> str:
    try:
        return f"relay: {line.render(line.peek(call.root))}\n{t('hooks.bystander')}"
    except RelayError as error:
        return f"relay: {clip(error.as_text(), line.BUDGET)}"


def _work(ledger: Ledger, project: str | None) -> list[str]:
    only = tasks.STILL_OPEN._replace(project=project) if project else tasks.STILL_OPEN
    today = daily.summary(daily.counts(ledger, f"{ledger.now():%Y-%m-%d}"))
    heading = [t("hooks.today", summary=today)] if today else []
    if listed := tasks.select(ledger, only, most=MOST_TASKS):
        heading.append(t("hooks.open-tasks", count=tasks.count(ledger, only)))
    return ["\n".join(heading), *map(_row, listed)] if heading else []


def _row(task: Task) -> str:
    step = f" → {clip(one_line(task.next), 90)}" if task.next else ""
    return (
        f"- {task.id} {t(f'state.{task.state}')} [{task.fingerprint}] {clip(one_line(task.title), 90)}{step}"
    )


def _fits(call: Call, rows: list[str]) -> bool:
    text, chars = "\n".join(rows), call.settings["context_chars"]
    small = len(text) <= chars if chars else len(text.encode("utf-8", "replace")) <= DEFAULT_BYTES
    return small and call.client.length(text) <= call.client.context_limit


def _within_budget(call: Call, rows: list[str]) -> str:
    text = "\n".join(rows)
    while not _fits(call, [text]):
        text = text[: len(text) * 9 // 10]
    return text
