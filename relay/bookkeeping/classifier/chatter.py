"""Recognises messages that ask for no work. Unrecognised text is never chatter."""

import re

from relay.bookkeeping.classifier.wording import EDGE, any_of, cue

_ASSENT = any_of(r"""
    o+k+(?:ay|ie|ey)? | k+ | y | ye+[sp]* | yea+h* | yup | ya | aye | sure(?: thing)? | all? ?right | right
    (?:sounds?|looks?) (?:good|great|fine|right|like a plan) | fine | lgtm | sgtm
    (?:i )?agreed?(?: with you)? | absolutely | definitely | certainly | of course | why not | that's correct
    exactly | indeed | deal | works for me | approved | confirmed | good idea | roger | fair enough
    [👍👌✅🆗] | \+1
    好[的啊呀吧嘞滴哒]? | 行 | 可以? | [嗯恩] | 对 | 是 | 没问题 | 没错 | 同意 | 确认 | 妥 | 当然 | 好主意
    就这样
""")
_REFUSAL = any_of("""
    no need | no+ | nope | nah | n | not (?:now|yet|today|needed|necessary|for now|right now)
    (?:maybe )?later | leave it(?: as it is| as is| there| be)? | never ?mind | nvm | forget (?:it|that)
    skip it | don'?t bother | (?:i'?m|we'?re) good
    i'?ll (?:do|handle|take) (?:it|that)(?: myself| from here)?
    (?:暂时|先)?不(?:用|需要|必|要) | 不了 | 算了 | 先这样 | (?:以后|回头|改天|下次)再说 | 我自己来 | 当我没说
""")
_THANKS = any_of("""
    thanks?(?: you| u)?(?: a (?:lot|ton|bunch|million)| again)? | many thanks | thx | tnx | ty(?:vm|sm)? | ta
    cheers | appreciated? | kudos | merci(?: beaucoup)? | gracias | danke(?: schön)? | grazie | obrigad[oa]
    [多感]?谢 | 感激不尽 | 辛苦 | 有劳 | 费心 | 3q | 帮了?大忙 | ありがとう(?:ございます)? | 감사합니다
""")
_PRAISE = any_of("""
    good | great | nice(?:ly)? | neat | cool | sweet | perfect(?:ly)? | awesome | amazing | excellent
    brilliant | fantastic | wonderful | beautiful | lovely | superb | impressive | helpful | useful
    interesting | clever | fascinating | funny | hilarious | quick | fast | better | best | genius | legend
    life ?saver | hero | magic | solid | splendid | incredible
    不错 | 棒 | 赞 | 厉害 | 牛[逼批啤]? | nb | yyds | 绝了 | 完美 | 漂亮 | 优秀 | 给力 | 靠谱 | 强 | 聪明
    神了 | 舒服 | 满意 | 有意思 | 有趣 | 好用 | 好多了 | 清楚 | 有用 | 有帮助 | 好笑 | 笑死 | 开心
""")
_COMING_AND_GOING = any_of(r"""
    (?:hi+|hello+|he+y+a?)(?: again)? | hiya | howdy | yo | sup | greetings | hola | bonjour | gm | gn | bye+
    morning | afternoon | evening | night | goodbye | ciao | cya | ttyl | brb | afk | take care | welcome back
    long time no see | (?:nice|good) to (?:meet|see) you | gotta (?:go|run) | be right back | see (?:you|ya)
    (?:see|catch|talk to|talk|speak)(?: you| ya)? (?:on |next )?\w*(?:later|soon|tomorrow|day|week|time)
    (?:have an?|hope you(?:'re| are) having an?) \w+ (?:day|weekend|one|night|evening)
    enjoy (?:your|the) \w+ | hope you(?:'re| are)(?: doing)? (?:well|good|ok)
    (?:happy|merry) (?:\w+days?|new year|christmas|coding)
    that(?:'s| is|'ll be| will be|s) (?:all|it|everything) | (?:let'?s )?call(?:ing)? it a (?:day|night)
    (?:i'?m|we'?re) (?:all )?(?:done|set|back|here|tired|off) | (?:signing|logging) off
    nothing (?:else|more)
    (?:i'?m )?(?:off|going|heading(?: out)?|time|grabbing)(?: to| for)? (?:a )?(?:lunch|dinner|bed|coffee)
    back (?:soon|later|in (?:an? |a few |\d+ ?)?(?:hours?|bit|min\w*|sec\w*|\d+))
    [你您]好 | 大家好 | 哈[喽啰罗] | 嗨 | 嘿 | [早午晚]安 | (?:早上|[上中下]午|晚上)好 | 早 | 好久不见 | 再见
    拜 | 88+ | (?:明天|回头|下次|下?周.?|改天|[待等一]会儿?|晚点|马上)再?(?:见|聊|回来) | 回见 | 我回来了
    收工 | 下班 | 祝?你?(?:周末|新年|..节|节日|生日|假期)(?:愉快|快乐) | (?:今晚)?[就先]{1,2}到这[里儿]?
    先?[去要]?(?:吃个?饭|睡觉?|休息|开个?会|走了|撤了|忙了?)(?:一?会儿?|一下)?去?
""")
_REMARKS = any_of(rf"""
    got ?(?:it|cha) | i see | understood | (?:duly )?noted | makes? sense | good to know | til | copy that
    ack | i (?:get it|understand) | (?:good|fair) (?:point|catch|call) | true | fair | will do
    i (?:didn'?t|did not|never) (?:know|knew|reali[sz]e)
    that (?:explains|clears|helps|helped)(?: it)?(?: up)? | sorry | my (?:bad|mistake) | apologies | o+ps
    whoops | wrong (?:window|chat|tab|terminal) | ignore me | no (?:worries|problem|rush)(?: at all)? | np
    you'?re welcome | (?:hold|hang) on | wait | (?:give me )?(?:one|a) (?:sec\w*|moment|min\w*)
    let me think(?: about it)?
    i'?ll (?:think about it|take a look|have a look|try it(?: out)?|check it out|let you know)
    just (?:curious|wondering|checking in|saying hi|chatting|sharing|kidding|thinking out loud)
    out of curiosity | (?:quick|random|general|side|silly|dumb) question | by the way | btw | in general
    generally(?: speaking)? | {_PRAISE}(?: job| work| one| stuff| explanation| answer)? | (?:well|nicely) done
    you rock | nailed it | (?:i )?love (?:it|this|that|you) | spot on | bravo | gg
    what i (?:needed|wanted|was looking for) | not bad | (?:that|it) (?:fixed|solved|did) (?:it|the trick)
    you saved (?:me|my day) | problem solved | (?:all|very|that's|crystal) clear | (?:a?ha|he)+h? | lo+l
    lmao | rofl | wo+w | whoa | woo+(?:hoo+)? | yay | phew | oh+ | ah+ | hm+ | mhm+ | huh | ugh | meh | um+
    uh+ | omg | xd
    稍等(?:一下|片刻)? | 等(?:一?下|等|会儿?) | (?:让我|我再?)(?:想想|看看|试试|考虑)(?:一下)?
    收到 | 明白 | 了解 | 知道了 | 晓得 | 懂了 | 理解了 | 记住了 | 原来(?:如此|是?这样) | 这样啊 | 学[到习]了
    受教 | 长见识 | 涨知识 | 有道理 | 确实 | 也是 | 不好意思 | 抱歉 | 对不起 | 发错(?:窗口|地方)?了 | 手滑
    没事儿? | 没关系 | 不客气 | 不急 | 没有?(?:别的|其他)(?:事|问题)?了 | 没了 | 开玩笑
    随[便口](?:问问|问一?下|一问|聊聊) | 好奇 | (?:顺便|好奇)问(?:一?下|问|一句|个问题) | 话说 | 对了 | 请问
    题外话 | 一般来说 | 闲聊一?下? | [干做写说讲]得 | 搞定 | 解决了 | 完美解决 | 6+ | 233+
    [哈呵嘻哦噢喔额呃唉] | 哇塞? | 哎呀? | 累死? | 困
""")
# These say nothing alone, and nothing more beside the phrases above.
_FILLER = any_of(r"""
    you(?:'re| are| too)? | that(?:'s|s)? | this | it(?:'s|s)? | is | was | an? | the | so | very | much
    really | pretty | super | quite | just | all | and | then | now | there | well | man | mate | dude | buddy
    bro | friend | team | folks | everyone | sir | as always | claude | codex | gemini | to me | today
    tomorrow | for (?:now|today|tonight|the day|me) | anyway | totally | looks | i think
    非常 | 十分 | 特别 | 真的?是? | [太很挺极] | 超级? | 相当 | 你们? | [您我那就都] | 这[下个次] | 已经
    现在 | 今天 | 还是你 | 兄弟 | 老铁 | 大佬 | 老师 | 朋友 | [了啦啊呀呢嘛吧哟咯的] | [^\w?]
""")
_TALK = re.compile(
    f"(?P<social>{_COMING_AND_GOING}|{_REMARKS})|(?P<refusal>{_REFUSAL})|(?P<thanks>{_THANKS})"
    f"|(?P<assent>{_ASSENT})|{_FILLER}"
)
# Made of the same words, but a question or a complaint.
_NO_CHATTER = cue("^is | ^was | no (?:good|better) | 太早")

