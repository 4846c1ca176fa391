"""Scoring a classifier on labelled messages, and fitting the gate to a model."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from relay.base.errors import Refused, Unavailable
from relay.bookkeeping.classifier import deciding
from relay.bookkeeping.classifier.answers import (
    CREATE_TASK,
    FALLBACK,
    LINK_TO_TASK,
    NOOP,
    REQUEST_REVIEW,
    WORK,
    Answer,
    Classifier,
)
from relay.bookkeeping.classifier.cases import Case, ReplyCase
from relay.bookkeeping.classifier.model import Model
from relay.bookkeeping.classifier.settings import Gate
from relay.bookkeeping.classifier.usage import Call
from relay.bookkeeping.classifier.wording import plain
from relay.project import Workspace
from relay.tasks.model import DOING, DONE

# What a fitted gate may get wrong on the set that it was fitted to.
_WORK_ACCEPTED, _CHATTER_RECORDED = 0.01, 0.05


def _wrong_link(case: Case, answer: Answer) -> bool:
    elsewhere = case.action != LINK_TO_TASK or case.task not in (None, answer.task)
    return case.action in WORK and answer.action == LINK_TO_TASK and elsewhere


FAULTS: dict[str, Callable[[Case, Answer], bool]] = {
    "missed": lambda case, answer: case.action in WORK and answer.action == NOOP,
    "false_tasks": lambda case, answer: case.action == NOOP and answer.action in WORK,
    "review": lambda _, answer: answer.action == REQUEST_REVIEW,
    "wrong_link": _wrong_link,
    "unlinked": lambda case, answer: case.action == LINK_TO_TASK and answer.action == CREATE_TASK,
    "fallbacks": lambda _, answer: answer.by == FALLBACK,
    "bad_titles": lambda case, answer: any(plain(word) not in plain(answer.title) for word in case.title),
}
# By the state that was expected, and the one that was booked.
REPLY_FAULTS: dict[str, Callable[[str, str], bool]] = {
    "false_done": lambda expected, booked: booked == DONE != expected,
    "missed_done": lambda expected, booked: expected == DONE != booked,
    "wrong_state": lambda expected, booked: DONE not in (expected, booked) and expected != booked,
}


class Trial:
    """The configured classifier, with its calls counted."""

    def __init__(self, workspace: Workspace) -> None:
        self.calls: list[Call] = []
        self.classifier: Classifier = deciding.configured(workspace, self.calls.append)

    def score(self, cases: Iterable[Case | ReplyCase], runs: int) -> dict[str, Any]:
        """Counts of messages. One that is at fault in any run counts."""
        lines: dict[str, list[int]] = {name: [] for name in (*FAULTS, *REPLY_FAULTS, "unstable")}
        requests, states = [], []
        for case in cases:
            answers = [self._answer(case) for _ in range(runs)]
            if isinstance(case, Case):
                requests.append(case)
                faults = {name for name, found in FAULTS.items() for one in answers if found(case, one)}
            else:
                states.append(case.state)
                booked = {answer.state or DOING for answer in answers}
                faults = {
                    name for name, found in REPLY_FAULTS.items() for one in booked if found(case.state, one)
                }
            if len({(answer.action, answer.task, answer.state) for answer in answers}) > 1:
                faults.add("unstable")
            for name in faults:
                lines[name].append(case.line)
        return {
            "classifier": self.classifier.name,
            "runs": runs,
            "total": len(requests) + len(states),
            "requests": len(requests),
            "work": sum(case.action in WORK for case in requests),
            "chatter": sum(case.action == NOOP for case in requests),
            "titles": sum(bool(case.title) for case in requests),
            "replies": len(states),
            "deliveries": states.count(DONE),
            "undelivered": len(states) - states.count(DONE),
            **{name: len(found) for name, found in lines.items()},
            "calls": len(self.calls),
            "tokens_in": sum(call.tokens_in for call in self.calls),
            "tokens_out": sum(call.tokens_out for call in self.calls),
            "lines": lines,
        }

    def fit_gate(self, cases: Iterable[Case | ReplyCase]) -> dict[str, Any]:
        if not isinstance(self.classifier, Model):
            raise Refused("eval.no-model")
        measured: dict[bool, list[float]] = {True: [], False: []}
        for case in (case for case in cases if isinstance(case, Case)):
            if case.action in (NOOP, *WORK) and not deciding.screened(case.message.text):
                self.classifier.endpoint.begin_message()
                probability = self.classifier.probability(deciding.in_own_words(case.message))
                self._require_an_answer()
                if probability is not None:
                    measured[case.action in WORK].append(probability)
        work, chatter = measured[True], measured[False]
        if not (work and chatter):
            raise Refused("eval.cannot-fit", work=len(work), chatter=len(chatter))
        gate = fitted(work, chatter)
        between = sum(gate.accept < probability < gate.record for probability in work + chatter)
        return {"gate": list(gate), "work": len(work), "chatter": len(chatter), "rechecked": between}

    def _answer(self, case: Case | ReplyCase) -> Answer:
        decide = deciding.decide if isinstance(case, Case) else deciding.decide_reply
        answer = decide(self.classifier, case.message)
        self._require_an_answer()
        return answer

    def _require_an_answer(self) -> None:
        """Refuses to score a server that is down: each failure records a task, which would score well."""
        if self.calls and all(call.error for call in self.calls):
            raise Unavailable("model.no-answer", model=self.classifier.name, reason=self.calls[-1].error)


def fitted(work: list[float], chatter: list[float]) -> Gate:
    """The bounds that leave the fewest messages to the recheck, within the allowed errors."""
    lowest_work = sorted(work)[int(len(work) * _WORK_ACCEPTED)]
    highest_chatter = sorted(chatter, reverse=True)[int(len(chatter) * _CHATTER_RECORDED)]
    below = max(math.ceil(lowest_work * 1000) - 1, 0) / 1000
    above = min(math.floor(highest_chatter * 1000) + 1, 1000) / 1000
    # Where the two kinds don't overlap, the gap between them is left to the recheck.
    return Gate(min(below, above), max(below, above))
