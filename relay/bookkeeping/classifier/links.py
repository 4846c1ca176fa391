"""Whether a request goes on with an earlier task: by words that they share, and words that point back."""

import re

from relay.bookkeeping.classifier.answers import Candidate, Message
from relay.bookkeeping.classifier.wording import cue, plain
from relay.bookkeeping.classifier.work_signs import VERBS

VERB = cue(f"{VERBS} | tests")  # "run the tests" is to test
_NEW_SUBJECT = cue("""
    unrelated | separately | (?:new|different|another|separate|other) (?:task|topic|thing|issue|job|note)
    另外 | 另一[个件] | 换个[事话] | 无关 | 新任务 | 别的事 | 下一个
""")
_COMPLAINT = cue(r"""
    still | again | redo | you (?:missed|forgot|broke) | not what i | same (?:error|problem|issue)
    (?:that|it|this)(?:'s| is)? (?:didn'?t|doesn'?t|did not|does not|isn'?t|not|wrong|broke)
    (?:^|(?<=[,.] ))(?:no (?:change|luck|difference)|nothing changed|did(?:n'?t| not) (?:help|work))
    same(?: \w+){0,2} as before | 没用(?![一-鿿]) | 没有?(?:效果|变化)(?![一-鿿]) | 一样的[错报问] | [依照]旧
    还[是在没] | [仍依]然 | 不[对行] | 没[修改]好 | 漏了 | 重[做新] | 返工 | 再试 | 又.{1,8}了
""")
_GO_ON = cue(f"""
    continue | keep going | go on | go ahead with | carry on | proceed | resume | retry | finish
    the rest | remaining
    ^(?:(?:now|and|also|please) )*{VERBS} (?:it|that|them) | 继续 | 接着 | 剩下 | 刚[才刚]
""")
_OUTCOME = cue(r"""
    fail\w* | broken? | work\w* | crash\w* | happen\w* | same | right | fixed | nope | getting | seeing | red
    now | \w+n'?t | does | did | hm+ | ugh
    报错 | 失败 | 不行 | 一样 | 有问题 | 没好 | 没用 | 老样子 | [啊呀呢]
""")
_ANY_WORK = {"try", "fix", "do", "make", "get", "run", "add", *"改修做加跑弄搞"}
_ADDITION = cue("also | too | as well | the | that | [再也还] | [这那]个")
_COMMON = cue(f"""
    {VERBS} | the | and | for | with | from | into | that | this | all | new | not | but | can | you | our
    its | now | are | was | has | too | also | still | again | please | shall | want | like | would | should
    could | tests | pages? | files? | code | bugs? | errors? | issues? | app | project | take | idea | ideas
    what | why | how | going | happening | wrong | any | some | there | here | them | these | those | thing
    things | need | problem | have | got | something | mind | help | out | yes | just | quick | asap | think
    know | thanks | about | when | chance | sort | deal
    看看 | 麻烦 | 帮我?个?忙 | 能不能 | 可以 | 怎么回事 | 什么 | 原因 | 情况 | 谢谢 | 为什么 | 怎么 | 请 | 能
    它 | 功能 | 问题 | 页面 | 文件 | 代码 | 项目 | 脚本 | 一[个下] | [这那]个 | 帮我
    [的了把给和到是在吗吧我你再也还要]
""")


def terms(text: str) -> set[str]:
    """English stems and pairs of Chinese characters, without those that any task might have."""
    telling = _COMMON.sub(" ", plain(text))
    stems = {re.sub("(?:ing|ed|es|e|s)$", "", word) for word in re.findall("[a-z][a-z0-9_]{2,}", telling)}
    return stems | set(re.findall("(?=([一-鿿]{2}))", telling))


def talked_of(title: str, reply: str) -> str:
    """What a follow-up can name without bringing up anything new."""
    return f"{title}\n{reply[-1500:]}"


def names_nothing(text: str) -> bool:
    return not (VERB.search(text) or terms(text))


def changes_subject(text: str) -> bool:
    return bool(_NEW_SUBJECT.search(plain(text)))


def only_points_back(text: str, task: Candidate) -> bool:
    """Whether it only complains about this very task, or calls to go on with it."""
    named, known = subject(text), terms(task.title)
    if complains(text):
        # "The orders page is still slow" shares a word with "Run the orders migration", and no more.
        alike = len(named & known) > len(named - known) or _OUTCOME.search(plain(text))
        return not named or bool(named & known and alike)
    return bool(_GO_ON.search(plain(text))) and named <= known


def complains(text: str) -> bool:
    return bool(_COMPLAINT.search(plain(text)))


def is_bare(text: str) -> bool:
    """Whether a complaint or a "go on" names nothing."""
    return not subject(text)


def subject(text: str) -> set[str]:
    return terms(_OUTCOME.sub(" ", _without_pointers(text)))


def names(text: str, task: Candidate) -> bool:
    """Whether a complaint or a "go on" has a word of the title. In "try the deploy again" it is a verb."""
    verbs = set(VERB.findall(_without_pointers(text))) & set(VERB.findall(plain(task.title)))
    return bool(verbs - _ANY_WORK or subject(text) & terms(task.title))


def _without_pointers(text: str) -> str:
    return _GO_ON.sub(" ", _COMPLAINT.sub(" ", plain(text)))


def continued(text: str, message: Message) -> Candidate | None:
    """The open task that `text` clearly continues."""
    said = plain(text)
    if not message.candidates or _NEW_SUBJECT.search(said):
        return None
    named = terms(text)
    shared = {task: len(named & terms(task.title)) for task in message.candidates}
    best = max(reversed(message.candidates), key=shared.__getitem__)
    points_back = _COMPLAINT.search(said) or _GO_ON.search(said)
    if not shared[best]:
        best = next((task for task in reversed(message.candidates) if names(text, task)), best)
        return best if points_back and len(named) <= 4 else None
    if list(shared.values()).count(shared[best]) > 1:
        return None
    much = shared[best] >= 2 and 2 * shared[best] >= len(terms(best.title))
    return best if much or points_back or _ADDITION.search(said) else None


def reworked(text: str, message: Message) -> Candidate | None:
    """The task just finished, if `text` complains about it."""
    if not (message.finished and complains(text)):
        return None
    if not names(text, message.finished) and any(names(text, task) for task in message.candidates):
        return None
    return continued(text, message._replace(candidates=[message.finished]))
