"""The input and output types of a classifier."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

NOOP = "NOOP"
CREATE_TASK = "CREATE_TASK"
LINK_TO_TASK = "LINK_TO_TASK"
PROPOSE_STATUS = "PROPOSE_STATUS"
REQUEST_REVIEW = "REQUEST_REVIEW"
WORK = (CREATE_TASK, LINK_TO_TASK)

FALLBACK = "fallback"
"""The `by` of a fallback answer, given when the model failed."""

CONTEXT_MESSAGES = 8


class Said(NamedTuple):
    role: str
    """user or assistant."""
    text: str


class Candidate(NamedTuple):
    id: str
    title: str


class Message(NamedTuple):
    text: str
    context: Sequence[Said] = ()
    candidates: Sequence[Candidate] = ()
    """The session's open tasks, oldest first. For a reply: its own turn's task."""
    finished: Candidate | None = None
    """The session's last task, if that is done."""
    files: Sequence[str] = ()
    """For a reply: what its turn wrote."""
    current: Candidate | None = None
    """The open task that the talk is about. The context then ends with that task's last turn."""
    waits: bool = False
    """Whether that task waits for the person."""

    @property
    def last_request(self) -> str:
        """For a reply: what was asked. A follow-up such as "go on" is read with its task's title."""
        return "\n".join(dict.fromkeys([*(task.title for task in self.candidates[:1]), self.last_prompt]))

    @property
    def last_prompt(self) -> str:
        return next((said.text for said in reversed(self.context) if said.role == "user"), "")

    @property
    def last_reply(self) -> str:
        """What the agent said just before this message."""
        return self.context[-1].text if self.context and self.context[-1].role == "assistant" else ""


class Answer(NamedTuple):
    action: str
    by: str
    """The rule or the model call that decided."""
    title: str = ""
    task: str | None = None
    """What LINK_TO_TASK continues, PROPOSE_STATUS moves, or a NOOP says no to."""
    rework_of: str | None = None
    state: str = ""
    reason: str = ""
    """What was delivered, what is unfinished, or what the person must decide."""
    resume_when: str = ""
    resumes: bool = False
    """The message goes on with `task` itself, and has no subject of its own."""


class Classifier(Protocol):
    name: str

    def request(self, message: Message) -> Answer:
        """Judge what the user said."""

    def reply(self, message: Message) -> Answer:
        """Judge the agent's final reply."""
