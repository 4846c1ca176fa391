"""The wording that takes an `accept` or a `done` back where it is stated: conditions and shortfalls."""

import re

from relay.protocol.reader.words import BUT, PAST, clauses, plain, sentences

_NIT = (
    r"\bnit|\bminor\b|\boptional|\bcosmetic|\btypo|non-?blocking"
    r"|(?:\bnot|n't|nothing|none) (?:\w+ ){0,2}block|block\w* nothing"
    r"|suggestion|follow-?up|\blater\b|\bconsider\b|\bcould (?!not)|if you (?:like|want|wish)"
    r"|(?:next|another|separate) card"
    r"|小(?:问题|建议|瑕疵)|建议|[不非]阻[塞断碍]|不影响|可选|后续|以后|下一张卡"
)
# Negations and time words that are good news.
_HARMLESS = (
    r"\b(?:no|0|zero|nothing|none|neither|without)\b(?: (?!(?:but|so|and|this|until|unless|if|once|provided"
    r"|except)\b)[\w'-]+){1,7}"
    r"|non-?blocking|(?:\bnot|n't) (?:need|require|block|fail)\w*(?: \w+)?|\b0 ?个?失败"
    r"|\bif you (?:like|want|wish)"
    r"|(?:无需|无须|不需要?|不必|不用|没有(?!实现|完成|满足)|未发现|未见|无(?!法)|[不非]阻[塞断]"
    r"|不影响)[^\W但]*"
    r"|\bafter (?:re-?)?(?:running|reading|checking|review|verif|testing|inspect|the rework)\w*"
    r"|\b(?:awaiting|pending) (?:your )?review\b|等?待(?:评审|验收|审核|检查)|\bround \d+ ?(?:of|/) ?\d+"
    r"|\d+/\d+/\d+|\b[89]\d/100\b(?! \w)|\b(?:score|rating|评分)\W{1,3}[\d.]+ ?/ ?\d+"
)
_OPENER = (
    r"(?:and |but |though )?(?:only (?:if|after|once|when|for|part)|if|once|when|after|unless|until"
    r"|provid(?:ed|ing)"
    r"|pending|awaiting|subject to|assuming|contingent|(?:as|so) long as|as soon as|on (?:the )?condition"
    r"|in principle"
    r"|given that you|(?:with|on) the understanding|except|apart from|other than|save for|modulo|minus)\b"
    r"|但?(?:如果|若|只要|只有|除非|除了|一旦|等待?"
    r"|待(?!办)|仅限?|前提|条件是?)"
)
_MENDED = (
    r"\b(?:(?:is|are|gets?|been) (?:fixed|added|addressed|resolved|removed|updated|green)"
    r"|you (?:fix|add|address|remove"
    r"|update)"
    r"|(?:ci|tests?) (?:pass|go)\w*)\b"
)
_DEMAND = (
    r"\b(?:must|needs? (?:to|fixing|a fix|one more|another|more)|ha(?:s|ve) to|please (?:fix|add|re)"
    r"|first fix|(?:is"
    r"|are) required)|^fix\b|\b(?:one|two|an?|\d) (?:required|mandatory|necessary) (?:change|fix)"
    r"|\b(?:fix|add|remove|update|address|resolve|write|get|make) \S.* first\b"
    r"|必须|务必|为前提|才行|,先(?![前后])|[需须请]要?先|[需须请]要?(?:修|补|整?改|解决)|[还仍]需"
    r"|(?:修|改|补|解决)\w{0,12}后(?:\)|$|再|方|才|即|生效|合|通过)"
)
_SHORTFALL = (
    r"\b(?:conditional|provisional|tentative|partially|partial$|partly|mostly|almost|nearly|incomplete"
    r"|unfinished|untested|unverified"
    r"|unmet|in progress|wip\b|todo$|maybe|probably|i think|sort of|withdrawn|retracted|revoked|denied$"
    r"|withheld|caveats?"
    r"|proviso|reservation|(?:one|a|with|two) conditions?\b)|^(?:and )?(?:hold|blocked|reject|rework|wait)\b"
    r"|\d only$"
    r"|(?:\bnot|n't|\bnever) (?:yet|really|quite|fully|all|met|done|complete|finish|implement|accept|approv"
    r"|pass|ready|work)"
    r"|\bstill (?:fail|crash|broken|miss|need|open|red)"
    r"|\b(?:tests?|checks?|build|ci|\d+) (?:is |are )?(?:fail|red\b|broken)"
    r"|\b(?:is|are) (?:missing|broken|blocked|pending|outstanding)|\bremain(?:s|ing)?$"
    r"|\b(?:needs?|for) rework"
    r"|有条件|附条件|原则上|(?<![各全])部分(?:$|完成|通过|满足)|大部分|基本(?:$|完成|通过|上)|暂[时定]|尚未"
    r"|[条项]待(?:确认|验证|补)"
    r"|还[差没未]|仍[然有会未]"
    r"|除外|^除.*外$|一半|大概|撤回|[未没不]能?(?:完成|通过|满足|实现|达标|做|测|验证)|(?:测试|检查|构建)失败"
    r"|返工(?![后的项已第完])"
)
# What may run on from the claim's word without changing it.
_RUNS_ON = (
    r"(?:with|w/) (?!.*(?:condition|change|fix|revision|reservation|caveat|concern|exception|fail|error))"
    r".*(?:nit|comment|suggestion|note|remark|observation|follow|thanks|waiver|minor|test|evidence"
    r"|confidence)"
    r"|with no\b|without (?:reserv|change|condition|comment)|as[ -]is"
    r"|as (?:submitted|specified|requested|written)"
    rf"|and\b|for (?:merg|release|production)|to (?:merge|proceed)|in full|successfully|it\b"
    rf"|(?:this|the (?:card|work|change))\b|验收|评审"
    rf"|[并且]|{BUT}"
)
SIGN_OFF = (
    r"(?:merg|accept|approv|ship|land|sign"
    r"|go(?:es|ing)? (?:in|live|(?:in)?to (?:main|prod)))\w*\b(?! (?:an?|any|new|each) )"
)
_BEFORE = rf"\b(?:before|prior to) (?:\w+ ){{0,4}}{SIGN_OFF}"
_MEND = r"(?:fix|add|address|remove|update)"
GATE = "|".join(
    (
        rf"\b(?:must|needs?|should|ha(?:s|ve) to|please|required|want|i(?:'d| would) like)\b.*{_BEFORE}",
        rf"(?:^|[,:] |\b(?:but|just) ){_MEND} .*{_BEFORE}",
        rf"^(?:but |(?:just )?(?:one|two|a few) (?:\w+ )?things? )?{_BEFORE}\W+(?:please|{_MEND}|you"
        rf"|.*\b(?:must|needs?|should)\b)",
        rf"\b{_MEND} .*\b(?:first|and)\W+(?:then )?(?:i|we|this|it)(?:'ll| will| can) (?:be )?{SIGN_OFF}",
        rf"^(?:once|after|when|as soon as) .*, (?:i|we|this)(?:'ll| will| can) (?:be )?{SIGN_OFF}",
        r"\b(?:approval|acceptance|this|accept|verdict) (?:is )?(?:conditional|contingent|subject to"
        r"|withheld)",
        r"\b(?:this|my) (?:approval|acceptance|accept|verdict|sign-off) (?:is )?"
        r"(?:only|depends|assumes|hinges|void"
        r"|(?:holds|stands|applies|valid) (?:only|if|once|as long|provided))",
        r"\b(?:approv|accept)\w* (?:\w+ )?(?:on|with) the (?:assumption|understanding|proviso)",
        r"\bon (?:the )?condition that|\bconditional(?:ly)? (?:accept|approv|pass)",
        rf"\b(?:as|so) long as you {_MEND}\b",
        r"^but only (?:if|after|once|when)\b",
        r"\b(?:good to go|looks good|lgtm|fine|ready) (?:after|once|as soon as|provided) you\b",
        r"(?:需要?|必须|得|请)先.{1,24}(?:才能|方可|才可以?)(?:合并|合入|验收)$",
        r"(?:^|, |\b(?:i|we|i'll|will|can|can be|and"
        r"|(?:happy|glad|ready|good|ok|safe|fine) to) )(?:only )?(?:accept|approve|merge|ship"
        r"|land)(?:e?d)? "
        r"(?:it |this )?(?:only )?(?:if|once|after|when|provided|as soon as|as long as|assuming|pending)\b",
        r"(?:合并|合入|通过|验收)之?前\W?[^,]{0,8}(?:必须|需|请|应|务必|要先)",
        r"(?:必须|需要?|请|务必)在?.{0,20}(?:合并|合入)之?前",
        r"(?:修|改|补|解决|处理|^等|^待)[^,]{0,20}后,?(?:才能|方可|才可以?|才算|再|即可|可)(?:予以)?"
        r"(?:合并|合入|批准|验收|(?:上线|通过(?:验收)?)(?!\w))",
        r"(?:修|改|补|删|解决|处理)[^,]{0,12}再(?:合并?|合入|上线)(?!\w)",
        r"有条件地?通过|(?:通过|结论)的(?:前提|条件)|^(?:但是?|不过),?(?:必须|务必|[需须]要?)先",
        r"否则不[能予算]\w?(?:完成|通过|验收|合并)",
    )
)
"""A condition on signing the work off. It holds an accept back wherever it stands, even among nits."""


