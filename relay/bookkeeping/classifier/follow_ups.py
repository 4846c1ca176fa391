"""Messages that are no task of their own: an answer, a complaint, "go on", and "commit this"."""

import re

from relay.bookkeeping.classifier import (
    asides,
    chatter,
    links,
    noise,
    off_record,
    offers,
    other_work,
    refusals,
    work_signs,
)
from relay.bookkeeping.classifier.answers import (
    LINK_TO_TASK,
    NOOP,
    REQUEST_REVIEW,
    Answer,
    Candidate,
    Message,
)
from relay.bookkeeping.classifier.wording import clauses, cue, plain

_PRONOUN = cue(r"""
    it | them | those | these | that | both | all | either | neither | one | yes | no
    它们? | [这那][些个样种] | 都 | 一起 | 前者 | 后者
""")
_OPEN_QUESTION = cue(r"""
    wh\w+ | how | or | specify | choose | pick | provide | 选择 | 指定 | 提供 | 什么 | 哪 | 还是 | 多少 | 怎么
""")
_PICKS = cue("""
    ^(?:(?:please|just|then|let's) )*(?:use|go with|pick|choose|i(?:'d| would)? prefer) | please$
    ^[那就]*(?:用(?!户)|选(?!项))
""")
# What a sentence has and a name lacks: a subject, a verb, or an object after one.
_MAKES_A_SENTENCE = cue(r"""
    i | we | it's | is | are | was | were | has | have | gets? | should | must | not | never | [我太别] | 了$
    (?!(?:in|on|at|of|for|from|to|with|under|and|all) )[a-z]+ (?:the|an?|my|our) | [改加删做][成个上掉]
""")
_LONGEST_NAME = 6
_LEAVES_THE_CHOICE = cue("you (?:pick|choose|decide) | whichever | up to you | 你来?(?:决?定|选|看着办)吧?")
_RULES_OUT = cue("^not(?! all| every) | ^neither | ^none | ^先?别(?![忘的名人])")
_RETRY = cue(r"""
    (?:(?:please|so|now) )*(?:try (?:it )?(?:again|now)|retry|one more (?:time|try)|keep (?:digg|look|try)ing)
    你?(?:现在再?|[再重])(?:试试?|查查|来)(?:一[次下])?吧?
""")
_TAKES_NOTE = cue("(?:ok(?:ay)?|fine|right|好的?|嗯+)(?: ?(?:thanks|thank you|谢谢))?")
_IN_OR_OUT = cue("""
    (?:(?:no|just|please) )*(?:leave (?:them|those|it) out|(?:skip|exclude|omit|without) (?:them|those)
        |(?:don'?t|do not) include (?:them|those|it))(?: please)?
    [不别][用要]?包[含括]了? | 排除掉?
""")


def read(message: Message) -> Answer | None:
    """None for any other message."""
    if len(message.text) > asides.LONGEST or noise.steers_the_books(message.text):
        return None
    said = ["no" if clause in ("不", "不是") else clause for clause in clauses(message.text)]
    own = chatter.others(said)
    if asides.is_chore(message.text):
        # At a session's start, no earlier task accounts for what is committed.
        return Answer(NOOP if message.context or message.candidates else REQUEST_REVIEW, "chore")
    task = message.current
    if not task and _goes_on_with_no_task(message, own):
        return Answer(NOOP, "chore")
    if message.waits and _puts_it_off(message, said, own):
        return Answer(NOOP, "put-off")
    if message.waits and _declines(message, said, own):
        return Answer(NOOP, "called-off", task=task and task.id)
    if not task or links.changes_subject(message.text):
        return None
    answers = _answers(message, task, said, own) and not other_work.is_asked_for(message, task)
    if answers or _leaves_out_a_detail(message, task, own):
        return Answer(LINK_TO_TASK, "answer", task.title, task.id, resumes=True)
    return None


def resumed(message: Message, answer: Answer) -> Answer:
    """A classifier's link goes on with the task itself if the message only points back to it."""
    task = next((task for task in message.candidates if task.id == answer.task), None)
    if not (answer.action == LINK_TO_TASK and task and links.only_points_back(message.text, task)):
        return answer
    # What names nothing means the last thing that was talked about.
    meant = task == message.current or links.names(message.text, task)
    if not meant or other_work.is_asked_for(message, task):
        return answer
    return answer._replace(title=task.title if links.is_bare(message.text) else answer.title, resumes=True)


def _goes_on_with_no_task(message: Message, own: list[str]) -> bool:
    """A yes to "Shall I push it?", or "try again" after a failed commit or a turn off the record."""
    if asides.is_chore(offers.as_request(offers.offer(message.last_reply))):
        return all(map(offers.goes_ahead, own))
    if message.last_prompt == off_record.PLACEHOLDER:
        return all(map(other_work.only_goes_on, own))
    failed = asides.is_chore(message.last_prompt) and other_work.tells_of_failure(message.last_reply)
    return failed and bool(own) and all(map(_RETRY.fullmatch, own))


