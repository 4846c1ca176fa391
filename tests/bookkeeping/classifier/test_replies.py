"""Reading an agent's reply: `done` is earned."""

import pytest

from relay.bookkeeping.classifier.answers import Message, Said
from relay.bookkeeping.classifier.replies import outcomes


def judged(reply, request="Fix the export", **fields):
    return outcomes.judge(Message(reply, [Said("user", request)], **fields))


def rows(text):
    return [row.strip().replace("¶", "\n") for row in text.strip().splitlines()]


@pytest.mark.parametrize(
    "reply",
    rows("""
    The migration failed with a foreign key error, so I rolled it back.
    部署失败了，服务器拒绝连接
    Sorry, that isn't possible without admin rights.
    I've done the first half: the new module is in place. The callers still need updating.
    I changed the parser, but the test still fails. I could not find the cause.
    Updated the lockfile. The build is now failing on a type error in `api.ts`.
    Converted 14 of the 20 components.
    Added the endpoint. Tests: 41 passed, 3 failed.
    I won't add code that hides tracking from users.
    Wrote the schema and the model. Next I'll add the handlers.
    The backend part is finished; the UI isn't wired up yet.
    Bumped React, but it broke the router, so I reverted the change.
    I tried three approaches and none of them worked.
    Pushed the branch, however CI is red.
    ## Done¶- parser¶- lexer¶¶## Remaining¶- code generation
    Implemented it for Postgres only; MySQL is left as a TODO.
    The upload was rejected: the token has expired.
    Reduced the time from 9 s to 6 s, which is short of your 2 s target.
    Added a retry. It didn't help: the same error comes back.
    Renamed the module and ran the suite, which timed out after ten minutes.
    The disk is full, so nothing was written.
    Fixed two of the three bugs. The third needs a change in the vendor's SDK.
    I don't have access to the production database.
    Added the tests, and two of them fail.
    - [x] model¶- [ ] migration¶- [ ] docs
    I added the flag. Note that it doesn't do anything yet.
    Patched the query, but the page is just as slow.
    接口已经写好了，前端还没接。
    已改完 3 个文件，剩下的 5 个明天继续。
    试了两种办法都不行，已经恢复原样。
    抱歉，这个我不能帮你做。
    依赖已升级，但是构建报错了。
    加了索引，不过查询还是很慢。
    测试跑完了：12 个通过，2 个失败。
    没有生产库的权限，执行不了。
    登录部分做完了，注册部分只搭了个架子。
    改了之后问题依旧。
    编译失败了，头文件路径写错了。
    """),
)
def test_failed_refused_and_partial_work_is_blocked(reply):
    answer = judged(reply, files=["export.py"])
    assert answer.state == "blocked" and answer.reason.lstrip("[ ]") in reply


@pytest.mark.parametrize(
    "reply",
    rows("""
    Fixed.
    好了
    I added the favicon.
    Added the flag. There is a small risk that old scripts rely on the default.
    Fixed. I couldn't run the browser tests here. Want me to update the docs too?
    The export failed because the date was null. I added a guard, and all 12 tests pass now.
    Fixed the crash. It failed because the list was empty.
    The upload now retries three times if the request fails.
    Done: 48 passed, 0 failed.
    The failing test was using a stale fixture, so I regenerated it. The suite is green.
    Renamed it everywhere. I didn't touch the public API, and the old name still works.
    Removed the dead code; nothing is left to do.
    The export is now streamed, so memory stays flat.
    Deployed to staging and the health check is green.
    The first attempt timed out, but the retry went through.
    Users who can't log in now see a clear message.
    I replaced the loop with a join, which cut the time from 9 s to 0.2 s.
    ## Summary¶¶- Added `--json`¶- Updated the README¶¶All 30/30 tests pass.
    Sorry about that. Fixed the typo.
    Added validation: an empty password is rejected with a 400.
    I couldn't find any other callers, so I deleted the function.
    已加上索引。注意：大表上建索引有锁表风险。
    原因是时区没转换，导致比较失败。已修复，测试全部通过。
    改好了，上传失败时会自动重试三次。
    之前的报错是缺少依赖，装上之后构建成功了。
    把超时从 5 秒改成了 30 秒。
    现在未登录的用户不能访问后台了，会跳到登录页。
    搞定，旧接口仍然可以用。需要我顺便更新文档吗？
    """),
)
def test_a_delivery_is_done_whatever_faults_it_speaks_of(reply):
    assert judged(reply).state == "done"


@pytest.mark.parametrize(
    ("asked", "reply", "state"),
    [
        ("Where is the signature checked?", "In hooks.py, line 40.", "done"),
        ("Why does the build fail?", "It fails because Node 16 lacks `fetch`.", "done"),
        ("Review this diff", "Two problems: the lock is never released, and a test is missing.", "done"),
        ("这个报错是什么原因？", "连接池太小，高峰期拿不到连接就会失败。", "done"),
        ("Why does the build fail?", "I couldn't find the cause.", "blocked"),
        ("Why does the build fail?", "API Error: 529 overloaded", "blocked"),
        ("Fix the crash in the cart", "The page no longer crashes on an empty cart.", "done"),
        ("Write an export script", "The script is in `export.py`. Run it with `python export.py`.", "done"),
        ("Fix the export", "No response requested.", ""),
        ("What does this function do?", "5-hour limit reached ∙ resets 3pm", ""),
        ("Where is the port set?", "(no content)", ""),
        ("Why does the build fail?", "Let me look at the logs.", ""),
        ("Why is it slow? Can you fix it?", "The query has no index.", ""),
        ("Fix the export", "The query has no index.", ""),
        ("Fix the export", "I'll start with the parser.", ""),
        ("Fix the export", "I looked at the parser and checked the logs.", ""),
        ("Fix the export", "", ""),
        ("Fix the export", "Installed the package. The import raises KeyError though.", "blocked"),
        ("Fix the export", "What is the file called?", "verify"),
        ("Migrate", "It is written. It drops a column, so please confirm before I run it.", "verify"),
        ("Migrate", "The script is ready, but I haven't run it yet. Shall I run it on production?", "verify"),
        ("出两个方案", "两个方案都写好了，你选哪个？", "verify"),
    ],
)
def test_answers_questions_and_replies_that_say_neither(asked, reply, state):
    assert judged(reply, asked, files=["notes.txt"]).state == state


@pytest.mark.parametrize("place", [0, 12, 24])
@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Added the flag. Moved the constants. The unit tests pass. ", "The deploy failed with a timeout. "),
        ("Fixed the pager. Removed the old helper. Lint is clean. ", "The PDF export is just a stub. "),
        ("新增了导出参数。常量已移到配置里。单测全部通过。", "调用方还没改。"),
    ],
)
def test_no_amount_of_good_news_drowns_a_setback(good, bad, place):
    assert judged(good * 24).state == "done"
    assert judged(good * place + bad + good * (24 - place)).state != "done"


def test_the_sentences_that_are_kept():
    assert judged("Done! The export now skips drafts. Enjoy.").reason == "The export now skips drafts."
    blocked = judged("The push was rejected. You'll need to grant me write access.")
    assert (blocked.reason, blocked.resume_when) == (
        "The push was rejected.",
        "You'll need to grant me write access.",
    )


@pytest.mark.parametrize("unit", ["still ", "还", "1 of ", "not ", "a", "`", "but ", "1 "])
def test_repetition_sends_no_pattern_into_endless_backtracking(unit):
    assert judged(unit * (200_000 // len(unit)), unit * 500).state != "done"
