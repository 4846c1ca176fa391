"""What the inbox and the ledger know of a job's session."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from relay.capture import spool
from relay.capture.classifier.answers import CONTEXT_MESSAGES, Candidate, Message, Said
from relay.capture.proposal import Job
from relay.capture.turn import Turn
from relay.ledger import tasks
from relay.ledger.store import Ledger
from relay.ledger.task import AGENT, DONE, OPEN, Task

NAME = "classifier"
_MOST_TASKS = 8

# A prompt's operations are the closing of earlier tasks, and its own task, which a person may have accepted.
_MADE = f"""
SELECT row, job FROM operations JOIN jobs ON jobs.n = job
WHERE operations.session = ? AND operations.mode = ? AND source = '{NAME}' AND +operations.state = 'applied'
AND kind = '{spool.PROMPT}' AND json_extract(proposal, '$.action') != 'task:move' AND {{}}
ORDER BY time DESC, job DESC LIMIT {_MOST_TASKS}
"""
_NEXT_PROMPT = f"SELECT min(time) FROM jobs WHERE session = ? AND time > ? AND kind = '{spool.PROMPT}'"
_COMMANDS = """
WHERE day >= ? AND julianday(time) BETWEEN julianday(?) AND julianday(?)
AND (kind LIKE 'task.%' OR kind LIKE 'baton.%') AND json_extract(body, '$.actor') = ?
"""


class Made(NamedTuple):
    """A task, and the prompt that it came from."""

    task: Task
    prompt: Job


def made_before(turn: Turn) -> list[Made]:
    """The session's last tasks from prompts that came before this job, oldest first."""
    return _made(turn, "time <= ?", turn.job.time)


def made_in(turn: Turn) -> Made | None:
    return next(reversed(_made(turn, "operations.turn = ?", turn.job.turn)), None)


def _made(turn: Turn, condition: str, value: str) -> list[Made]:
    rows = turn.inbox.rows(_MADE.format(condition), turn.job.session, turn.job.mode, value)
    found = ((tasks.get(turn.ledger, row["row"]), row["job"]) for row in reversed(rows))
    return [Made(task, turn.inbox.job(job)) for task, job in found if task]


def context(turn: Turn) -> list[Said]:
    earlier = turn.earlier(CONTEXT_MESSAGES)
    return [Said("user" if job.kind == spool.PROMPT else "assistant", job.text) for job in earlier]


def message(turn: Turn, made: list[Made]) -> Message:
    """A prompt as a classifier sees it. Tasks that the agent made in this session are candidates too."""
    only = tasks.Filter(states=OPEN, session=turn.job.session)
    known = [earlier.task for earlier in made] + tasks.select(turn.ledger, only, most=_MOST_TASKS)
    created = {
        Candidate(task.id, task.title): datetime.fromisoformat(task.created)
        for task in known
        if task.state in OPEN
    }
    now = datetime.fromisoformat(turn.job.time)
    candidates = sorted((task for task in created if created[task] <= now), key=created.__getitem__)
    last = made[-1].task if made else None
    finished = Candidate(last.id, last.title) if last and last.state == DONE else None
    return Message(turn.job.text, context(turn), candidates, finished)


def booked_by_the_agent(turn: Turn, prompt: Job) -> set[str]:
    """What the agent's own markers and relay commands touched, from this prompt to the next."""
    markers = (op for op in turn.operations() if op.source != NAME and op.target == "task")
    until = turn.inbox.value(_NEXT_PROMPT, prompt.session, prompt.time) or spool.now()
    first_day = date.fromisoformat(prompt.time[:10]) - timedelta(days=1)  # events are filed by local day
    with Ledger(turn.workspace) as real:  # commands write there in shadow mode too
        events = real.select(_COMMANDS, str(first_day), prompt.time, until, AGENT)
    # A client that gives its shell no session id is known by its name alone.
    own = (
        e
        for e in events
        if (prompt.session in e.session.split("+") if e.session else e.origin == prompt.origin)
    )
    return {marker.row or marker.op for marker in markers} | {
        name for event in own for name in event.subjects
    }
