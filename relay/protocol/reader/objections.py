"""What contradicts an `accept` or a `done` elsewhere in its document."""

import re
from collections.abc import Iterator

from relay.protocol.reader import conditions, items, labels, results, tallies, words
from relay.protocol.reader.labels import Line
from relay.protocol.reader.markdown import Page
from relay.protocol.reader.words import Choices

_TURN = (
    r"(?:actually|final (?:answer|call)|update|edit|correction|on reflection|on second thoughts?|in short"
    r"|so|therefore|action|next steps?|更正|综上(?:所述)?|因此|所以|总评)"
)
_WORK = r"(?:this|it|that|(?:the|this) (?:card|task|work|change|pr))"
_CANNOT = r"(?:can ?not|can't|won't|will not|do not|don't|should ?not|shouldn't|must not)"
_CRITERION = (
    r"(?:\b(?:criterion|criteria|ac)[ #-]*\d+(?:(?:,| and|, and) \d+)*"
    r"|\b(?:first|second|third|fourth|fifth|last|one|this) criterion"
    r"|第 ?[\w、]{1,7} ?[条项](?:验收标准)?|(?:标准|验收项?) ?\d+|标准中?有 ?\w{1,2} ?[条项])"
)
_WITHHOLDS = (
    rf"(?:^|, |\b(?:i|we|so|please) ){_CANNOT} (?:yet )?(?:accept|approve|merge|ship|sign off(?: on)?)"
    rf"(?: {_WORK}\b| (?:the )?{_CRITERION}| yet| until| as|$|\W(?!\w))",
    rf"(?:^|, |so ){_WORK} {_CANNOT} (?:be )?(?:merge|ship|land|go in)\w*(?:$|\W(?!\w)| yet| until| as)",
    rf"^(?:{_WORK} )?(?:is |can ?not be |can't be )?(?:not (?:yet )?|(?<=be ))"
    r"(?:accept(?:ed|able)|approved|merged)\W*(?:$|yet|until|as )",
    rf"(?:^|[,:] |but |so ){_WORK}(?:'s not| is not| isn't) (?:yet |quite )?(?:ready|done"
    rf"|mergeable)(?: yet)?(?:$|[,:])",
    rf"\bnot ready (?:to|for) merg|(?:^|[,:] )not mergeable"
    rf"|\bhold off (?:on )?(?:the )?{conditions.SIGN_OFF}",
    r"\b(?:withdraw|retract|revok)\w* (?:my|the|that) (?:approval|accept|verdict)|^scratch that",
    r"\bi take (?:that|it|this) back|(?:这个?|这样|所以)不能过$",
    r"(?:不能|无法|不予|暂不|不要|请勿)(?:合并|验收|批准|通过(?:验收)?(?!\w))(?![的时])"
    r"|[撤收]回.{0,6}(?:结论|通过)",
)
_SENDS_BACK = (
    r"\bplease (?:rework|redo)|\b(?:needs?|requires?) rework|\brework is (?:needed|required)",
    r"\b(?:i am|i'm) (?:rejecting|requesting changes|sending|returning)|\bi (?:reject|request changes)",
    r"\bsend(?:ing)? (?:it|this) back|(?:^|goes )back to the executor"
    rf"|{_WORK} (?:should|must|has to|needs to) go back(?:$| for| to the executor)",
    r"(?:^|please |, |and |then )(?:re-?submit|re-?request review|report (?:back )?again)(?: it| this)?"
    r"(?:$|[,:]| when| once| after| for)",
    rf"{_WORK} (?:still |will )?(?:needs?|requires?|ha(?:s|ve) to|must) "
    r"(?:(?:another|one more|a second) (?:round|pass|iteration)|(?:to )?be (?:redone|reworked))",
    r"(?:需要?|请|必须|要求|建议)(?:返工|重做|打回)|(?:验收|评审)(?:不|未)通过",
    r"(?:请|麻烦|修|改|补).{0,20}(?:重新|再次?)(?:提交(?:一次|评审|验收)?|汇报|送审|提审)$",
    rf"^{_TURN}\W*(?:no\W+|changed to |应为|改为)?"
    r"(?:rework|reject(?:ed)?|changes requested|返工|不通过|不合格)(?:$|[,.:(])",
)
_NAMES_A_BLOCKER = (
    r"^(?!.*(?:fixed|resolved|已))(?:blocking|blocker|must[ -]fix|critical|p0|action required|阻塞|阻断"
    r"|必改|严重|致命)"
    r"(?:[\]】]|(?:: ?| [—–-] )(?!\W*$|\d))",
    r"^(?!.*(?:n't|\bnot|neither)\b).*\b(?:is|are|remains?) (?:still )?(?:a )?(?:merge "
    r"|release )?blockers?\b",
    r"\bpatch is incorrect|\bblocks (?:the )?merg",
)
_TAGGED = (
    r"\w ?\((?:blocking|blocker|must[ -]fix|阻塞|必改)\) ?: ?\w"
    r"|\bthe (?:only|one) (?:remaining )?blocker is\b"
    r"|^(?:severity|级别|严重程度) ?: ?(?:block(?:er|ing)|critical|阻塞|严重|致命)(?!\w)"
)
_DEMANDS_A_FIX = (
    r"\b(?:must|ha(?:s|ve) to|needs? to) be (?:fixed|addressed|resolved|corrected)\b(?!-)"
    r"|\b(?:needs?|ha(?:s|ve)) to change before\b|^please (?:fix|address|resolve)\b"
    r"|^(?:this|that|it) needs (?:fixing|a fix)\b"
    r"|(?:必须|务必|[得要需](?=先))先?(?:修[复改正]?|解决|改)[掉好]?(?:$|,)|^请(?:修复|解决)"
)
_STUCK = (
    r"\b(?:i am|i'm|we are|we're|(?:this|the) (?:card|task|work) is) (?:still )?"
    r"(?:blocked|stuck|not (?:done|finished|complete))",
    r"\b(?:i|we) (?:could ?not|couldn't|can ?not|can't|did not|didn't) (?:finish|complete)",
    r"\b(?:i|we) (?:had to stop|stopped|gave up) (?:before|halfway|part ?way)",
    r"^(?:still )?blocked (?:on|by)\W+(?!n/a)\w",
    r"(?:任务|本卡|这张卡|工作|我)(?:尚|还|仍)?(?:未完成|没有?做完|无法完成|被阻塞|受阻)(?![的时])",
)
_CRITERION_UNMET = (
    rf"{_CRITERION}\W{{0,3}}(?:is |are |remains |still |其实|实际上?|目前|并|还)*"
    rf"(?:{results.UNMET}|fail(?:s|ing)\b(?! with| as| on (?:main|master|〃).* pass)"
    rf"|un(?:verified|tested)|ha(?:s|ve) to be|[未不]通过"
    rf"|失败$|(?:无法|未能?)(?:确认|验证))",
    rf"{_CRITERION} (?:still (?:needs|lacks)"
    rf"|(?:is|remains) (?:still )?(?:open|outstanding|missing|blocked)$)",
    rf"\b(?:(?:does|do|did)(?: not|n't)|fails to|could(?: not|n't)) (?:yet )?(?:meet"
    rf"|satisfy) (?:the )?{_CRITERION}",
    rf"(?:不满足|未满足|不符合|未达到){_CRITERION}",
)
_DENIALS = {
    "accept": "|".join((*_WITHHOLDS, *_SENDS_BACK, *_NAMES_A_BLOCKER, *_CRITERION_UNMET)),
    "done": "|".join((*_STUCK, *_CRITERION_UNMET)),
}
_STILL_RED = (
    r"\b(?:tests?|checks?|build|ci|suite) (?:(?:is|are) (?:still |currently )?(?:failing|red)"
    r"|still fails?)(?:$|[,:]| and | after (?:my|th))"
    r"|^(?:tests?|pytest|jest|测试)(?: results?| ?结果)? ?[:|].*(?<!\d)[1-9]\d* ?个?(?:failed|failing|失败)"
    r"|^(?:one|two|three|[1-9]\d*|some|several) tests? (?:in \S+ )?(?:still )?fails? and i\b"
    r"|^the build is (?:still |currently )?broken(?:$|,| at the moment| now)"
    r"|[还仍]有 ?\w{1,3} ?[个条项](?:测试|用例)+(?:失败|[不未没]通过)"
    r"|(?:测试|用例|构建|ci) ?(?:仍然?|依然|还是|还在)(?:失败|[不未]通过|红)的?(?:$|,)"
)
_COUNTS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7"}
_SHARE = r"\b(\d+) ?(?:/|of|out of) ?(?:the )?(\d+) (?:acceptance )?criteria (?:are |is )?(?:met|pass|done)"
_FAILED_ITEM = r"^(?!f\d).*[:—–] ?(?:not met|未满足|[未不]通过)\W*$"

