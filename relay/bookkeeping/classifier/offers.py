"""Detects whether an agent's reply ends with an offer or asks for a decision."""

import re

from relay.bookkeeping.classifier.wording import cue, plain, sentences

_CLOSING_CHARACTERS = 1500
_LIST_ITEM = re.compile(r"^ *(?:[-*•] |\d+[.)、]).*", re.MULTILINE)

_OFFER = cue("""
    sh(?:all|ould) (?:i|we) | (?:want|like|need) me to | (?:may|can) i | do you want | happy to | ok(?:ay)? to
    would you (?:like|prefer|rather) | i (?:can|could|will|would|suggest|recommend|propose|plan|intend)
    i'(?:ll(?! wait| hold| leave)|d|m going to) | we (?:can|could|should) | ready to
    if you(?:'d)? (?:like|want|agree|prefer|wish)
    proceed | go ahead | continue | want (?:an?|the|it|that) | say the word | confirm | approve | ^which
    plan | proposal | options? | next steps? | sounds? good
    要不要 | 需不需要 | [需要]我 | 是否 | 我(?:可以|[能来会将再就先]|打算|准备) | 建议 | 方案 | 计划 | 如需
    需要的话 | 如果你?(?:愿意|需要|同意|想) | 确认 | 继续 | 下一步 | 哪[个种一]
    (?:要|可以|行|好).{0,30}[吗么]
""")
# A closing courtesy offers nothing in particular, and neither does asking whether the answer was clear.
_COURTESY = cue("""
    anything else | (?:any|other|more|further) questions | (?:how|what) (?:else )?can i (?:help|do)
    answer your question | make sense | (?:that|this) (?:help|clear) | how are you
    (?:其他|别的)(?:问题|需要) | 有什么.{0,4}帮 | (?:清楚|明白|理解)了?吗 | 有帮助吗
""")
_ASKS_TO_BE_TOLD = cue(r"""
    (?:tell me|let me know|say|confirm) (?:wh\w+|how) | please (?:specify|choose|pick|provide|clarify)
    告诉我.*(?:什么|哪|还是|多少) | 请你?(?:选择|指定|提供)
""")
_ASKS_TO_GO_AHEAD = cue("""
    sure | ok(?:ay)? | confirm | proceed | continue | go ahead | (?:run|apply|execute|deploy) (?:it|this|them)
    确[认定] | 继续 | 执行
""")
_OFFERS_A_CHOICE = cue("or | wh(?:ich|ere|at) | 还是 | 哪")
_YES = "(?:(?:yes|yeah|ok|sure|please|just|let's) |好的?|那|就)*"
_GO_AHEAD = cue(rf"""
    {_YES}(?:please|go(?: ahead| for it| on)?|do(?: it| that| so| both)?|proceed|continue|both)(?: please)?
    {_YES}(?:(?:the )?(?:first|second|third|last|former|latter)(?: one)?|(?:option )?[a-d\d])(?: please)?
    {_YES}(?:需?要|开始|继续|动手|[来做改干修加搞]|麻烦你?|这么[办做])[吧了的]?
    {_YES}(?:按你说的[办做来]?|方案 ?.|第.[个种])吧?
""")
_OFFER_WORDS = re.compile(
    r"^(?:(?:do you )?want me to|would you like me to|sh(?:all|ould) (?:i|we)|i (?:can|could)) (?:also )?"
    r"|^(?:是否)?(?:要不要|需不需要|需要|要)我|^我可以|[吗么]?[?？]$",
    re.IGNORECASE,
)


def goes_ahead(clause: str) -> bool:
    """Words that take up an offer, and say nothing of what it was."""
    return bool(_GO_AHEAD.fullmatch(clause))


def is_a_choice(offered: str) -> bool:
    return bool(_OFFERS_A_CHOICE.search(plain(offered)))


def asks_to_go_ahead(offered: str) -> bool:
    """As against a question about a detail."""
    return bool(_ASKS_TO_GO_AHEAD.search(plain(offered))) and not is_a_choice(offered)


def as_request(offered: str) -> str:
    request = _OFFER_WORDS.sub("", offered)
    return request[:1].upper() + request[1:]


def closing(reply: str) -> list[str]:
    """The last sentences of a reply, last first, without the courtesies."""
    said = reversed(sentences(reply[-_CLOSING_CHARACTERS:]))
    return [sentence for sentence in said if not _COURTESY.search(plain(sentence))]


def offer(reply: str) -> str:
    """The sentence with which the agent ends by offering or proposing something. A list may follow it."""
    return _offer_among(closing(_LIST_ITEM.sub("", reply[-_CLOSING_CHARACTERS:]))[:3])


def passing_offer(reply: str) -> str:
    """An offer anywhere in the reply. A bare "ok" need not accept one that is far from the end."""
    return _offer_among(closing(reply))


def _offer_among(said: list[str]) -> str:
    return next((sentence for sentence in said if _OFFER.search(plain(sentence))), "")


def wish_to_know(reply: str) -> str:
    """Its question, with a question mark or as "tell me which"."""
    return question(reply) or next(filter(_ASKS_TO_BE_TOLD.search, map(plain, closing(reply)[:2])), "")


def question(reply: str) -> str:
    return next((sentence for sentence in closing(reply) if sentence.rstrip("*_ ").endswith(("?", "？"))), "")
