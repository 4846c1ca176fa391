"""Whether a message about an open task asks for something else, whose delivery would not be the task's."""

from relay.bookkeeping.classifier import chatter, links, offers, refusals, work_signs
from relay.bookkeeping.classifier.answers import Candidate, Message
from relay.bookkeeping.classifier.wording import clauses, cue, plain, sentences

_REHEARSAL = cue("dry[ -]?run | staging | locally | a copy | 试跑 | 演练 | 预演 | 测试[环库]境? | 预发")
_CARRIES_OUT = cue(r"""
    ^(?:(?:please|can you|could you) )*(?:re-?)?(?:deploy|run|publish|release|migrate|install|push|merge|send)
    ^[^修改加写]*(?:部署|执行|运行|发布|上线|迁移|安装)(?!.*[修改加写])
""")
_MENDS = cue("fix | correct | change | update | [修改]")
_ONCE_MORE = cue(r"again | retry | re-?(?:run|deploy) | (?:and|then) \w+ | 再 | 重[新试] | 然后")
_INQUIRES = cue(r"""
    ^(?:(?:and|but|so|wait) )?(?:why(?! not$)|what(?! about)|which|where|when|how(?! about)|explain|tell me)
    ^(?:did|does|is|are|was|has|have|will(?! you)) .*\?$ | 为什么 | 为啥 | 解释 | 什么原因 | 了[吗没]\??$
""")
# These say how to do the task, and so may name something new.
_CHOOSES = cue("""
    ^(?:(?:please|just|then|let's) )*(?:use|keep|try|retry|go with|pick|choose|include)
    ^i(?:'d| would)? prefer | ^[那就]*(?:用(?!户)|选(?!项)|[改换][用成]|保留|包含) | 重试 | 再试 | 试试
""")
_NARROWS = cue("""
    ^(?:(?:no|yes|please|then) )*(?:only|just(?! a )|all (?:of|but|except)|everything (?:but|except)|except)
    only$ | ^[那就先]*(?:只(?!是)|仅|除了) | 就[行好够](?:了|啦)?$ | 即可$
""")
_CONDITION = cue("(?:that|which|who|where|if|when) .*")
_GOES_ON = cue("""
    go ahead | do | go | carry on | continue | proceed | resume | finish | fix | redo | rework | keep | try
    retry | run | apply | ship | start | the rest | remaining | again | 继续 | 接着 | 开始 | 执行 | 运行
    修复 | [再重]试(?:试|一[次下])? | 确认 | 剩下 | 重新 | 刚[才刚] | 直接 | 那就 | [做跑改修弄搞]完?
    one more (?:time|try) | 再查查
""")
_LEFT_TO_DO = cue(r"still | remain\w* | yet | 还[没需要有差] | 剩 | 尚未")
_FAILED = cue(r"fail\w* | (?:could|can)(?: ?no|n?')t | unable | rejected | 失败 | 无法 | 没能 | 拒绝")


def inquires(text: str) -> bool:
    return any(map(_INQUIRES.search, clauses(text)))


def tells_of_failure(reply: str) -> bool:
    return bool(_FAILED.search(plain(reply[-1500:])))


def only_goes_on(clause: str) -> bool:
    return bool(_GOES_ON.search(clause)) and links.names_nothing(_GOES_ON.sub(" ", clause))


def narrows(clause: str, agreed: str) -> bool:
    """Whether it says how much of what was agreed is to be done: "only the paid ones"."""
    return bool(_NARROWS.search(clause)) and not _new_verbs(clause, agreed)


def limit(clause: str, agreed: str) -> str:
    """What a clause narrows the work to, without an agreed verb before it or "that are paid" after it."""
    named = _CONDITION.sub("", _NARROWS.sub("", clause)).strip()
    verb, _, rest = named.partition(" ")
    return rest if links.terms(verb) <= links.terms(agreed) else named


def _new_verbs(text: str, agreed: str) -> bool:
    return any(verb.removesuffix("e") not in plain(agreed) for verb in links.VERB.findall(text))


def is_asked_for(message: Message, task: Candidate) -> bool:
    said = clauses(message.text)
    if inquires(message.text) or any(map(refusals.calls_it_off, said)):
        return True
    reply = message.last_reply[-1500:]
    offer = offers.offer(reply)
    if _rehearses(said, offer, task) or refusals.withholds_the_go_ahead(said, offer):
        return True
    not_carried_out = tells_of_failure(reply) or offers.asks_to_go_ahead(offer)
    if not_carried_out and _only_mends_the_cause(plain(message.text), task):
        return True
    orders = [one for one in chatter.others(said) if work_signs.is_request(one.removesuffix(" please"))]
    if any(links.complains(clause) for clause in said if clause not in orders):
        return False
    # "It failed. Shall I write a report?" A yes to that does not finish what failed.
    if offers.question(offer) and tells_of_failure(reply.replace(offer, "")):
        return any(strays(order, task.title) for order in orders or [plain(offers.as_request(offer))])
    picked = links.terms(said[0]) if said and said[0] not in orders else set()
    if picked and picked <= links.terms(offers.question(reply)):  # "Comma, and add a header row"
        return False
    left = (sentence for sentence in sentences(reply) if _LEFT_TO_DO.search(plain(sentence)))
    agreed = "\n".join([task.title, offer, offers.question(reply), *left])
    return any(strays(order, agreed, reply) for order in orders)


def _rehearses(said: list[str], offer: str, task: Candidate) -> bool:
    """A dry run, or a run on staging, is not the run that was asked for."""
    if not offer or offers.is_a_choice(offer) or _REHEARSAL.search(plain(task.title)):
        return False
    return any(map(_REHEARSAL.search, said + clauses(offer)[-1:]))


def _only_mends_the_cause(text: str, task: Candidate) -> bool:
    """After "fix the port", a failed deployment has still to be made."""
    if not _CARRIES_OUT.search(plain(task.title)) or _ONCE_MORE.search(text):
        return False
    return any(_MENDS.search(clause) and work_signs.is_request(clause) for clause in clauses(text))


def strays(order: str, agreed: str, mentioned: str = "") -> bool:
    """Whether it has a verb that was not agreed on, or an object that nobody has mentioned."""
    if _CHOOSES.search(order) or narrows(order, agreed) or offers.goes_ahead(order):
        return False
    rest = _GOES_ON.sub(" ", order)
    return _new_verbs(rest, agreed) or bool(links.terms(rest) - links.terms(f"{agreed}\n{mentioned}"))
