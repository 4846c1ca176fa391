"""Classifying with a model: its first opinion, the gate, and three rechecks that never see that opinion."""

import json
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from relay.base.redact import redact
from relay.base.text import clip, gist
from relay.bookkeeping.classifier import builtin, titles
from relay.bookkeeping.classifier.answers import (
    CREATE_TASK,
    FALLBACK,
    LINK_TO_TASK,
    NOOP,
    PROPOSE_STATUS,
    REQUEST_REVIEW,
    WORK,
    Answer,
    Candidate,
    Message,
)
from relay.bookkeeping.classifier.endpoint import Endpoint, Failed
from relay.bookkeeping.classifier.wording import ends

_MESSAGE_CHARACTERS = 4000
_CONTEXT_CHARACTERS = 400
_STATES = ("done", "verify", "blocked")
# The only reasons for which a delivery waits for the person.
_WAITS_FOR = ("decision", "risk")


class Model:
    def __init__(self, endpoint: Endpoint, template: Callable[[str], str]) -> None:
        self.endpoint, self.template = endpoint, template
        self.name = endpoint.settings.model

    def request(self, message: Message) -> Answer:
        self.endpoint.begin_message()
        try:
            answer = self._opinion("request", message)
            if answer.action == NOOP:
                answer = self._doubt_noop(answer, message)
        except Failed as failure:
            # Such a server may use up the calls of every message, and all chatter would become tasks.
            if self.endpoint.is_awkward and (ruled := builtin.BuiltIn.request(message).action) not in WORK:
                return Answer(ruled, FALLBACK, reason=failure.reason)
            return Answer(CREATE_TASK, FALLBACK, builtin.title(message), reason=failure.reason)
        # From here on it is work. A recheck can place it, and can't lose it.
        if answer.action == CREATE_TASK and message.candidates:
            with suppress(Failed):
                second = self._opinion("recheck-create", message)
                answer = second if second.action == LINK_TO_TASK else answer
        if answer.action == CREATE_TASK and message.finished:
            with suppress(Failed):
                answer = answer._replace(rework_of=self._reworked(message, message.finished))
        return answer

    def reply(self, message: Message) -> Answer:
        self.endpoint.begin_message()
        try:
            return self._status(message)
        except Failed:
            return builtin.BuiltIn.reply(message)._replace(by=FALLBACK)

    def probability(self, message: Message) -> float | None:
        """The probability that the message is work, by the model's first token. None if not given."""
        options: dict[str, Any] = {"max_tokens": 1, "logprobs": True, "top_logprobs": 10}
        try:
            prompt = self._prompt("gate", message)
            completion = self.endpoint.complete("gate", *prompt, insist=False, **options)
        except Failed:
            return None
        weights = {"yes": 0.0, "no": 0.0}
        for token, logarithm in completion.first_token.items():
            if (word := token.strip().lower()) in weights and logarithm <= 0:
                weights[word] += math.exp(logarithm)
        total = sum(weights.values())
        return weights["yes"] / total if total else None

    def _doubt_noop(self, noop: Answer, message: Message) -> Answer:
        gate = self.endpoint.settings.gate
        if gate and (probability := self.probability(message)) is not None:
            if probability <= gate.accept:
                return noop._replace(by="gate")
            if probability >= gate.record:
                return Answer(CREATE_TASK, "gate", builtin.title(message))
        return self._opinion("recheck-noop", message)

    def _opinion(self, purpose: str, message: Message) -> Answer:
        ids = [candidate.id for candidate in message.candidates]
        actions = [NOOP, *WORK] if ids else [NOOP, CREATE_TASK]
        said = self._ask(purpose, message, action=actions, task=["", *ids], title=())
        if said["action"] == LINK_TO_TASK and said["task"] not in ids:
            raise Failed("no candidate")
        task = said["task"] if said["action"] == LINK_TO_TASK else None
        return Answer(said["action"], purpose, titles.as_title(said["title"]) or builtin.title(message), task)

    def _reworked(self, message: Message, finished: Candidate) -> str | None:
        said = self._ask("recheck-rework", message._replace(candidates=[finished]), answer=["no", "yes"])
        return finished.id if said["answer"] == "yes" else None

    def _status(self, message: Message) -> Answer:
        ids = [candidate.id for candidate in message.candidates]
        said = self._ask(
            "reply",
            message,
            action=[PROPOSE_STATUS, REQUEST_REVIEW, NOOP],
            task=ids,
            state=[*_STATES, ""],
            waits_for=["", *_WAITS_FOR],
            reason=(),
        )
        if said["action"] != PROPOSE_STATUS:
            return Answer(said["action"], "reply", reason=said["reason"])
        if said["task"] not in ("", *ids) or said["state"] not in _STATES:
            raise Failed("invalid answer")
        # A doubt that names nothing for the person to settle is no reason to wait.
        waits = said["waits_for"] in _WAITS_FOR and said["reason"]
        state = "done" if said["state"] == "verify" and not waits else said["state"]
        ruled = builtin.BuiltIn.reply(message)
        # Either may hold work back, and neither close it alone.
        if state == "done" and ruled.state == "blocked":
            return ruled
        # The books quote the agent, where the rules have found its sentence.
        own_words = ruled.reason if ruled.state == state != "verify" else ""
        return Answer(PROPOSE_STATUS, "reply", task=ids[0], state=state, reason=own_words or said["reason"])

    def _ask(self, purpose: str, message: Message, **fields: Sequence[str]) -> dict[str, str]:
        """The model's value for each field: one of its choices, or any text. Only the first is checked."""
        prompt, shape = self._prompt(purpose, message), _response_format(fields)
        completion = self.endpoint.complete(purpose, *prompt, response_format=shape, max_tokens=1024)
        found = _json_object(completion.text)
        said = {name: gist(redact(str(found.get(name) or "")), 600) for name in fields}
        first, choices = next(iter(fields.items()))
        for choice in choices:
            if said[first].lower() == choice.lower():
                return said | {first: choice}
        raise Failed("invalid answer")

    def _prompt(self, purpose: str, message: Message) -> tuple[str, str]:
        """The instructions, and the data as JSON, so that no text can pass for an instruction of ours."""
        data = {
            "context": [
                {"role": said.role, "text": ends(redact(said.text), _CONTEXT_CHARACTERS)}
                for said in message.context
            ],
            "candidates": [
                {"id": task.id, "title": clip(redact(task.title), 300)} for task in message.candidates
            ],
            **({"files": [redact(path) for path in message.files[:20]]} if message.files else {}),
            "message": ends(redact(message.text), _MESSAGE_CHARACTERS),
        }
        return self.template(f"prompts/{purpose}.md"), json.dumps(data, ensure_ascii=False)


def _response_format(fields: dict[str, Sequence[str]]) -> dict[str, Any]:
    properties = {
        name: {"type": "string", **({"enum": list(choices)} if choices else {"maxLength": 200})}
        for name, choices in fields.items()
    }
    schema = {
        "type": "object",
        "properties": properties,
        "required": [*fields],
        "additionalProperties": False,
    }
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}


def _json_object(text: str) -> dict[str, Any]:
    """The last object in an answer. With no schema mode, models think aloud first and add fences."""
    answer = text.rpartition("</think>")[2][-4000:]
    for opening in reversed(list(re.finditer(r'\{\s*"', answer))):
        with suppress(ValueError, RecursionError):
            return dict(json.JSONDecoder().raw_decode(answer, opening.start())[0])
    raise Failed("invalid answer")
