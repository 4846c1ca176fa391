"""The ways to say "don't record this": the usual ones as patterns, and the rest by weights."""

import re

from relay.bookkeeping.classifier import weights
from relay.bookkeeping.classifier.wording import any_of, clauses, cue, ends

_PRIVATE_ODDS = 2.0
"""High, since work that is taken for private is lost."""

_THIS = "(?:(?:any of )?(?:this|that|it)(?: one| message| question| bit| part| chat| conversation)?)"
_BOOK = any_of("""
    (?:an? |the |my |your |any |today's )?(?:task|ticket|to-?do|work|ledger|book|record|tracker|journal|note
        |worklog|history|timesheet|board|list|(?:task|to-?do|work|daily|activity) (?:list|log|report|item
        |tracker))s?
""")
_BOOKS = f"(?:as|in|into|to|on|for) {_BOOK}"
_DONT = "(?:do not|don'?t(?: bother)?|no need to|you (?:don'?t|do not) (?:need|have) to|let's not|never)"
_THIS_ZH = "(?:(?:[这本此]一?[条个次句段件事]?|[以下][下面]的?)(?:消息|话|对话|问题|事|内容)?儿?)"
_DONT_ZH = f"{_THIS_ZH}?就?先?(?:不用|不要|不必|无需|不需要|别|勿|不)(?:把?{_THIS_ZH})?"
_RECORD_ZH = any_of(r"""
    记录? | 登记 | [记入]账 | 存档 | 留档 | 留下?(?:记录|痕迹?) | (?:新?建|创建|[记算当][成作为]?)个?任务
    (?:[记写放存加算列计录]|记录|出现)[到进入在]?我?的?(?:任务|台账|账本?|记录|[日周]报|待办|工作|清单
        |看板)\w{0,3}
    [ ]?(?:track|log|record)[ ]?
    跟踪 | 追踪 | 建[单卡] | 立项
""")
_NOTED = f"(?:(?:recorded|tracked|logged|written down)(?: anywhere| {_BOOKS})?|{_BOOKS})"
_KEEP_OUT = any_of(f"""
    {_DONT} (?:record|track)(?:ing)?(?: {_THIS})?(?: {_BOOKS}| anywhere)? | {_DONT} write {_THIS} down
    {_DONT} (?:log|file|add|save|put|count|treat|include|enter|list|write)(?:g?ing)? {_THIS} {_BOOKS}
    {_DONT} (?:create|make|open|file|log|record|add) (?:a |any )?(?:task|ticket)s?(?: (?:for|from) {_THIS})?
    {_DONT} (?:make|turn) {_THIS} (?:into )?a task | not for the record | no task(?: needed| for {_THIS})?
    (?:(?:this is|keep this|strictly) )?off[ -]the[ -](?:record|books)(?: question)?
    (?:keep|leave) {_THIS} (?:out of|off)(?: of)? {_BOOK}
    i(?:'d| would) (?:rather|prefer)(?: that| if)? {_THIS} (?:was|were|is|did)?(?:n't| ?not)(?: be
        | get)? {_NOTED}
    i(?:'d| would) (?:rather|prefer) you (?:didn't|not|don't) (?:record|track|log) {_THIS}
    i (?:do not|don't) want {_THIS} {_NOTED} | (?:this is )?not {_BOOKS} | not to be {_NOTED}
    (?:exclude|omit) {_THIS} from {_BOOK} | (?:keep|leave) {_THIS} un(?:recorded|logged)
    un(?:tracked|logged|recorded) (?:request|question) | nothing to (?:track|record|log)(?: here)?
    no (?:ticket|record|tracking|entry)(?: needed| for {_THIS}| of {_THIS})
    {_DONT} (?:keep|make|take|leave) (?:a |any )?(?:record|note|log|trace)s?(?: (?:of|about|for) {_THIS})?
    (?:skip|no|without) (?:recording|tracking|logging|the ledger|the books)(?: for)? {_THIS}
    {_DONT} (?:note|jot|put) {_THIS} down
    {_DONT} (?:log|save|store|keep|book|remember) this (?:one|message|question|chat|conversation|exchange)
    (?:(?:this is|keep this|this stays) )?(?:just )?between (?:us|you and me)
    {_THIS} (?:should|does|need)(?:n'?t| not) (?:need to )?(?:be {_NOTED}|be a task|(?:go|count
        |belong) {_BOOKS})
    (?:this is |this'?s )?not a task | this isn'?t a task
    (?:请|但是?|不过)?{_DONT_ZH}{_RECORD_ZH}(?:{_THIS_ZH}|下来)?[了啊哈哦吧]*
""")
_OFF_RECORD = re.compile(f"(?:(?:but|please|pls|and|just|btw|also|oh|ok) )*{_KEEP_OUT}(?: please| pls)?")
# This is also a remark on code: "the token is printed, don't log this". At the start it is none.
_DONT_LOG = re.compile(
    f"(?:(?:but|please|pls|and) )*{_DONT} (?:log|(?:log|save|store) this(?: one| message)?)(?: please| pls)?"
)
_OF_CODE = cue(r"""
    print\w* | log(?:s|ged|ger|ging) | (?:token|password|secret|key|header|field|value|variable|payload)s?
    (?:request|response|error|warning|exception|event|line)s? | output | console | debug\w* | database | cache
""")


def is_said(text: str) -> bool:
    """Whether the message opens or ends with it. In the middle, it was pasted."""
    outer = _outer_clauses(text)
    not_of_code = outer[:1] if any(map(_OF_CODE.search, outer)) else outer
    if any(map(_DONT_LOG.fullmatch, not_of_code)) or any(map(_OFF_RECORD.fullmatch, outer)):
        return True
    return weights.odds("private", features(text)) >= _PRIVATE_ODDS


def features(text: str) -> weights.Features:
    return weights.words(", ".join(_outer_clauses(text)))


def _outer_clauses(text: str) -> list[str]:
    said = clauses(re.sub(r"[()（）\[\]【】]", ",", ends(text, 4000)))
    return said[:3] + said[3:][-2:]