_THANKS_FOR = cue(rf"""
    (?:{_THANKS}(?: so much| very much)? for|(?:i |really )*appreciate|sorry (?:for|about))(?: [\w'-]+){{1,6}}
    {_PRAISE} (?:job|work) (?:on|with)(?: [\w'-]+){{1,6}}
    (?:非常)?(?:谢谢|感谢|多谢).{{0,9}}(?:帮助|帮忙|解答|解释|讲解|耐心|建议|提醒|分享|回答|支持)[了啦]?
""")
_MORE_TO_COME = cue("""
    but | now | next | also | and | then | please | pls | can | could | would | will | let'?s | in advance
    if | except | still | only | [但再请把还顺] | 不过 | 帮我.*[下看] | 接下来 | 然后 | 现在 | 麻烦 | 继续
""")

_DOUBT = any_of(
    r"not | never | no | none | only | barely | hardly | stopped | quit | should | must | to | \w+nt"
)
_WORKS = "(?:is |are )?(?:now )?(?:works?|worked|working|pass(?:es|ed|ing)?|green|fixed|resolved|looks?(?= ))"
_WELL = " (?:fine|good|great|well|perfect(?:ly)?|beautifully|like a charm|now|again|as expected|for me)"
_IT_WORKS = cue(rf"""
    (?:(?:it|that|this|everything|all|(?:all )?(?:the )?tests)(?:'s)? (?:all )?)?{_WORKS}(?:{_WELL})*
    (?:the|my|our) (?:(?!{_DOUBT})[\w-]+ ){{1,3}}{_WORKS}(?:{_WELL})+
    (?:现在|这下|这次|终于|已经|问题|测试|都|全部?)*(?:能[跑用]|可以用|跑通|正常|通?过|成功|修好|好使|解决
        |生效)了
""")
_FAULT = any_of(r"""
    (?:the|that|this|my|those)(?: [\w'-]+){0,3} (?:error|bug|crash|issue|problem|warning|exception|failure
        |leak|timeout)(?:e?s)?
""")
_FAULT_ZH = "(?:[那这]个|之前的|刚才的)?.{0,8}?(?:报错|错误|异常|问题|警告|崩溃|白屏|闪退| ?bug ?)"
_FAULT_IS_GONE = cue(rf"""
    (?:that|it|this|you|your \w+) (?:totally |finally )?(?:fixed|solved|resolved|cleared(?: up)?|explains
        |got rid of|took care of) {_FAULT}
    {_FAULT} (?:(?:is|are|has|have|seems?)(?: been| now| finally| all| to be)* (?:gone|fixed|resolved|solved
        |disappeared)|went away|disappeared)(?: now)?
    {_FAULT} (?:no longer \w+(?: up)?|do(?:es)?n'?t (?:show up|appear|happen|occur) any ?more)
    no more(?: [\w'-]+){{1,3}}s(?: now)?
    (?:it|that) (?:no longer (?:crashes|fails|errors|hangs)|doesn'?t (?:crash|fail|error|hang) any ?more)
    (?:good|nice|great) (?:catch|find|fix) on {_FAULT}
    {_FAULT_ZH}(?:已经|终于|现在|都|也)*(?:没了|没有了|消失了|不见了|好了|解决了|修好了|不再出现了?)
    (?:现在|终于|这下)*(?:不再?|没再|没有)(?:报错|崩溃|闪退|白屏|出错|卡)了
    (?:谢谢|感谢|多谢)你?(?:帮我|帮忙)(?:解决|修好|修复|找到|排查|定位|搞定)了?{_FAULT_ZH}
""")
_PLEASANTRIES = any_of(r"""
    how (?:are|r) (?:you|u|things)(?: doing)? | who (?:are|made|built|created) you | hello | hi
    how(?:'s| is| was) (?:it going|life|your (?:day|week\w*|morning)(?: going)?) | what'?s (?:up|your name)
    (?:how|what)(?:'s| is) the weather(?: like)?(?: in \w+)? | anyone (?:there|home) | what (?:day|time) is it
    (?:are )?you (?:still )?(?:there|here|awake|around|alive|an? \w+|conscious|human|ok)
    (?:what|which) (?:model|llm|ai) are you(?: running| using| based on)? | what (?:can you do|are you)
    (?:tell me|got|know) (?:an?y? |another )(?:\w+ )?(?:jokes?|fun facts?|story)
    what(?:'s| is) your favou?rite(?: \w+){1,2} | do you (?:ever )?(?:dream|sleep|get tired|have feelings)
    你?还?在[吗么嘛不]在? | 有人吗 | 最近(?:怎么样|好吗) | 今天(?:星期几|周几|几号) | 介绍一?下你?自己
    你(?:是谁|叫什么(?:名字)?|[能会]做些?什么|好吗|(?:用的)?是(?:什么|哪个)模型|吃了吗|会?累[吗不]累?
        |喜欢什么.{1,4})
    (?:给我)?[讲说来]一?个.{0,4}(?:笑话|故事|段子) | .{0,4}天气(?:怎么样|如何|[真很]?(?:好|不错|[冷热]))
""")
_SMALL_TALK = re.compile(rf"(?:(?:hi|hey|hello|so|and) |你好)?{_PLEASANTRIES}(?: today| now|[啊呀呢吧])?\??")


