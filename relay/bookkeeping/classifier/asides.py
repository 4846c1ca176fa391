"""Turns that are no work of their own, and those after which the talk is still about the open task."""

import re
from collections.abc import Sequence

from relay.bookkeeping.classifier import (
    chatter,
    links,
    noise,
    off_record,
    offers,
    other_work,
    refusals,
    work_signs,
)
from relay.bookkeeping.classifier.answers import Message, Said
from relay.bookkeeping.classifier.wording import any_of, clauses, cue, plain

_CHORES = any_of(r"""
    (?:git )?(?:commit|push|stage)(?: (?:it|this|that|them|these|those|everything|all|up|now|too|(?:the|these
        |your|my) (?:changes?|work|fix)|with an?(?: \w+){0,2} message|to (?:origin|the remote|github)))*
    提交(?:代码|改动|修改)? | 推送(?:到远[程端])? | 推上去 | 推一下
""")
_CHORE = re.compile(
    rf"(?:(?:now|please|and|then|just|ok|can you|could you|go ahead and|let's) "
    r"|帮我|先|那就?|然后|再|顺便|把?(?:这些?个?|它)(?:改动|修改|代码)?)*"
    rf"{_CHORES}(?:(?: and(?: then)? | ?[并再&+] ?| ){_CHORES})*(?: please| for me| ?一下|吧|了)*\??"
)
_ABOUT_IT = cue(
    r"^(?:how \w+ |wh\w+ )?(?:will|would|does|is|can|could) (?:it|that|this)(?! page) | ^这?会 | ^要多久"
)
LONGEST = 400
"""Characters. A longer message is neither an aside nor a mere follow-up."""


def is_chore(text: str) -> bool:
    """ "Commit this", and nothing else."""
    own = chatter.others(clauses(text)) if len(text) <= LONGEST else []
    return bool(own) and all(map(_CHORE.fullmatch, own))


def keep_to(title: str, reply: str, since: Sequence[Said]) -> bool:
    """Whether a bare "go on" after these messages still means the task that ended with `reply`."""
    agreed = f"{title}\n{offers.offer(reply)}"
    after_a_chore = False
    for said in since:
        if said.role == "user":
            text = noise.own_words(said.text)
            after_a_chore = is_chore(text)
            if not (after_a_chore or _only_talks(text, title, reply)):
                return False
        elif _offers_more(said.text, agreed) or (after_a_chore and other_work.tells_of_failure(said.text)):
            return False
    return True


def only_takes_note(message: Message) -> bool:
    """An "ok" to an aside answers no older question."""
    said = clauses(message.text[:LONGEST])
    return not (chatter.others(said) or any(map(offers.goes_ahead, said)) or offers.offer(message.last_reply))


def _only_talks(text: str, title: str, reply: str) -> bool:
    if len(text) > LONGEST or text == off_record.PLACEHOLDER:
        return False
    said, known = clauses(text), links.talked_of(title, reply)
    if not (own := chatter.others(said)):  # a yes that did not resume the task took up other work
        return not (offers.offer(reply) and "assent" in chatter.kinds_in(said))
    return all(
        refusals.puts_it_off(clause)
        or refusals.only_calls_it_off(clause, known)
        or _asks_about(clause, known)
        for clause in own
    )


def _asks_about(clause: str, known: str) -> bool:
    on_it = _ABOUT_IT.search(clause) or links.subject(clause) <= links.terms(known)
    return bool(on_it) and work_signs.is_question(clause)


def _offers_more(reply: str, agreed: str) -> bool:
    if not (offer := offers.offer(reply) or offers.question(reply)):
        return False
    return not offers.asks_to_go_ahead(offer) or other_work.strays(plain(offers.as_request(offer)), agreed)
