"""Recognises "don't record this". Hooks ask it of every prompt, so its patterns load only on a cue."""

PLACEHOLDER = "[off the record]"
"""Stands for such a message wherever it would have been kept. It is off the record itself."""

# A space marks the edge of an English word. `re` would say all this more briefly, but is too slow to import.
_NEGATIONS = (
    "n t |dont| not |cannot| no |nolog|nothing| none|never| off | out |skip|without|between|exclud|omit|avoid"
    "|stop|pause|refrain|ignore|disregard|bypass|scratch| unrec| unlog| untrack| undoc| unoff"
    "| unlist| unsav|incognito|不|别|別|勿|无|免|甭|没必要|跳过|绕过|排除|关闭|关掉|去掉"
)
_TOPICS = (
    "record|log |logs |logg|track|task|ticket|book|ledger| note| down | save|todo|to do |between"
    "|report|journal| list| board|kanban|entry| work |history|timesheet|timeline| store|keep|remember"
    "|message|conversation|chat| file|regist| count| feed |trail|minutes|write|capture|this one"
    "|记|記|任务|账|存|留|报|待办|工作|清单|看板|踪|建|立项|录|档|案|单|动态|纪要|对话|消息|这条|这次|本条|写"
)
# These hold a cue and mean something else.
_EVERYDAY = (
    "esn t work |es not work |dn t work |on t work |the file|files|dialog|catalog|blog|listen"
    "|报错|登录|目录|订单|表单|菜单|单元|简单|构建|建议|缓存|内存|文档|方案|文案|账号|账户|不错|不过|区别|特别|无法"
)


def applies(text: str) -> bool:
    if not _has_cues(text):
        return False
    from relay.bookkeeping.classifier import keep_out, noise

    return keep_out.is_said(noise.own_words(text))


def _has_cues(text: str) -> bool:
    """Whether one sentence has a negation and a word for the books."""
    # No sentence ends inside "notes.md", at "...", or between a question and its answer.
    lowered = f" {text[:2000]}。{text[-2000:]} ".lower().replace("...", " ").replace(". ", "。")
    spaced = "".join(c if c.isalnum() else " \n " if c in "!。！" else " " for c in lowered)
    for words in _EVERYDAY.split("|"):
        spaced = spaced.replace(words, " ")
    negating = (said for said in spaced.split("\n") if any(cue in said for cue in _NEGATIONS.split("|")))
    # A bare "No." or "Don't." is about the sentences beside it.
    scopes = {said if len(said.strip()) > len("do not") else spaced for said in negating}
    return any(cue in said for said in scopes for cue in _TOPICS.split("|"))


def kept(text: str) -> str:
    """What may be kept of a prompt."""
    return PLACEHOLDER if applies(text) else text
