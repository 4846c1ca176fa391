"""The classifier in the pipeline: its answers, turned into proposals that the rules then judge."""

from collections.abc import Callable
from datetime import datetime

from relay.base.errors import Unavailable
from relay.base.text import clip, gist, t
from relay.bookkeeping import spool
from relay.bookkeeping.classifier import (
    builtin,
    cases,
    deciding,
    noise,
    off_record,
    recorded_by_agent,
    session,
    titles,
    turn_evidence,
)
from relay.bookkeeping.classifier.answers import (
    CREATE_TASK,
    NOOP,
    PROPOSE_STATUS,
    REQUEST_REVIEW,
    Answer,
    Candidate,
    Classifier,
    Message,
)
from relay.bookkeeping.classifier.session import Made
from relay.bookkeeping.classifier.usage import CLASSIFIED, MODEL_CALL, Call
from relay.bookkeeping.context import JobContext, Source
from relay.bookkeeping.inbox.model import Proposal
from relay.tasks.model import BLOCKED, DOING, DONE, OPEN, STARTED, VERIFY

_GOAL_BYTES = 1000
_SENTENCE_BYTES = 300
"""Of a reply, in an event: events are for ever."""


def propose(turn: JobContext) -> list[Proposal]:
    return {spool.PROMPT: _prompt, spool.REPLY: _reply, spool.SESSION_END: _session_end}[turn.job.kind](turn)


def _prompt(turn: JobContext) -> list[Proposal]:
    job = turn.job
    if not noise.own_words(job.text):
        turn.audit("internal_prompt", clip(job.text, 200))
        return []
    if job.text == off_record.PLACEHOLDER:
        return []
    if job.envelope.get("phrase") or recorded_by_agent.by_the_agent(turn, job):
        turn.audit("accounted_for")
        return []
    made = session.made_before(turn)
    message = session.message(turn, made)
    answer = _ask(turn, lambda classifier: deciding.decide(classifier, message))
    said = noise.own_words(job.text)
    ours = next((one.task for one in made if one.task.id == answer.task and _is_ours(turn, one)), None)
    if answer.action == NOOP and ours and ours.state == VERIFY:
        reason = t("classifier.declined", said=gist(said, 60), asked=clip(ours.reason, 160))
        return [Proposal("task:explain", {"key": ours.id, "reason": reason})]
    # What the rules were unsure of was work if the agent went on to write files.
    unsure = answer.action == REQUEST_REVIEW or (answer.action, answer.by) == (NOOP, "wording")
    if not (unsure and turn_evidence.files(turn, job)):
        if answer.action == NOOP:
            return [Proposal("unrecorded", {"reason": t("classifier.no-work", by=answer.by)})]
        if unsure:
            return [Proposal("review", {"reason": t("classifier.unsure")})]
    if answer.resumes and ours:
        return [Proposal("task:resume", {"key": ours.id, "reason": gist(said, _SENTENCE_BYTES)})]
    return [_create(answer, said)]


def as_task(turn: JobContext, title: str) -> Proposal:
    """The task for a message that a person says was one."""
    said = noise.own_words(turn.job.text)
    return _create(Answer(CREATE_TASK, "person", title or builtin.title(_as_seen(turn, said))), said)


def _as_seen(turn: JobContext, text: str) -> Message:
    return deciding.in_own_words(Message(text, session.context(turn)))


def _create(answer: Answer, said: str) -> Proposal:
    title = answer.title or titles.as_title(said)
    goal = "" if titles.as_title(said) == title and len(said) <= len(title) + 1 else clip(said, _GOAL_BYTES)
    links = {"continues": answer.task, "rework_of": answer.rework_of}
    return Proposal("task:create", {"title": title, "goal": goal, **links, "start": True})


def _is_ours(turn: JobContext, earlier: Made) -> bool:
    """False if a person moved the task, an agent planned it, or another device has it."""
    task = earlier.task
    return not task.decided and not task.next and task.state in STARTED and task.device == turn.job.device


