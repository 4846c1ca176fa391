"""Signs of work in one clause, and the questions that need no look at the project."""

import re

from relay.bookkeeping.classifier.wording import any_of, cue

VERBS = any_of(r"""
    add | adjust | align | allow | amend | analy[sz]e | apply | archive | audit | automate | back ?up
    benchmark | bisect | build | bump | cache | calculate | cancel | carry on | change | check | cherry-pick
    clean(?:up)? | clear | clone | close | collapse | combine | comment | commit | compare | compile
    compress | configure | confirm | connect | continue | convert | copy | count | create | cut | debug
    dedupe | delete | deploy | design | diff | dig | disable | do(?! (?:you|i|we|they|people)\b) | document
    double-check | download | draft | draw | drop | edit | enable | ensure | expand | extend | extract | fetch
    figure | fill | filter | find | finish | fix | format | generate | get | go | grep | handle | help | hide
    implement | improve | increase | init | inline | inspect | install | integrate | investigate | keep | kill
    launch | lint | list | load | log | look | lower | make | measure | merge | migrate | mock | move | open
    optimi[sz]e | organi[sz]e | parse | patch | pin | plan | plot | polish | port | prepare | print | proceed
    profile | proofread | prune | publish | pull | push | put | raise | read | rebase | redo | reduce
    refactor | release | remove | rename | reorder | repair | replace | reproduce | research | reset | resize
    resolve | restart | restore | resume | retry | revert | review | rework | rewrite | roll ?back | rotate
    run | save | scan | search | send | set(?:up)? | ship | shorten | show | simplify | sort | speed | split
    squash | stage | start | stash | stop | strip | summari[sz]e | swap | switch | sync | tag | take | test
    tidy | trace | translate | trim | try | tune | turn | tweak | typecheck | undo | uninstall | update
    upgrade | use | validate | verify | wire | wrap | write | git | p?npm | yarn | pip | docker | kubectl
    cargo | pytest
    修复 | 修改 | 添加 | 增加 | 新增 | 删除 | 创建 | 新建 | 生成 | 实现 | 开发 | 重构 | 优化 | 调整 | 更新
    升级 | 迁移 | 部署 | 发布 | 发版 | 上线 | 回滚 | 回退 | 撤销 | 提交 | 推送 | 合并 | 打包 | 编译 | 构建
    安装 | 卸载 | 配置 | 重启 | 启动 | 运行 | 执行 | 检查 | 排查 | 调试 | 定位 | 分析 | 统计 | 汇总 | 整理
    清理 | 总结 | 翻译 | 润色 | 转换 | 下载 | 恢复 | 同步 | 替换 | 重命名 | 格式化 | 压缩 | 调研 | 审查 | 评审
    验证 | 对比 | 设计 | 接入 | 对接 | 处理 | 继续 | 接着 | 重试 | 开始 | 开干 | 动手 | 去掉 | 关掉 | 打开
    列出 | 搜索 | 支持 | 完善 | 补充 | 拆分 | [改修删加写做跑查搜找换补拆画搞弄装建测发调挪看]
""")
# Verbs that as often name the feature that a task is about.
_FEATURES = any_of("export | import | upload | 导出 | 导入 | 上传 | 备份")
_SOFTENERS = any_of("""
    please | pls | plz | kindly | now | then | and | also | but | so | just | next | first | finally
    ok(?:ay)? | yes | yeah | maybe | actually | quickly | thanks | great | cool | hey | hi | always | never
    don'?t | do not
    [那就先再也都你别] | 还要 | 顺便 | 直接 | 现在 | 然后 | 另外 | 重新 | 赶紧 | 马上 | 全部 | 接下来 | 辛苦
""")
_NO_VERBS = any_of(r"""
    is | are | was | were | am | be | does | did | has | have | had | can | could | will | would | should
    (?:wh\w+|how|that|it|there)(?:'?s)? | i'?m | you'?re | in | on | at | of | for | to | by | with | from
    about | as | like | love | if | all | not | such | quite | just | and | but | so | thanks? | got | enjoy
    appreciate | glad | phew | lol | oh | ah | wow | hope | \w+(?:ing|ed|ly)
""")
# A known verb comes first, or an unknown word that has an object, or a slash command or a mention.
_ORDER = re.compile(
    rf"(?:{_SOFTENERS} ?)*(?:(?:re-)?{VERBS}|{_FEATURES}"
    rf"|(?!{_NO_VERBS})[a-z]+ (?:the|this|that|it|these|those|my|our|all|every)\b)|/[a-z]|@\S"
)
_REPORTS = cue(
    r"\w+ (?:is|are|was|went|has|works|worked|passes|passed) | [一-鿿]{2}(?:终于|已经|都|也|成功|通过|正常)"
)
_POLITE = cue("""
    please | pls | plz | (?:can|could|would|will) (?:you|u|we) | 帮[我忙] | 麻烦 | 请(?!问) | 能不能 | 能否
    可不可以
""")
_WISH = cue(f"""
    let'?s | (?:i|we)(?:'d| would) (?:like|prefer|rather) | needs? | wants? | should(?:n'?t)? | must | time to
    ha(?:ve|s) to | would be (?:nice|good|great|better) | instead | (?:how|what) about | todo | one more
    next(?: one| step| up|$) | your turn | go ahead | same (?:for|with|thing)
    [把将给让] | [一两]下 | 看看 | 我[想要] | 需要 | 希望 | 最好 | 应该 | 必须 | 记得 | 务必 | 不要
    下一[个步] | 接下来 | (?:[再先就去来也别]|直接){VERBS}
    {VERBS}(?:[成到掉上下个完好]|一[个份版遍次]|.{{0,8}}吧)
""")
_DEFECT = cue(r"""
    [a-z]*(?:error|exception)s? | err | fatal | panic | traceback | warn(?:ing)?s? | bugs? | buggy | typos?
    regress\w+ | (?:seg)?fault | fail\w* | crash\w* | broken? | breaks? | wrong | incorrect | invalid
    missing | missed | forgot | flaky | stuck | hangs? | hanging | freez\w+ | frozen | slow\w* | lag\w*
    leak\w* | blank | undefined | null | nan | denied | refused | tim(?:ed|es|ing) ?out | timeouts? | cannot
    no longer | keeps | (?:does|did|do|is|are|wo|ca|was|has|have)n'?t
    not (?:work|load|show|runn|found|right|quite)\w* | not? good | nothing (?:happen|work|show|change)\w*
    still | again | twice | duplicated?s? | too \w+ | off by | [45]\d\d
    (?:is|looks?) (?:down|red|off|weird|odd|ugly)
    报错 | 出错 | 错误 | 错了 | 异常 | 失败 | 崩 | 闪退 | 挂了 | [白黑]屏 | 乱码 | 超时 | 卡[住死顿着了]
    [很太好别]卡 | 泄[漏露] | 丢[失了] | 重复 | 冲突 | 有问题 | 告警 | 警告 | 无法 | [挡遮]住
    没有?(?:反应|生效|效果|显示|跑|变|数据|好)
    不太?(?:对|行|好|生效|显示|工作|一致|见了|正常|能用|起作用|够) | [一-鿿]不[了开上到出动齐下进]
    太[一-鿿]{1,2}了 | [很好么点别][慢丑] | [少多漏]了 | 还[是在没] | 又.{1,8}了 | [一-鿿]一点 | ^怎么回事
    ^(?:啥|什么)情况
""")
# Code, paths, addresses and attachments, in the text as it was typed.
ARTEFACT = re.compile(
    r"""
    ``` | ~~~ | :// | \[Image | \w\(\) | \s--[a-z] | \#\d | \bv\d+\.\d | [A-Za-z0-9]_[A-Za-z0-9]
    | (?<![\w/])[~.]{0,2}/[\w.] | \w\\\w | \b(?:src|lib|app|tests?|docs)/ | (?<!\S)\.(?!NET)[a-z]{3}
    | \b(?!i[A-Z]|macOS|gRPC|jQuery|eBPF|mTLS)[a-z]{1,40}[A-Z][a-z]
    | [a-z](?:Service|Controller|Manager|Handler|Provider|Store|Client|View|List|Form|Page|Model|Config)\b
    | (?<!\b[Nn]ode)(?<!\b[Nn]ext)(?<!\b[Vv]ue)(?<=\w)
      \.(?:py|[jt]sx?|go|rs|java|kt|rb|php|cs|cpp|[ch]|sh|sql|md|txt|json|ya?ml|toml|ini|xml|html|css|vue|csv
      |xlsx?|docx?|pdf|png|log|lock|env)\b
    """,
    re.ASCII | re.VERBOSE,
)
_AT_HAND = cue("""
    this | these | those | that (?:one|file|function|line) | ours? | my | we(?:'re|'ve)? | us | here | above
    (?:did|have) you | you just | current(?:ly)? | right now | yesterday | today | latest | so far | yet
    last (?:night|week|month|run|time) | any ?more | repo | repository | codebase | project | staging | prod
    production | (?:and|on|from|to) (?:main|master)
    这[个些里儿段行两份次张条边台块是] | 那[个些段两] | 我[们的] | 咱 | 项目 | 仓库 | 代码库 | 本[地机] | 线上
    (?:生产|测试)环境 | [当目]前 | 现在 | 刚[才刚] | 上[次周面] | 昨[天晚] | 上个月
""")
_PARTS = cue(r"""
    (?:file|folder|function|method|module|script|test|build|log|page|button|form|icon|font|colou?r|endpoint)s?
    (?:route|server|service|database|table|column|migration|job|commit|package|port|user|customer|order)s?
    (?:report|change|feature|setting|pr)s? | director(?:y|ies) | class | config\w* | header | footer | sidebar
    menu | modal | logo | layout | screen | app | site | ui | api | db | quer(?:y|ies) | schema | cache | docs
    pipeline | dependencies | version | disk | code | readme | ci | branch(?:es)? | login | data | coverage
    status | diff | release | deploy\w* | default | limit | token | history | uptime
    文件 | 目录 | 函数 | 方法 | 模块 | 脚本 | 测试 | 日志 | 配置 | 页 | 按钮 | 表单 | 菜单 | 图标 | 样式
    布局 | 字体 | 颜色 | 接口 | 路由 | 服务 | 数据 | 字段 | [一-鿿][表框] | 缓存 | 任务 | 文档 | 分支 | 依赖
    版本 | 端口 | 磁盘 | 内存 | 用户 | 客户 | 订单 | 代码 | 登录 | 注册 | 功能 | 逻辑 | 流程 | 进度 | 默认
    权限 | 支付 | 密码 | 地址 | 环境 | 入口 | 需求 | 方案 | 结果 | 原因 | 问题 | 组件
""")
_QUESTION = cue(r"""
    \?$ | ^(?:and |so |but )?(?:wh(?:at|y|ere|en|ich|o)|how|is|are|does|did|do|can|should|any)(?:'?s)?
    [吗呢么]$ | 什么 | 怎[么样] | 如何 | 为何 | 多[少久] | 几个 | 是否 | 是不是 | 有没有 | [哪啥谁] | 干嘛
""")
_THE_ONE = cue(r"the(?! \w+ (?:of|way)\b| \w+est\b| most)")