_CALLOUT = rf"> ?(?:\[!|[⚠❗🚨{words.CROSSES}]|(?:warning|important|caution|note|注意|警告|重要) ?:)"
_MUST_FIX = (
    r"\bmust[ -](?:be )?(?:fix|address|resolv|chang)|\bblock(?:ers?|ing)(?: issues?| findings?)?\W*$"
    r"|^(?:critical|p0)(?: issues?| findings?| bugs?)?\W*$|\brequired (?:changes|fixes)"
    r"|^(?:to ?do |fix )?before merg|^(?:action items? )?\(?required\)?\W*$|^待(?:修复|修改|整改)"
    r"|必须(?:修|改|解决|处理)|需要?(?:修改|修复|整改)的|^(?:严重|致命)(?:问题|缺陷)|合并前\W*$"
    r"|合并前[需必应请]"
)
"""In the caption of a list that must be empty under an `accept`."""
_OPEN_WORK = (
    r"(?:(?:what(?:'s| is) )?(?:still )?(?:to[ -]?do|missing|outstanding"
    r"|not (?:yet )?(?:done|completed?|finished))"
    r"|待(?:办|完成)(?:事项)?|还?没[做有]完成?的?(?:部分)?):?"
)
"""The same under a `done`."""
_SETTLED = (
    r"(?<!be )(?<!not )\b(?:fixed|resolved|addressed|closed|no longer|is now)\b|已经?(?:修|解决|补|改)|不再"
    r"|✅"
)