_PHRASE_END = re.compile(EDGE)
_LONGEST_PHRASE = 50


def kinds(clause: str) -> set[str] | None:
    """Which of social, thanks, assent and refusal the clause is made of. None if it holds anything else."""
    if _SMALL_TALK.fullmatch(clause) or _IT_WORKS.fullmatch(clause) or _FAULT_IS_GONE.fullmatch(clause):
        return {"social"}
    if _THANKS_FOR.fullmatch(clause) and not _MORE_TO_COME.search(clause):
        return {"thanks"}
    if _NO_CHATTER.search(clause):
        return None
    found, start = set(), 0
    while start < len(clause):
        if not (phrase := _longest_phrase(clause, start)):
            return None
        found.add(phrase.lastgroup or "")
        start = phrase.end()
    return found - {""} or (None if any(map(str.isalnum, clause)) else set())


def others(said: list[str]) -> list[str]:
    """The clauses that are more than chatter."""
    return [clause for clause in said if kinds(clause) is None]


def kinds_in(said: list[str]) -> set[str]:
    return {kind for clause in said for kind in kinds(clause) or ()}


def _longest_phrase(clause: str, start: int) -> re.Match[str] | None:
    stops = range(min(len(clause), start + _LONGEST_PHRASE), start, -1)
    matches = (_TALK.fullmatch(clause, start, stop) for stop in stops if _PHRASE_END.match(clause, stop))
    return next(filter(None, matches), None)