_LANGUAGES = any_of(r"""
    python | java(?:script)? | [jt]s | typescript | golang | (?<=in )go | rust | c\+\+ | c# | ruby | php
    swift | kotlin | haskell | css | html | sql | bash
""")
_TECHNOLOGY = any_of(f"""
    {_LANGUAGES} | (?:my|no)sql | postgres(?:ql)? | redis | git | linux | unix | vim | docker | kubernetes
    k8s | react | vue | regex | json | tcp | udp | https? | tls | ssl | dns | rest | graphql | oauth | jwt
    cors | unicode | llms? | ai | garbage collection
""")
_NO_THE = r"(?!.*\bthe\b(?! word| term))"
# A term, and not a state of affairs as in "what is left" and "what is redis doing".
_TERM = (
    r"(?!(?:it|that|they|there|up|next|left|new|in|on|inside|\w+ed)\b|\w+ing \w)"
    rf"(?!.* (?!programming|learning|computing|engineering)\w+ing\b){_NO_THE}"
)
_OPENER = (
    "(?:(?:and|so|but|also|btw|hey|hi|please|can you|could you|briefly|do you know|remind me) )*"
    "(?:请问 ?|那|能不能|能)?(?:简单)?(?:(?:解释|介绍|讲|说)(?:一?下|[讲说]) ?)?"
)
# These ask for a definition, whatever words they define.
_DEFINITIONS = any_of(f"""
    (?:what(?:'?s| is)(?: exactly)?|(?:explain|define)(?: what| how)?|how does) an?{_NO_THE}
    (?:what(?:'?s| is) the )?(?:difference between|purpose of) an?{_NO_THE} | eli5
    how (?:do|would|can) (?:i|you|one){_NO_THE} .* in {_LANGUAGES}
    what (?:does|do|is) (?:an? |http |status |error |code )+\\d{{3}}{_NO_THE}
    explain what {_NO_THE}.{{1,40}} (?:is|are|means)\\??$
    (?:tell me about |explain |what is )the (?:history|origins?|theory) of
    why (?:do|does) (?:people|developers|programmers|everyone)
    (?:what(?:'?s| is) the best way|how (?:do|can|should) i(?: best)?|should i)(?: to)? learn
    how many \\w+ (?:are (?:there )?)?in an?
    .{{0,12}}\\d{{3}} ?(?:状态码)?(?:是|代表|表示)(?:什么|啥) | .{{0,4}}(?:怎么|如何)(?:学|入门) | 什么[是叫]
    啥[是叫] | 何为 | 科普 | (?:在 ?)?{_LANGUAGES} ?[里中]面?.{{0,12}}(?:怎么|如何|区别)
""")
# These are general unless they name something that a project has.
_TEXTBOOK_FORMS = any_of(rf"""
    wh(?:at|o)(?:'?s| is| are| was)(?: exactly)? {_TERM}[^ ]+(?: [^ ]+){{0,2}}(?: in {_LANGUAGES})?\??$
    (?:(?:what(?:'?s| is| are)|explain) the )?(?:main )?(?:differences? between|pros and cons of){_NO_THE}
    what(?:'?s| is| are) the (?:\w+ )?(?:meaning|definition|origin|capital|population|speed) of{_NO_THE}
    what(?:'?s| is| are) the (?:\w+ )?(?:complexity|benefits?|advantages?|syntax|practices?|advice){_NO_THE}
    what (?:does|do){_NO_THE} (?!it |that ).{{1,40}} (?:mean|stand for) | .* in general\??$
    who (?:invented|discovered|founded|won|coined|painted) | is it (?:\w+ )?(?:good|bad|best) practice
    (?:how (?:does|do)|explain|tell me about){_NO_THE} (?:.* in |how )?{_TECHNOLOGY}(?: \w+)?(?: works?)?\??$
    explain the (?:concept|idea|term|basics|.{{1,20}} (?:theorem|principle|pattern))
    when (?:should|would|do) (?:one|you|i|people) (?:use|prefer|choose){_NO_THE}
    (?:recommend |any |what are )(?:some |an? )?(?:good )?(?:books?|courses?|podcasts?|movies?)
    .{{1,40}}(?:[和与跟]|vs).{{1,30}}(?:区别|差别|异同|不同|不一样|哪个更?好|优缺点)
    \D{{1,30}}(?:是(?:什么|啥)意思|的(?:优缺点|全称|由来)|复杂度|谁发明|谁提出|首都)
    {_TECHNOLOGY}.{{0,8}}的原理
    .{{1,30}}(?:[中英日][文语]怎么说|推荐.{{0,6}}(?:书|电影|课程)|(?:书|电影|课程).{{0,3}}推荐)
    (?:{_TECHNOLOGY} ?[的里中] ?)?[a-z][a-z0-9 .+#/-]{{1,24}}是(?:什么|啥)(?:东西)?[啊呀]?\??$
""")
_DEFINITION, _TEXTBOOK = re.compile(_OPENER + _DEFINITIONS), re.compile(_OPENER + _TEXTBOOK_FORMS)
_ABSTRACT = cue(
    rf"(?:wh\w+|how|is|are|does|should i)(?!.*\b(?:the|you)\b) | .*{_TECHNOLOGY} | .{{2,5}}是什么\??$"
)
_IN_PRINCIPLE = cue(f"""
    (?:(?:can|could) you |please )?explain (?:how|why|what|when){_NO_THE}(?! it| that)
    .*(?:in general|generally|usually|typically|in theory|in principle|一般来说|通常|一般|原理|为什么[能要]
        |本质上)
""")
# "What is X, and fix it" is not only a question.
_AND_MORE = cue(f"(?:and|then) (?:also )?{VERBS}(?= \\w) | 然后 | 并且 | 顺便 | 帮我 | [把再]")