def _puts_it_off(message: Message, said: list[str], own: list[str]) -> bool:
    if not any(map(refusals.puts_it_off, said[:1] + own[:1])) or _LEAVES_THE_CHOICE.fullmatch(said[-1]):
        return False
    rest = [*map(refusals.beside_the_delay, own)]
    return all(map(_is_a_name, rest)) and _stays_on_the_subject(message, " ".join(rest))


def _stays_on_the_subject(message: Message, text: str) -> bool:
    """One new word may say who or when. More are a subject of their own: "none of the images load"."""
    known = links.talked_of(message.current.title if message.current else "", message.last_reply)
    return len(links.terms(text) - links.terms(known)) <= 1


def _declines(message: Message, said: list[str], own: list[str]) -> bool:
    asked = offers.question(message.last_reply) or offers.offer(message.last_reply)
    if not own:
        return bool(asked) and chatter.kinds_in(said) & {"refusal", "assent"} == {"refusal"}
    if asked and len(own) == 1 and _RULES_OUT.search(own[0]):
        other = work_signs.is_defect(own[0]) or _IN_OR_OUT.fullmatch(own[0])
        return not other and _stays_on_the_subject(message, _RULES_OUT.sub("", own[0]))
    agreed = f"{asked}\n{message.current.title if message.current else ''}"
    if refusals.withholds_the_go_ahead(said, asked):
        rest = " ".join(map(refusals.beside_the_no, own))
        return _stays_on_the_subject(message, rest) and not any(map(refusals.orders_more, own))
    return all(refusals.only_calls_it_off(clause, agreed) for clause in own)


def _leaves_out_a_detail(message: Message, task: Candidate, own: list[str]) -> bool:
    """A no to "include the cancelled ones?" lets the work go on. A no to the work itself does not."""
    asked = plain(offers.question(message.last_reply))
    detail = links.terms(asked) - links.terms(task.title) and not offers.asks_to_go_ahead(asked)
    return bool(detail and own and all(map(_IN_OR_OUT.fullmatch, own)))


def _answers(message: Message, task: Candidate, said: list[str], own: list[str]) -> bool:
    """Strict, since the turn's reply may then finish the task: "ok, now add a logo" answers nothing."""
    asked = message.last_reply
    if not (offers.question(asked) or offers.offer(asked) or message.waits):
        return False
    if not own:
        kinds = chatter.kinds_in(said)
        # After a failure with no question, "ok" only takes note of it.
        invited = offers.question(asked) or offers.offer(asked) or any(map(offers.goes_ahead, said))
        only_polite = "thanks" in kinds and any(map(_TAKES_NOTE.fullmatch, said))
        return bool(invited) and "assent" in kinds and "refusal" not in kinds and not only_polite
    first = own[0]
    retries = _RETRY.fullmatch(own[-1]) and not any(map(work_signs.is_defect, own[:-1]))
    if retries or all(map(other_work.only_goes_on, own)):
        return True
    offers_a_choice = _OPEN_QUESTION.search(plain(offers.wish_to_know(asked)))
    if offers_a_choice and _LEAVES_THE_CHOICE.fullmatch(own[-1]):
        return True
    # "Shall I run it on production?" "Not production, staging."
    if first.endswith("?") or (_RULES_OUT.search(first) and not offers_a_choice):
        return False
    known, named = links.terms(links.talked_of(task.title, asked)), links.terms(first)
    shared, fresh = named & known, named - known
    if offers.goes_ahead(first) or len(shared) > len(fresh):
        return True
    if message.waits and _gives_what_was_asked(message, task, own):
        return True
    if len(own) > 1 or len(fresh) > 1:
        return False
    if work_signs.is_request(first) or work_signs.is_defect(first):  # "include them"
        return bool(_PRONOUN.search(first)) and not links.terms(first.partition(" ")[2])
    return bool(_OPEN_QUESTION.search(plain(offers.question(asked))))  # "utf-8"


def _gives_what_was_asked(message: Message, task: Candidate, own: list[str]) -> bool:
    """A limit answers any question, and a name answers "which?"."""
    reply = message.last_reply
    asked = plain(offers.wish_to_know(reply))
    if not (asked or offers.offer(reply)) or any(map(work_signs.is_question, own)):
        return False
    if other_work.narrows(own[0], agreed := f"{task.title}\n{asked}"):
        limit = other_work.limit(own[0], agreed)
        return not (any(map(work_signs.is_defect, own)) or _MAKES_A_SENTENCE.search(limit))
    # "Dark mode for the settings" is a name too, and a request.
    name = _PICKS.sub("", own[0]).strip()
    fits = name.startswith("the ") or links.terms(name) & links.terms(asked)
    if not (fits or _stays_on_the_subject(message, name)):
        return False
    return bool(_OPEN_QUESTION.search(asked)) and len(own) <= 3 and all(map(_is_a_name, own))


def _is_a_name(clause: str) -> bool:
    """ "The second one" and "use the replica", but nothing that is said of something."""
    name = _PICKS.sub("", clause).strip()
    states = work_signs.is_request(name) or work_signs.is_defect(name) or _MAKES_A_SENTENCE.search(name)
    return not states and len(re.findall("[一-鿿]{1,2}|[^ 一-鿿]+", name)) <= _LONGEST_NAME
