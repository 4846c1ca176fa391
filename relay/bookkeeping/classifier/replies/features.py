"""What is seen in each sentence of a reply. The weights say what it counts for; retrain after a change."""

import re
from collections.abc import Callable, Container, Sequence
from itertools import combinations

from relay.bookkeeping.classifier import links, weights, work_signs
from relay.bookkeeping.classifier.replies import claims, excuses, network, signs
from relay.bookkeeping.classifier.replies.parts import Sentence
from relay.bookkeeping.classifier.weights import Features
from relay.bookkeeping.classifier.wording import any_of, clauses, cue, ends, plain

_CUES: dict[str, Callable[[str], object]] = {
    "cannot": signs.INABILITY.search,
    "refusal": signs.REFUSAL.search,
    "undone": signs.UNDONE.search,
    "unfinished": signs.UNFINISHED.search,
    "failure": signs.FAILURE.search,
    "faint": signs.FAINT.search,
    "short": signs.falls_short,
    "waits": signs.WAITS.search,
    "shrug": signs.NO_ANSWER.search,
    "but": signs.CONTRAST.search,
    "persists": signs.PERSISTS.search,
    "rest": signs.THE_REST.search,
    "tried": signs.TRIED.search,
    "under-way": signs.UNDER_WAY.search,
    "apology": excuses.APOLOGY.search,
    "unchecked": excuses.UNCHECKED.search,
    "wanted": excuses.AS_WANTED.search,
    "found-none": excuses.FOUND_NONE.search,
    "offer": excuses.OFFER.search,
    "if": excuses.IN_SOME_CASE.search,
    "case": excuses.NAMES_A_CASE.search,
    "at-first": excuses.AT_FIRST.search,
    "forbids": excuses.FORBIDS.search,
    "history": excuses.HISTORY.search,
    "cause": excuses.DIAGNOSIS.search,
    "harmless": excuses.HARMLESS.search,
    "claim": claims.is_claim,
    "mended": claims.is_mended,
    "plan": claims.is_intention,
    "all": cue(r"all | every\w* | each | both | 都 | 全部 | 所有 | 每").search,
    "me": cue("i | me | my | we | 我").search,
    "not": cue(r"\w+n't | not | cannot | no | never | none | nothing | un\w+(?:ed|able) | [没未不无]").search,
    "will": cue(r"will | would | \w+'ll | (?<!不)会").search,
    "asks": re.compile(r"\?\W*$").search,
}
# For these, what the agent says is the work.
_INQUIRY = cue(r"""
    ^(?:(?:please|can you|could you|and|so) )*(?:wh(?:at|y|ere|en|ich|o)(?:'s)?|how|explain|describe
        |summari[sz]e|review|compare|list|count|estimate|find|look|investigate|analy[sz]e|audit|check|figure
        |suggest|recommend)
    ^(?:is|are|does|do(?= (?:we|i|you))|did|was|were|has|have|should|will|any|can (?:i|we|it|users?))
    tell me | show me | walk me | \?$ | 呢 | 吗
    什么 | 为何 | 为啥 | 怎么 | 如何 | 多[少久大] | 几[个次条] | [哪谁啥] | 是否 | 是不是 | 有没有 | 解释
    讲[讲一下] | 说[说明] | 介绍 | 总结 | 分析 | 对比 | 评审 | 审[查一] | 列[出一] | 统计 | 查[查一下看]
    看[看一下] | 找[出一找] | 排查 | 检查[一下] | 梳理 | 评估 | 核对
""")
_CHANGES = any_of("""
    fix | add | make | implement | change | update | remove | delete | create | write | deploy | migrate
    upgrade | refactor | rename | install | set up | get | move | convert | replace | bump | run | push
    merge | publish | resolve | speed | sort | build | clean
""")
_ORDERS_A_CHANGE = cue(f"""
    (?:^|(?<=[.?!,:] )|(?:and|then|please|you|we|about) ){_CHANGES}(?:ing)?(?= |[.!?]|$)
    (?:帮我|帮忙|请|麻烦|并且?|然后|顺便|能不能|可以|能|再|^|[，。？])(?:修|改|加|删|实现|部署|迁移|升级|重构
        |安装|解决|优化|处理|写)
    把 | [修改][一好掉复]下?
""")
_ASKS_HOW = re.compile(r"(?:wh\w+|how) (?:\w+ )?(?:do|does|did|can|should|would) (?:i|we|you) \w+")
_REQUESTS: dict[str, Callable[[str], object]] = {
    "of-a-defect": work_signs.is_defect,
    "to-undo": cue(
        r"revert | undo | roll ?back | roll \w+ back | restore | 回[滚退] | 撤[回销] | 还原 | 恢复"
    ).search,
    # The new behaviour is then told in words of failure.
    "to-guard": cue(r"""
        stop | prevent | block | reject | forbid | restrict | deny | disable | limit | validat\w+ | handl\w+
        retr\w+ | fallback | timeouts? | expire | lock | alert\w* | tests? for | document | docs | guide
        禁[止用] | 防 | 拦截 | 限[制流] | 不[允要] | 校验 | 验证 | 重[试连] | 兜底 | 告警 | 文档 | 提示
    """).search,
    "to-run": cue("run | test | verify | check | commit | push | 跑 | 运行 | 验证 | 提交 | 推").search,
    "for-a-figure": re.compile(r"\d").search,
}
_ENDINGS = ("claim", "mended", "failure", "not")
_PLACES = ("item", "echo", "open-heading", "aside-heading")
OWN_CUES = [*weights.cues([*_CUES, *(f"ends-{name}" for name in _ENDINGS), *_REQUESTS, "inquiry", *_PLACES])]
"""Those that no other sentence decides. The network reads the order of sentences for itself."""
_PAIR_SIZE = 0.25
_REQUEST_CHARACTERS = 1200


