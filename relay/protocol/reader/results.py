"""Whether the answer to a criterion says that it is met."""

import re
from collections.abc import Iterator

from relay.protocol.reader.labels import Line
from relay.protocol.reader.words import (
    BUT,
    CROSSES,
    HISTORY,
    PAST,
    TICKS,
    clauses,
    first_clause,
    own_words,
    sentences,
)

UNMET = (
    r"(?:still )?(?:(?:is )?not (?:yet |fully )?(?:met|done|satisfied|implemented|completed?|finished"
    r"|achieved|addressed|started)"
    r"|unmet|(?:only )?(?:partial|part|most|near)ly (?:met|done|implemented|completed?|satisfied))\b"
    r"|[尚暂仍还]?(?:[未不]能?|没[有能]?|部分|基本|无法)(?:满足|完成|达成|达标|达到|实现|做到|做完)"
    r"(?![的时则]|条件|\w{0,4}[时则就])"
)
_DID_NOT = (
    r"(?:^|\b(?:i|we) )(?:(?:could|did|have|can) ?(?:not|n?'t)|(?:was|were|am)(?: not|n't) able to"
    r"|(?:was |were |am )?unable to|failed to) (?:yet |fully |be |manage to )?"
)
_FELL_SHORT = "|".join(
    (
        rf"{_DID_NOT}(?:finish|complete|implement|meet|met)\w*\b(?! (?:an?|any\w*)\b)",
        rf"{_DID_NOT}(?:do(?:ne)?|g[eo]t|make|start)\w* (?:to )?(?:this|that|it"
        rf"|.* (?=working|to work|to pass))"
        r"(?: one| part)?(?:$|\W(?!\w)| yet| ?(?:to )?(?:work|pass))",
        rf"{_DID_NOT}(?:add|writ|wir|migrat|updat)\w* (?:up )?the\b"
        rf"|\b(?:target|goal) (?:is|was) (?:not reached|missed)",
        r"^(?:i |we |i')?(?:wi)?ll (?:do|add|handle|be done)\b.*\b(?:later|follow-?up|next (?:round|card))",
        r"^(?:only (?:half|part) of (?:this|it)|stubbed out$|not applicable\W+i could)",
        r"\b(?:i|we|and) (?:left (?:this|it|that) out|skipped (?:this|it|that))$|\b(?:no-op|stub) for now$",
        r"(?:^|,)(?:先|暂时?)(?:跳过|不做|搁置)了?$",
        r"^(?:做不到|只(?:完成|实现|做)了(?:一半|一?部分)|[暂尚]未接入)(?:$|,)",
        r"^(?:[留放]到|推迟到)(?:下|以后|后续)|(?:还没有?|尚未)(?:改|加|开始|动)$"
        r"|(?:没法|无法|未能)(?:验证|测试)$",
        r"\b(?:has|have)(?: not|n't) (?:yet )?been (?:met|done|implemented|written|finished|completed)",
        r"(?<!that )(?<!which )\b(?:is|are)(?: not|n't) (?:implemented|working)\b|^not working\b",
        r"\b(?:tests?|checks?|build|ci|suite) (?:(?:is|are) )?still (?:fail|red\b|broken)",
        rf"{_DID_NOT}(?:verify|test|run)(?: (?:this|that|it))?(?:$|[,:])"
        rf"|\b(?:is|are) still (?:a )?(?:todo|stub)",
        r"(?:这一?[条项]|暂时|还)没有?[做写](?:$|\W)",
        r"\b(?:i|we) (?:have )?(?:decided|chose) not to (?:do|implement)\b|\bleft (?:\w+ )?(?:for|to) you\b",
        r"^(?:tbd|wip|(?:i am |i'm )?still working on\b.*|(?:still )?waiting (?:for|on)\b.*)$",
        r"^(?:本[轮次]|暂时?)?[未没]有?(?:处理|开始)$|^等.{1,20}再(?:做|处理|实现)",
        r"^(?:i |we )?(?:tried|attempted)\b.*\bbut (?:\w+ ){0,3}(?:revert|gave up)",
        r"\bran out of time|\bleft (?:it )?as a (?:stub|todo)|^no$|^still (?:open|to do)",
        r"(?:尚未|暂未|还未|还没有?|没能|未能|没有|^待)(?:实现|完成|做完|做到|达到|达标)(?:$|\W)",
        r"(?:测试|用例|构建)(?:仍然?|依然|还是)(?:失败|[不未]通过)(?![的时则])|来不及",
    )
)
"""An admission in running text. It counts where the answer does not also say that it is met."""
# A result, wherever an answer puts one.
_FAILED = (
    r"not yet|fail(?:ed|s|ing)?|todo|partial(?:ly)?|incomplete|in progress|deferred|untested|rework"
    r"|won't (?:do|fix)"
    r"|(?:not|could ?not be|couldn't be) (?:tested|verified|run|done)|(?:does not|doesn't) (?:work|pass)"
    r"|(?:blocked|skipped|deferred) (?:on|because|until) .*"
    r"|待(?:完成|验证|测试)|进行中|[未不]通过|不符合|不合格|[未没]做|(?:未|无法)(?:验证|测试)|返工"
)
# A result at the start of an answer or alone in a cell. After a colon these describe behaviour.
_FAILED_FIRST = (
    r"blocked|skipped|pending|missing|mostly|almost|partly|not possible\b.*"
    r"|(?:blocked|skipped|deferred) (?:by|for|to) .*"
    r"|(?:i )?(?:could ?not|couldn't|did not|didn't) (?:do|get to|implement|finish)\b.*|失败|阻塞|受阻|跳过"
    r"|待办"
)
_EXCUSED = (
    rf"{HISTORY}|\b(?:(?<!for )now|if|when|(?:before|without) (?:the|this|my) (?:fix|patch|change)"
    rf"|(?:as|which) the card"
    r"|as expected|unrelated|pre-?existing|on main|out of scope|nit|low|minor|optional)\b|^before\b"
    r"|现已|现在|如果|若|(?:修复|改动|修改)前|无关|范围|不影响"
)
"""What marks a shortfall as past, supposed or not this card's."""
_HEDGE = (
    r"\b(?:(?:i|we) (?:\w+ )?(?:\w+n't|not|cannot)|unable|(?:could|can) ?(?:not|n?'t)|todo|stub\w*"
    r"|placeholder"
    r"|for now|not yet|still(?! (?:pass|work|green|hold|the same))"
    r"|miss(?:es|ed)|short of|instead of|only (?:works|on|for|part|half)|but|n/a"
    r"|unverified)\b"
    r"|⚠|❓|暂(?![停存])|尚未|没[做写测能]|未能|无法(?:验证|测试|复现|运行)|待(?:验证|确认|补|定|测)|但"
    r"|还差|只[做完实]"
    r"|(?<![没不])(?:存在|有)(?:问题|缺陷)|(?<!不)会崩溃"
)
_MET = (
    r"met|holds|done|yes|ok|pass(?:ed|es)?|satisfied|verified|fixed|accept(?:ed)?"
    r"|已?(?:满足|完成|通过|达成|实现|修复)|符合|是"
)


