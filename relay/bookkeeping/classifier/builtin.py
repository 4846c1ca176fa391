"""The classifier that needs no model. It decides what it is sure of, and sends the rest to review."""

from collections.abc import Callable

from relay.base.redact import MASK
from relay.bookkeeping.classifier import (
    chatter,
    links,
    noise,
    offers,
    other_work,
    titles,
    weights,
    work_signs,
)
from relay.bookkeeping.classifier.answers import (
    CREATE_TASK,
    LINK_TO_TASK,
    NOOP,
    REQUEST_REVIEW,
    Answer,
    Message,
)
from relay.bookkeeping.classifier.replies import outcomes
from relay.bookkeeping.classifier.wording import clauses, cue, ends, plain

# Chatter is short. Of a longer message only the two ends are read, so it is never a NOOP.
_LONG = 1200

_WORK_SIGNS: dict[str, Callable[[str], bool]] = {
    "request": work_signs.is_request,
    "defect": work_signs.is_defect,
    "project": work_signs.is_about_the_project,
}
_WEIGHED = (*_WORK_SIGNS, "artefact", "unknown")
_WORK_ODDS, _CHATTER_ODDS = 2.0, 2.5
_PRONOUN = cue("it | them | that | those | both | 它们? | 都 | 也 | 一起")
_JUST_TALKING = cue("""
    just (?:sharing|venting|chatting) | nothing (?:for you )?to do | no action (?:needed|required) | 随便聊聊
    吐槽
""")


def _sign(clause: str) -> str:
    """What one clause is: chatter, general, one of the signs of work, or unknown."""
    if chatter.kinds(clause) is not None:
        return "chatter"
    if work_signs.is_general(clause):
        return "general"
    if work_signs.may_be_general(clause) or noise.steers_the_books(clause):
        return "unknown"
    return next((name for name, shows in _WORK_SIGNS.items() if shows(clause)), "unknown")


def signs_of(text: str) -> set[str]:
    return set(map(_sign, clauses(text)))


def _subject(message: Message) -> str:
    """The text of the request: the message, or the agent's offer if the message only accepts it."""
    text = ends(message.text, _LONG)
    offer = offers.offer(message.last_reply)
    if not offer or not all(_takes_up(clause, offer) for clause in clauses(text)):
        return text
    request = offers.as_request(offer)
    return (
        request if links.terms(request) else f"{message.last_reply[-_LONG:].partition(offer)[0]}\n{request}"
    )


def _takes_up(clause: str, offer: str) -> bool:
    """ "Yes", "go ahead" and "include them" name nothing that the offer does not."""
    refers = _PRONOUN.search(clause) and links.terms(clause) <= links.terms(offer)
    refers = refers and not other_work.strays(clause, offer)  # "revert it"
    return bool(offers.goes_ahead(clause) or _sign(clause) == "chatter" or refers)


def title(message: Message) -> str:
    return titles.of(_subject(message), signs_of)


def _as_work(message: Message, by: str) -> Answer:
    text = ends(message.text, _LONG)
    about = f"{text}\n{_subject(message)}"
    if reworked := links.reworked(about, message):
        same = links.is_bare(text) and not other_work.inquires(text)  # an explanation is no repair
        return Answer(CREATE_TASK, by, reworked.title if same else title(message), rework_of=reworked.id)
    if continued := links.continued(about, message):
        return Answer(LINK_TO_TASK, by, title(message), continued.id)
    return Answer(CREATE_TASK, by, title(message))


def _bare_answer(message: Message) -> Answer:
    """Classifies a message that is only chatter, by what the agent said last."""
    kinds = chatter.kinds_in(clauses(message.text))
    reply = message.last_reply
    if offers.offer(reply):
        if "assent" in kinds and "refusal" not in kinds:
            return _as_work(message, "accepted-offer")
        unclear = not kinds & {"thanks", "refusal"}  # "great" may take it up
    elif "assent" in kinds:
        unclear = bool(offers.question(reply) or offers.passing_offer(reply))
    else:
        unclear = bool(reply) and kinds == {"refusal"}  # "no" may report that a fix didn't work
    return Answer(REQUEST_REVIEW if unclear else NOOP, "chatter")


def features(text: str) -> weights.Features:
    """A message's words, and what the rules see in it."""
    signs = signs_of(text) | ({"artefact"} if work_signs.ARTEFACT.search(text) else set())
    return weights.words(plain(text)) | weights.cues(signs)


def _request(message: Message) -> Answer:
    """On a short message that stands alone, the weights may doubt a task, and settle what no rule knows."""
    ruled = _by_rules(message)
    alone = ruled.action != LINK_TO_TASK and not ruled.rework_of and not offers.offer(message.last_reply)
    if not (alone and ruled.by in _WEIGHED and len(message.text) <= _LONG):
        return ruled
    odds = weights.odds("chatter", features(message.text.replace(MASK, "")))
    if ruled.action == CREATE_TASK:
        return Answer(REQUEST_REVIEW, "wording") if odds > 0 else ruled
    # "Is it fine?" and an answer to the agent look like chatter too.
    asks = any(map(work_signs.is_question, clauses(message.text)))
    answers = message.waits or offers.question(message.last_reply)
    if ruled.by == "unknown" and odds >= _CHATTER_ODDS and not (asks or answers):
        return Answer(NOOP, "wording")
    return _as_work(message, "wording") if odds <= -_WORK_ODDS else ruled


def _by_rules(message: Message) -> Answer:
    text = ends(message.text, _LONG).replace(MASK, "")
    signs = signs_of(text)
    if work_signs.ARTEFACT.search(text):
        # "What is useMemo?" and "What is getUser?" look alike.
        only_asks = signs - {"chatter"} == {"general"} and "\n" not in text
        return Answer(REQUEST_REVIEW, "artefact") if only_asks else _as_work(message, "artefact")
    if len(message.text) > _LONG:
        talking = signs == {"chatter"} or _JUST_TALKING.search(plain(text))
        return Answer(REQUEST_REVIEW, "long") if talking else _as_work(message, "long")
    if sign := next((name for name in _WORK_SIGNS if name in signs), None):
        return _as_work(message, sign)
    if "unknown" in signs:
        if (message.finished or message.candidates) and links.complains(text):
            return _as_work(message, "complaint")
        answers_an_offer = offers.offer(message.last_reply) and offers.question(message.last_reply)
        return _as_work(message, "answered-offer") if answers_an_offer else Answer(REQUEST_REVIEW, "unknown")
    return Answer(NOOP, "general") if "general" in signs else _bare_answer(message)


class BuiltIn:
    name = "built-in"
    request = staticmethod(_request)
    reply = staticmethod(outcomes.judge)
