"""What the inbox and the ledger know of a job's session."""

from datetime import datetime
from typing import NamedTuple

from relay.bookkeeping import spool
from relay.bookkeeping.classifier import asides
from relay.bookkeeping.classifier.answers import CONTEXT_MESSAGES, Candidate, Message, Said
from relay.bookkeeping.context import JobContext
from relay.bookkeeping.inbox.model import Job
from relay.tasks import queries
from relay.tasks.model import BLOCKED, DONE, OPEN, VERIFY, Task

NAME = "classifier"
_MOST_TASKS = 8
_MOST_MESSAGES = CONTEXT_MESSAGES + 4

# A prompt makes or resumes its task. A no does neither, nor did the `task:move` of earlier releases.
_MADE = f"""
SELECT row, job FROM jobs CROSS JOIN operations ON job = jobs.n
WHERE jobs.session = ? AND jobs.mode = ? AND kind = '{spool.PROMPT}' AND source = '{NAME}'
AND +operations.state = 'applied'
AND json_extract(proposal, '$.action') NOT IN ('task:move', 'task:explain')
AND {{}} LIMIT {_MOST_TASKS}
"""


class Made(NamedTuple):
    """A task, and the prompt that it came from."""

    task: Task
    prompt: Job


def made_before(turn: JobContext) -> list[Made]:
    """The session's last tasks from prompts that came before this job, oldest first."""
    return _made(turn, "time <= ? ORDER BY time DESC", turn.job.time)


def made_in(turn: JobContext) -> Made | None:
    return next(reversed(_made(turn, "turn = ? ORDER BY +time DESC", turn.job.turn)), None)


def _made(turn: JobContext, condition: str, value: str) -> list[Made]:
    rows = turn.inbox.rows(_MADE.format(condition), turn.job.session, turn.job.mode, value)
    found = ((queries.get(turn.ledger, row["row"]), row["job"]) for row in reversed(rows))
    return [Made(task, turn.inbox.job(job)) for task, job in found if task]


def context(turn: JobContext) -> list[Said]:
    """The earlier messages, unfiltered: only a reply's prompt shows whether it is off the record."""
    return _as_said(turn.earlier(_MOST_MESSAGES))


def _as_said(jobs: list[Job]) -> list[Said]:
    return [Said("user" if job.kind == spool.PROMPT else "assistant", job.text) for job in jobs]


def message(turn: JobContext, made: list[Made]) -> Message:
    """A prompt as a classifier sees it. Tasks that the agent made in this session are candidates too."""
    only = queries.Filter(states=OPEN, session=turn.job.session)
    known = [earlier.task for earlier in made] + queries.select(turn.ledger, only, most=_MOST_TASKS)
    created = {
        Candidate(task.id, task.title): datetime.fromisoformat(task.created)
        for task in known
        if task.state in OPEN
    }
    now = datetime.fromisoformat(turn.job.time)
    candidates = sorted((task for task in created if created[task] <= now), key=created.__getitem__)
    jobs = turn.earlier(_MOST_MESSAGES)
    if not made:
        return Message(turn.job.text, _as_said(jobs), candidates)
    task = made[-1].task
    last = Candidate(task.id, task.title)
    candidates.sort(key=last.__eq__)  # it may be an older one that was resumed
    whole = Message(turn.job.text, _as_said(jobs), candidates, last if task.state == DONE else None)
    return _on_the_open_task(whole, made, jobs)


def _on_the_open_task(message: Message, made: list[Made], jobs: list[Job]) -> Message:
    """Passes over the asides since an open task's last turn, if nothing else came between."""
    for task, prompt in {one.task.id: one for one in made if one.task.state in OPEN}.values():
        if end := max((at for at, job in enumerate(jobs, 1) if job.turn == prompt.turn), default=0):
            own = Message(message.text, message.context[:end], message.candidates)
            since, waits = message.context[end:], task.state in (VERIFY, BLOCKED)
            if not since or (
                asides.keep_to(task.title, own.last_reply, since) and not asides.only_takes_note(message)
            ):
                return own._replace(current=Candidate(task.id, task.title), waits=waits)
    return message