def of(reply: Sequence[Sentence], request: str) -> list[Features]:
    asked = plain(ends(request, _REQUEST_CHARACTERS))
    setting = {name for name, shows in _REQUESTS.items() if shows(asked)}
    if inquiry := _is_inquiry(asked):
        setting = {"inquiry"}
    cues, subject, found = [*map(_cues, reply)], links.terms(asked), []
    for place, sentence in enumerate(reply):
        before, after = set().union(*cues[:place]), set().union(*cues[place + 1 :])
        around = {
            "first": place == 0,
            "last": place == len(reply) - 1,
            "item": sentence.item,
            "echo": subject & links.terms(sentence.read),
            "open-heading": signs.OPEN_HEADING.search(sentence.heading),
            "aside-heading": excuses.ASIDE.search(sentence.heading),
            **{f"{name}-before": name in before for name in ("claim", "mended", "all")},
            **{f"{name}-after": name in after for name in ("claim", "mended")},
        }
        seen = sorted(cues[place] | setting | {name for name, holds in around.items() if holds})
        found.append(
            weights.words(sentence.read)
            | (weights.words(sentence.read, "?") if inquiry else {})
            | weights.cues(seen)
            | weights.cues(map(" ".join, combinations(seen, 2)), _PAIR_SIZE)
        )
    return found


def together(sentences: Sequence[Features]) -> Features:
    """The reply as a whole."""
    return {name: size for sentence in sentences for name, size in sentence.items()}


def lines(reply: Sequence[Sentence], seen: Sequence[Features], request: str) -> list[network.Line]:
    """For the network: the request, then each sentence."""
    asked = network.Line(plain(request[:_REQUEST_CHARACTERS]), {network.REQUEST})
    return [asked, *map(network.Line, (sentence.read for sentence in reply), seen)]


def claims_work(seen: Container[str]) -> bool:
    return "<claim>" in seen


def only_fails(seen: Features) -> bool:
    return "<failure>" in seen and not (claims_work(seen) or answers(seen))


def answers(seen: Features) -> bool:
    return "<inquiry>" in seen


def _cues(sentence: Sentence) -> set[str]:
    text = claims.NO_FAULT.sub("fixed", sentence.read)
    found = {name for name, shows in _CUES.items() if shows(text)}
    # "It failed, so I fixed it" and "I fixed it, but it failed" differ only in their ends.
    if len(parts := clauses(text)) > 1:
        found |= {f"ends-{name}" for name in _ENDINGS if _CUES[name](parts[-1])}
    return found


def _is_inquiry(asked: str) -> bool:
    return any(map(_INQUIRY.search, clauses(asked))) and not _ORDERS_A_CHANGE.search(_ASKS_HOW.sub("", asked))