def find(page: Page, lines: list[Line], label: str, choices: Choices) -> Iterator[Line]:
    claim, remarks = next(iter(choices)), _remarks(page, lines)
    numbered, compared = any(map(items.is_numbered, lines)), tallies.compared(lines)
    answers = {
        line: [line, *(part for part in items.parts(page, line) if part in lines and part not in remarks)]
        for line in lines
        if line not in remarks and _is_answer(line, claim, numbered=numbered)
        if line.number is not None or line not in compared
    }
    marked = {line.parent for line, answer in answers.items() if results.opens_as_met(answer)}
    for line in lines:
        text = line.value if line.label == label else line.content if line.number is None else line.text
        if _denies(text, claim, remark=line in remarks) or _restates(line, label, choices):
            yield line
        elif line in remarks:
            continue
        elif claim == "accept" and _is_open_blocker(page, line):
            yield line
        elif _must_be_empty(page, line, claim):
            yield from [line] if _lists_something(page, line) else ()
        elif line.item and line.number is None and re.search(_FAILED_ITEM, words.own_words(line.content)):
            yield line
        elif line in answers:
            odd = line.parent in marked and line.number is not None and results.hedges(answers[line])
            yield from [line] if odd or results.is_unmet(answers[line]) else ()
    yield from (line for line in _callouts(page) if _denies(line.text, claim, remark=False))
    current = [line for line in lines if line not in remarks]
    yield from tallies.failed_rows(current)
    yield from tallies.failed_lines(current)
    yield from tallies.blocking_rows(current, _SETTLED)
    for fence in page.fences:  # one that is left open hides the rest of the document
        hidden = map(labels.read, () if fence.closed else fence.rows)
        yield from (line for line in hidden if line.label == label or _restates(line, label, choices))


def _callouts(page: Page) -> Iterator[Line]:
    """Quotations that only set a warning off. They are the writer's own words."""
    inside = False
    for line in page.lines:
        opens = re.match(_CALLOUT, words.plain(line.text))
        inside = line.text.lstrip().startswith(">") and bool(opens or (inside and not line.opens))
        if inside:
            yield line


def _remarks(page: Page, lines: list[Line]) -> set[Line]:
    """Nits, notes and earlier rounds."""
    found = page.within("remarks", "excluded") | items.notes(page)
    for line in lines:
        if (
            line.heading
            and line is not page.title_line
            and re.match(words.OTHER_ROUND, words.plain(line.content))
        ):
            found.update(page.section(line))
    return found