def is_unmet(item: list[Line]) -> bool:
    """`item` is the answer's first line and those that go on with it."""
    texts = _texts(item)
    if _is_marked_met(item):  # `未完成验证的用户` describes someone
        texts = [re.sub(r"[未不]\w{2,10}的(?=\w)", "", text) for text in texts]
    if any(map(says_unmet, texts)) or re.search(f"[{CROSSES}]", item[0].marks):
        return True
    opening = next(filter(None, map(first_clause, texts)), "")
    if re.fullmatch(f"{_FAILED}|{_FAILED_FIRST}", opening):
        return True
    if _is_marked_met(item):
        return False
    said = (sentence for text in texts for sentence in sentences(text) if not re.search(_EXCUSED, sentence))
    if re.match("[⏳🚧]", item[0].marks) or any(re.search(_FELL_SHORT, sentence) for sentence in said):
        return True
    crossed = any(re.search(rf"[|:—-]\s*[{CROSSES}]|[{CROSSES}]\W*$", text) for text in texts)
    if crossed or item[0].box is False or any(set(line.marks) & set(CROSSES) for line in item):
        return True
    cells = [cell.strip(" .。") for text in texts for cell in text.split("|")]
    alone = f"{_FAILED_FIRST}|no|否" if item[0].number is not None else _FAILED_FIRST
    return any(re.fullmatch(alone, cell) for cell in cells) or any(
        re.fullmatch(_FAILED, end) for end in _ends(texts)
    )


def _is_marked_met(item: list[Line]) -> bool:
    marks = " ".join([*(line.marks for line in item), *_texts(item)])
    return bool(re.search(f"[{TICKS}]", marks)) or any(re.fullmatch(_MET, part) for part in clauses(marks))


def opens_as_met(item: list[Line]) -> bool:
    """Whether it starts with a tick or a word such as `Met`, or has a cell that does."""
    cells = f"{item[0].marks} {_texts(item)[0]}".split("|")
    return any(re.match(rf"\s*[{TICKS}]", cell) or re.fullmatch(_MET, first_clause(cell)) for cell in cells)


def hedges(item: list[Line]) -> bool:
    """Whether it has a negative word and no `Met`. That tells only where the other answers have one."""
    text = " ".join([item[0].marks, *_texts(item)])
    if item[0].box or _is_marked_met(item) or re.match(rf"\W*(?:{_MET})(?![a-z])", text) or is_excused(text):
        return False
    return bool(re.search(_HEDGE, text))


def is_excused(text: str) -> bool:
    return bool(re.search(_EXCUSED, text))


def says_unmet(text: str) -> bool:
    """In so many words, and about the present."""
    pattern = rf"^(?:but |但是?|this |it |criterion )?(?:{UNMET})|\b(?:not met|unmet)(?: yet)?$|未满足$"
    said = (one for one in sentences(text) if any(re.search(pattern, clause) for clause in clauses(one)))
    return any(re.match(UNMET, sentence.lstrip("( ")) or not is_excused(sentence) for sentence in said)


def is_met(item: list[Line]) -> bool:
    texts = _texts(item)
    result = rf"(?:^|[|:—–]|\s-)\s*[{TICKS}]|^[^.。]*[{TICKS}]\W*$"  # not one that the text speaks of
    ticked = item[0].box or re.search(result, item[0].marks + "".join(texts[:1]))
    met = ticked or any(re.fullmatch(_MET, end) for end in _ends(texts))
    return bool(met) and not is_unmet(item) and not re.search(f"{BUT}|⚠", " ".join(texts))


def _texts(item: list[Line]) -> list[str]:
    stated = ("status", "decision", "result")
    return [
        own_words(line.value if line.label in stated else line.content) for line in item if not line.quoted
    ]


def _ends(texts: list[str]) -> Iterator[str]:
    """Where an answer puts its result: first in a line or a cell, or after the criterion's words."""
    for text in texts:
        if not re.search(PAST, text):
            yield from map(first_clause, re.split(r"\||:|—|–| - |→|\. |。", text))
            yield from re.findall(r"\(([^()]*)\)\W*$", text)