def without_harmless(text: str) -> str:
    return re.sub(_HARMLESS, "", text)


def can_wait(text: str) -> bool:
    return bool(re.search(rf"{_NIT}|some ?day|eventually|at some point|out of scope|范围之?外", plain(text)))


def opens(clause: str) -> bool:
    """Whether a clause starts like a condition or an exception."""
    return bool(re.match(_OPENER, clause))


def hold_back(rest: str) -> bool:
    """Whether the plain text that follows `accept` or `done` on its line takes any of it back."""
    if not rest:  # the usual case, which spares compiling the patterns
        return False
    kept = without_harmless(rest)
    if re.match(r"\s*\w", kept) and not re.match(_RUNS_ON, rest.lstrip()):
        return True
    if re.fullmatch(r"\s*[:(]\s*(?:criteri\w+ |第)?[\d\s,、#and和]+[条项]?\W*", rest):
        return True  # `通过：1、3` is about some of the criteria
    shares = re.findall(r"\b(\d{1,3}) ?(?:/|of|out of) ?(\d{1,3})\b", kept)
    if any(int(part) < int(whole) for part, whole in shares) or re.match(r"\W*\d\d ?%(?! ?\w)", rest):
        return True
    first, *later = sentences(f"〃{rest}")
    return _qualifies(first, nits=bool(re.search(_NIT, rest))) or any(map(takes_back, later))