def _denies(text: str, claim: str, *, remark: bool) -> bool:
    """Among remarks, only a condition on signing off counts."""
    for sentence in words.sentences(words.own_words(text)):
        if re.search(words.HISTORY, sentence) and not re.search(r"\b(?:still|again)\b|仍|依然", sentence):
            continue
        kept = re.sub(
            r"^\W*(?:(?:warning|important|caution|note|注意|警告|重要) ?:\W*)?",
            "",
            conditions.without_harmless(sentence),
        )
        gate = claim == "accept" and re.search(conditions.GATE, kept)
        if gate and not re.search(r":\W*(?:none|nothing|无)", sentence):
            return True
        if remark or re.search(
            r"[非不]阻塞|non-?blocking|^if\b|^如果|^若"
            r"|[:—–]\W*(?:none|nothing|n/a|no\b|否|暂?无(?!法)|没有$)",
            sentence,
        ):
            continue
        if re.search(_DENIALS[claim], kept):
            return True
        demand = claim == "accept" and re.search(_DEMANDS_A_FIX, kept)
        if demand and not (conditions.can_wait(text) or re.search(_SETTLED, words.plain(text))):
            return True
        if re.search(_STILL_RED, kept) and not results.is_excused(words.own_words(text)):
            return True
        counted = " ".join(_COUNTS.get(word, word) for word in kept.split())
        if any(int(part) < int(whole) for part, whole in re.findall(_SHARE, counted)):
            return True
    return False


def _restates(line: Line, label: str, choices: Choices) -> bool:
    """Another choice in running text: `On reflection, my decision is rework`."""
    text = words.own_words(line.content)
    for found in re.finditer(rf"(?:{labels.LABELS[label]}) ?(?::|is\b|to\b|改?为|改成|是)", text):
        choice, rest = words.split(text[found.end() :], choices)
        runs_on = re.match(r"\s?\w" if label == "status" else r"\s?(?:not|no)\b", rest)
        past = words.is_past(re.sub(r"\bnow\b|round \d", "", text[: found.start()][-40:]))
        if choice not in (None, next(iter(choices))) and not runs_on and not past:
            return True
    return False


def _is_open_blocker(page: Page, line: Line) -> bool:
    """A finding that is tagged as blocking, where nothing about it says that it is mended."""
    if not re.search(_TAGGED, words.own_words(line.content)):
        return False
    finding = line
    if line.parent and (line.parent.number is not None or re.match(r"\W*F\d", line.parent.content)):
        finding = line.parent
    about = [finding, *items.parts(page, finding)]
    return not any(re.search(_SETTLED, words.plain(part.text)) for part in about)


def _must_be_empty(page: Page, line: Line, claim: str) -> bool:
    if line.label in ("blockers", *(("unfinished", "remaining") if claim == "done" else ("conditions",))):
        return bool(line.value) or line.number is None
    caption = line.heading or re.search(r"[:：][*_]*$|^\*\*[^*]+\*\*$", line.content)
    if not caption or line.label or line is page.title_line:
        return False
    text = words.plain(line.content)
    if claim == "done":
        return bool(re.fullmatch(_OPEN_WORK, text))
    return bool(re.search(_MUST_FIX, conditions.without_harmless(text))) and not (
        words.is_past(text.replace("before merg", "")) or re.search(rf"{_SETTLED}|\b0\b|\bnone\b|无", text)
    )


def _lists_something(page: Page, caption: Line) -> bool:
    """Whether anything there is still open."""
    if caption.label and caption.value.strip("*_ "):
        entries = [[caption]]
    else:
        below = [line for line in (page.block if caption.label else page.section)(caption) if not line.quoted]
        listed = [line for line in below if line.item and not line.nested]
        starts = listed if below and (below[0].item or tallies.cells(below[0])) and listed else below[:1]
        entries = [[start, *items.parts(page, start)] for start in starts]
    for entry in entries:
        text = words.plain(" ".join(f"{line.marks}{line.value}" for line in entry))
        settled = caption.label != "conditions" and (entry[0].box or re.search(_SETTLED, text))
        if not (
            settled
            or re.match(words.NOTHING, text)
            or (not caption.label and re.search("out of scope|范围之?外", text))
            or re.search(words.HISTORY, f"{caption.qualifier} {text}")
        ):
            return True
    return False


def _is_answer(line: Line, claim: str, *, numbered: bool) -> bool:
    if line.number is not None:
        return items.is_numbered(line) and line.label in (None, "unfinished")
    if line.box is not None:
        of_criteria = line.parent and line.parent.label == "acceptance"
        return bool(of_criteria or claim == "done") and not numbered and not words.is_option(line)
    if re.search(r"\|\W*0\W*$|(?:\(|as )expected\W*$|符合预期", line.text):  # a tally, or an error case
        return False
    return line.item and not numbered and bool(tallies.cells(line) or set(line.marks) & set(words.CROSSES))
