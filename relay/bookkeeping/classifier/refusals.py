"""The ways to say no to an agent, or not yet. A clause is in `plain` form."""

from relay.bookkeeping.classifier import chatter, links, offers, work_signs
from relay.bookkeeping.classifier.wording import cue, plain

_CALLS_IT_OFF = cue("""
    (?:don'?t|do not) (?:run|do|apply|proceed|continue|go|retry|try) | never ?mind | not (?:yet|now)
    (?:skip|forget|leave) (?:it|that|this)(?: for now| then| alone)?$ | hold (?:off|on)
    (?:别|不要|不用)再?(?:执行|跑|做|继续|重?试) | 算了
""")
# These may be the work too: "Shall I cancel the order?"
_STOPS = cue("(cancel|abort|stop|scrap|scratch)(?: (?:it|that|this))?$ | (取消|停止?)[掉吧]*$")
_PUTS_IT_OFF = cue(r"""
    ^(?:i )?(?:don'?t know|dunno|(?:have )?no idea) | ^(?:i'?m )?not (?:sure|today) | get back to you
    ^(?:i'?ll|i need to|let me) (?:ask|check with|think|find out) | ^just a (?:sec|min|mom)\w*
    ^(?:let's )?(?:wait|not) (?:until|till|before) | ^i(?:'?ll| will| can) \w+ (?:it|that|this) myself
    ^我?[还也]?(?:不知道|不确定|不清楚|没想好) | ^我[去先]?问[一问下]+ | ^我自己[来去]?(?:执行|跑|做|弄)
    ^[等让]我[再先去]?(?:想+|考虑|问+|确认)?一?[下会]?
    ^等?(?:今晚|明[天早晚]|晚[点上些]|[上下]午|下?周.|稍后|回头).{0,5}再(?:说|执行|跑)
""")
_HOLDS_BACK = cue("""
    ^(?:but |please )?(?:don'?t|do not)(?! forget| worry)(?: touch)? | (?:only|just) the (?:script|plan|draft)
    先别动? | ^别(?![忘的名人]) | 不要动 | ^只要?(?:脚本|方案)
""")
_KEEPS = cue("^(?:just )?(?:keep|leave) | ^先?(?:保留|留着)")


def withholds_the_go_ahead(said: list[str], offer: str) -> bool:
    kinds = chatter.kinds_in(said)
    refuses = "refusal" in kinds or any(map(_HOLDS_BACK.search, said))
    return refuses and "assent" not in kinds and offers.asks_to_go_ahead(offer)


def beside_the_no(clause: str) -> str:
    return _HOLDS_BACK.sub(" ", clause)


def orders_more(clause: str) -> bool:
    """Beside a no: "add a backup first", and not "keep them" or "don't touch production"."""
    asks = work_signs.is_request(clause) or work_signs.is_defect(clause) or work_signs.is_question(clause)
    return asks and not (_HOLDS_BACK.search(clause) or _KEEPS.search(clause))


def puts_it_off(clause: str) -> bool:
    return bool(_PUTS_IT_OFF.search(clause))


def beside_the_delay(clause: str) -> str:
    return _PUTS_IT_OFF.sub("", clause).strip()


def calls_it_off(clause: str) -> bool:
    return bool(_CALLS_IT_OFF.search(clause))


def only_calls_it_off(clause: str, agreed: str) -> bool:
    if stop := _STOPS.fullmatch(clause):
        return (stop[1] or stop[2]) not in plain(agreed)
    return calls_it_off(clause) and links.names_nothing(_CALLS_IT_OFF.sub(" ", clause))