def _qualifies(sentence: str, *, nits: bool) -> bool:
    """The sentence of the claim itself. Only nits may follow a `but`."""
    kept = without_harmless(sentence)
    parts = clauses(kept)
    if any(map(opens, parts)) or re.search(f"{GATE}|{_DEMAND}", kept):
        return True
    if any(re.search(_SHORTFALL, part) and not re.search(PAST, part) for part in parts):
        return True
    if re.search(rf"\b(?:if|once|when|after|provided|until)\b.*{_MENDED}", kept):
        return True
    return not nits and any(re.match(BUT, part) for part in parts)


def takes_back(sentence: str) -> bool:
    """Whether a sentence after the claim sets a condition on it. Most openers start descriptions too."""
    kept = re.sub(r"^\W+", "", without_harmless(sentence))
    if re.match(
        r"(?:if|once|when|after|provid|pending|only for|apart|other|except)|如果|若|等|待|除了|仅|只有", kept
    ):
        waits = (
            r"^(?:provided that|pending (?:an?|the)|except (?:for )?criteri)"
            r"|(?:修|补|解决)\w{0,12}后(?:$|再|生效)"
        )
        return bool(re.search(f"{_MENDED}[^,]*$|{waits}", kept))
    if re.match(BUT, kept) and not opens(kept):
        objects = re.search(f"{_DEMAND}|{_SHORTFALL}|crash|崩溃|n't$", kept)
        return bool(objects) and not re.search(_NIT, sentence)
    first = (
        r"(?:please |just )?(?:fix|add|remove|update|address|get|make)\b.*\bfirst$|[请需须]要?先"
        r"|not (?:really|yet)$"
        r"|actually,? no"
    )
    return opens(kept) or bool(re.match(first, kept))