def _only_asks(clause: str) -> bool:
    return not (_AT_HAND.search(clause) or _AND_MORE.search(clause))


def is_general(clause: str) -> bool:
    """Whether it is a general question, which needs no look at the project."""
    textbook = _TEXTBOOK.match(clause) and not (_PARTS.search(clause) or is_defect(clause))
    return bool(textbook or _DEFINITION.match(clause)) and _only_asks(clause)


def may_be_general(clause: str) -> bool:
    """Whether it is a question that uses words of work but refers to nothing in the project."""
    abstract = _QUESTION.search(clause) and _ABSTRACT.match(clause) and not _POLITE.search(clause)
    in_principle = _IN_PRINCIPLE.match(clause) and (_QUESTION.search(clause) or "explain" in clause)
    general = abstract or in_principle or _TEXTBOOK.match(clause)
    return bool(general) and _only_asks(clause) and not is_defect(clause)


def is_order(clause: str) -> bool:
    """ "Deploy it", and not "deploy went through"."""
    return bool(_ORDER.match(clause)) and not _REPORTS.match(clause)


def is_question(clause: str) -> bool:
    return bool(_QUESTION.search(clause))


def is_request(clause: str) -> bool:
    return bool(is_order(clause) or _POLITE.search(clause) or _WISH.search(clause))


def is_defect(clause: str) -> bool:
    return bool(_DEFECT.search(clause))


def is_about_the_project(clause: str) -> bool:
    """Whether it names a part of a project, or refers to something in the conversation."""
    at_hand = _AT_HAND.search(clause) or _THE_ONE.search(clause)
    return bool(_PARTS.search(clause) or clause.startswith("the ") or (at_hand and _QUESTION.search(clause)))
