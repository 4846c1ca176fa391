"""Whether a sentence says that work was delivered, or that a fault is gone. All text is in `plain` form."""

import re

from relay.bookkeeping.classifier.wording import any_of, cue

_NO_WORK = any_of(r"""
    (?:look|check|investigat|inspect|examin|review|search|tri|attempt|start|notic|consider|explor|analy[sz])ed
    (?:trac|test|reproduc|identifi|locat|narrow|confirm|verifi|fail|stopp|paus|need|want|hop|plann|ask|wait)ed
    (?:us|bas|not|receiv|expect|suspect|assum|miss|skipp|interrupt|queu|trigger|launch|kick|propos|suggest)ed
    (?:recommend|detect|defin|call|handl|stor|relat|involv|caus|requir|suppos|lock|block|expir|re|ne|spe)ed
    (?:abandon|abort|reject|refus|deni|crash|declin|kill|stall|timed?|exit|error|exceed|cancell?)ed
    un(?!install|pinn|lock|block|ifi|tangl|pack|zipp|nest|wrapp)\w+
""")
DID = any_of(f"""
    (?!{_NO_WORK})[a-z-]{{2,}}ed | (?:re)?(?:wrote|written|built|made|set|ran|sent|did|done) | put | split
    cut | took | taken | got rid | gave | drew | brought | swept | sped | threw | undid | hid | shut | spun
    froze | kept | shrank | tore | ripped | broke (?:up|out|it into|the \\w+ into)
""")
DID_ZH = any_of("""
    新增 | 添加 | 增加 | 修复 | 修正 | 修改 | 实现 | 更新 | 升级 | 替换 | 重构 | 优化 | 迁移 | 部署 | 发布
    提交 | 合并 | 生成 | 创建 | 清理 | 整理 | 调整 | 移除 | 删除 | 处理 | 统一 | 覆盖 | 捕获
    [加删改写换补建装修拆去挪移抽配接导关停升降缩合推发搭调清]
""")
_FAULTS = any_of(r"""
    (?:error|failure|warning|conflict|regression|issue|problem|crash|leak|duplicate|bug|violation
        |finding)(?:e?s)?
    vulnerabilit\w+ | downtime | loss
    报错 | 错误 | 失败 | 警告 | 告警 | 冲突 | 问题 | 异常 | 重复 | 遗漏 | 丢失 | 泄[漏露] | 卡顿 | 崩溃 | 闪退
    白屏 | 乱码 | 超时 | 回归 | 漏洞 | 残留 | 死锁 | 出错
""")
NO_FAULT = cue(rf"""
    (?:no|zero|0|without|free of)(?: [\w'-]+){{0,3}} {_FAULTS} | 0 failed | (?:failed|failures|errors):? 0
    (?:nothing|none)(?: else| of \w+(?: \w+)?)? (?:broke|failed|fails?|is broken|was lost)
    (?!^没问题)(?:没有?|无|零|未|(?<!\d)0 ?[个条项]?)(?:再|任何|发现|出现|新的?|新增
        |一[个条次])*.{{0,4}}?{_FAULTS}
    {_FAULTS}(?:[都也]|已经?|全部?|彻底)*(?:没了|没有了|消失|清零|为? ?0(?!\d)) | 不(?:会再?|再)?{_FAULTS}
    {_FAULTS} (?:is|are|has|have)(?: all| now)? (?:gone|stopped|disappeared|cleared) | {_FAULTS} went away
""")
_MENDED = cue(r"""
    fixe[ds] | resolve[ds] | solved | corrected | sorted(?=[.,:;]| out|$) | cleared (?:it|that)
    succeed(?:ed|s) | successful(?:ly)? | (?:went|goes) through
    (?:works?|worked|working) (?:now|again|fine|as|correctly|on|in)
    (?:now|all|everything|both)(?: [\w'-]+){0,4} (?:pass(?:es|ed|ing)?|green|works?|clean(?:ly)?|fine
        |correct\w*)
    (?:pass(?:es|ed|ing)?|green|builds?|runs?|starts?|boots?|loads?|compiles?) (?:now|again|clean(?:ly)?|fine)
    (?:tests?|specs?|checks?|suite|build|ci|pipeline|\d+)(?: \w+){0,2} (?:pass(?:es|ed|ing)?|green)
    no longer | is gone | and (?:it|that|the \w+) (?:works|worked|passe[sd]|starts|boots|builds)
    (?:is|are) now \w+ | now (?!fail|crash|throw|break|hang|error|time|need|is\b|has\b)\w+[^s']s
    修[复好正掉] | 解决 | 改好 | 成功 | 通过(?=[了。,;(]|$) | (?:全部?|都|均|已|现在|测试)通?过 | 正常 | 不再
    全绿 | 是绿的 | [跑打调]通了 | 就好了 | 恢复了 | 可以.{0,6}了 | 能.{1,8}了 | 对得上 | 对上了
""")
_CLAIM = cue(rf"""
    (?:^|(?<=[,:;—] )|(?<=and )|(?:i|we)(?:'ve| have)? )(?:also |just |now |then |\w+ly )?{DID}
    (?:is|are|'s|was|were|ha(?:s|ve) been|'s been) (?:all |now |both |\w+ly )*{DID}
    (?:is|are|'s) (?:all |now |both )*(?:ready|complete|live|in place|in(?=[.,:;!]| it| and|$)|up|gone|green
        |back)
    (?:is|are|'s) (?:on now|out|down to|down from|merged|on (?:pypi|npm|main|staging|v?\d\S*))
    we're (?:now )?on
    (?:^|all |\w+ )(?:done|complete|finished|ready|deployed|merged|pushed|published|added|created
        |updated)(?=\W*$|\W )
    (?:^|all |\w+ )(?:removed|installed|deleted|renamed|moved|migrated|restarted|upgraded)(?=\W*$|\W | and)
    now(?<!right now)(?<!for now)(?<!^now) \w+ | \w+s\b.* now(?=[.,:;!]|$) | all set | you're (?:set|good)
    ^here(?:'s| is| are) (?!what i (?:tried|know)|(?:my|the) plan) | ^no(?: \w+){{1,3}} (?:remains?|left)
    \d → v?\d | you(?:'ve| have) got | (?:pr|pull request|mr) \S+ is (?:open|up) | as (?:requested|you asked)
    now! | (?:can't|cannot|won't|doesn't|don't) .{{1,40}} any ?more | (?:is|are|comes? back) clean
    (?:is|are) in [\w/-]+\.\w+ | \w+\.(?:md|rst) (?:now )?(?:covers|has|describes|explains)
    (?:went|down|dropped|fell|drops?|falls?) from \S*\d.* to | instead of \S*\d | ✅ | ✓
    已(?!经?(?:过期|失效|损坏|满|开始|尝试|收到|了解|知|查看|看|读|定位|复现|确认|排查|检查|有)) | 完成 | 完毕
    搞定 | 如下 | 就绪 | 生效 | 啦 | 即可 | ^(?:详?见|文档在) ?[\w/-]+\.\w+ | 优化后
    现在.{{0,20}}(?:可以|会|能|支持|都|是|只|了) | 从.{{1,20}}[降缩提减升压][到至] | [改换][成为] | 新增
    {DID_ZH}(?:[上掉成到为过入在好]|.{{0,24}}了)
    (?<![看查试找读想到])(?<!定位|复现|明白|知道|开始|了解)了(?=[。,:!;]|$)
""")
_INTENTION = cue(r"""
    ^(?:(?:ok(?:ay)?|sure|got it|first|now|next|alright|right|understood)\W+)*(?:i'll|i will|i'm going to
        |i plan)
    ^(?:(?:ok(?:ay)?|sure|got it|first|now|next)\W+)*(?:i would|i'd|let me(?! know)|let's|on it|about to)
    ^(?:i'm |i am )?(?:now |currently |still )?(?:work|start|look|check|read|dig|go|investigat|search|wait)ing
    ^(?:好的?,?|收到,?|明白,?)?(?:我先(?!.*了)|我来|让我|我会|我将|我去|我这就|我打算|我准备|我看看|稍等|马上
        |计划)
    正在 | 这就(?:开始|去|来|动手) | ^接下来 | ^先看
""")
# In "users who can't log in now see why", nothing is denied.
_DESCRIBING = re.compile(r"who (?:\w+n't|cannot) ")
# In "迁移失败了" and "端口写错了", the 了 marks nothing as done.
_WENT_WRONG = re.compile("(?<=失败|中断|超时|过期|冲突|拒绝)了|(?<=错)了")
_DENIAL = re.compile(
    r"(?:n't|not|never|no|nothing|none|[没未不无][有法能]?)(?: \w+){0,3} ?$|[没未不无][^,]{0,4}$"
)


def is_claim(text: str) -> bool:
    return (_is_affirmed(_CLAIM, _WENT_WRONG.sub("", text)) or is_mended(text)) and not is_intention(text)


def is_mended(text: str) -> bool:
    return _is_affirmed(_MENDED, text) or bool(NO_FAULT.search(text))


def is_intention(text: str) -> bool:
    return bool(_INTENTION.search(text))


def _is_affirmed(pattern: re.Pattern[str], text: str) -> bool:
    text = _DESCRIBING.sub("", text)
    return any(not _DENIAL.search(text[: found.start()][-40:]) for found in pattern.finditer(text))