def _reply(turn: JobContext) -> list[Proposal]:
    """Judges a reply against its own turn's task only, so that a late reply can't close a newer task."""
    if not (own := session.made_in(turn)):
        return []
    task = own.task
    if touched := recorded_by_agent.by_the_agent(turn, own.prompt):
        drop = Proposal("task:drop", {"key": task.id, "reason": t("classifier.duplicate")})
        made_here = any(op.proposal.action == "task:create" for op in turn.operations())
        return [drop] if task.id not in touched and made_here and _is_ours(turn, own) else []
    if task.state not in OPEN:
        late = Proposal("review", {"key": task.id, "state": DONE, "reason": t("classifier.late", id=task.id)})
        return _second_thoughts(turn, own) if _moved_in_its_turn(turn, own) else [late]
    moved, replied = map(datetime.fromisoformat, (task.updated, turn.job.time))
    overtaken = moved > replied and not task.decided
    if overtaken or task.state == VERIFY or (task.state == BLOCKED and _moved_in_its_turn(turn, own)):
        return []
    return [_outcome(turn, own)]


def _message(turn: JobContext, own: Made) -> Message:
    task, written = Candidate(own.task.id, own.task.title), turn_evidence.files(turn, own.prompt)
    return Message(turn.job.text, session.context(turn), [task], files=written)


def _outcome(turn: JobContext, own: Made) -> Proposal:
    message = _message(turn, own)
    answer = _ask(turn, lambda classifier: deciding.decide_reply(classifier, message))
    said, about = gist(answer.reason, _SENTENCE_BYTES), {"key": own.task.id, "reply": turn.job.id}
    if answer.action != PROPOSE_STATUS:
        return Proposal("task:unread", {**about, "reason": t("classifier.unread")})
    if answer.state == DONE:
        fields: dict[str, object] = {"evidence": turn_evidence.evidence(turn, own.prompt), "delivered": said}
    elif answer.state == BLOCKED:
        resume_when = gist(answer.resume_when, _SENTENCE_BYTES) or t("classifier.resume-when")
        fields = {"unfinished": said or gist(turn.job.text, _SENTENCE_BYTES), "resume_when": resume_when}
    else:
        fields = {"reason": said}
    return Proposal("task:move", {**about, "state": answer.state, **fields})


def _second_thoughts(turn: JobContext, own: Made) -> list[Proposal]:
    """A turn may end twice. If the second reply takes the first one back, a person has to look."""
    answer = deciding.decide_reply(builtin.BuiltIn(), _message(turn, own))
    if answer.state != BLOCKED:
        return []
    reason = t("classifier.taken-back", id=own.task.id, said=gist(answer.reason, _SENTENCE_BYTES))
    return [Proposal("review", {"key": own.task.id, "state": BLOCKED, "reason": reason})]


def _moved_in_its_turn(turn: JobContext, own: Made) -> bool:
    """Whether the task stands as this turn left it."""
    moves = (op for op in turn.operations() if op.state == "applied" and op.row == own.task.id)
    return any(move.fingerprint == own.task.fingerprint for move in moves)


def _session_end(turn: JobContext) -> list[Proposal]:
    """The end of a session changes no task's state."""
    unfinished = (made.task.id for made in session.made_before(turn) if made.task.state == DOING)
    return [Proposal("anomaly", {"key": key, "reason": t("classifier.left-open")}) for key in unfinished]


def _ask(turn: JobContext, question: Callable[[Classifier], Answer]) -> Answer:
    def record(call: Call) -> None:
        data = call._asdict()
        turn.audit(MODEL_CALL, data.pop("answer"), **data)

    try:
        classifier = deciding.configured(turn.workspace, record)
    except Unavailable as problem:  # the books go on while the person mends the settings
        turn.audit("model_unusable", problem.message)
        classifier = builtin.BuiltIn()
    answer = question(classifier)
    turn.audit(CLASSIFIED, answer.reason, classifier=classifier.name, action=answer.action, by=answer.by)
    return answer


def settled(turn: JobContext, kind: str, accepted: bool | None) -> None:
    """Adds the person's decision on a prompt to the local cases for `relay eval`."""
    job = turn.job
    ours = any(op.job == job.n and op.proposal.action == kind for op in turn.operations())
    if ours and accepted is None:
        cases.correct(turn.workspace, job.id)
    elif job.kind == spool.PROMPT and job.text and ours:
        cases.correct(turn.workspace, job.id, _as_seen(turn, job.text), CREATE_TASK if accepted else NOOP)


SOURCE = Source(session.NAME, propose, settled=settled)
