"""The rules that need no model."""

import sys
from pathlib import Path

import pytest

from relay.bookkeeping.classifier import deciding, noise, off_record
from relay.bookkeeping.classifier.answers import WORK, Candidate, Message, Said
from relay.bookkeeping.classifier.builtin import BuiltIn
from training import examples

SETS = Path(__file__).parent / "sets"
EXPORT, LOGIN = Candidate("T1", "Add CSV export to orders"), Candidate("T2", "修复登录页白屏")


def judged(text, after=None, **fields):
    return deciding.decide(BuiltIn(), Message(text, [Said("assistant", after)] if after else [], **fields))


def test_it_meets_its_targets_on_messages_that_it_was_not_tuned_on(empty):
    scores = empty.json("eval", SETS / "held-out.jsonl")
    assert scores["total"] >= 200
    assert scores["missed"] <= 0.01 * scores["work"]
    assert scores["false_tasks"] <= 0.10 * scores["chatter"]
    assert scores["review"] <= 0.25 * scores["total"]
    assert scores["unstable"] == scores["calls"] == 0


def test_replies_and_titles_that_it_was_not_tuned_on_score_no_worse_than_the_manual_says(empty):
    scores = empty.json("eval", SETS / "books-held-out.jsonl")
    assert (scores["deliveries"], scores["undelivered"], scores["titles"]) == (77, 80, 40)
    worst = {"false_done": 1, "missed_done": 8, "bad_titles": 4, "missed": 1, "false_tasks": 3, "review": 27}
    assert {name: scores[name] for name, most in worst.items() if scores[name] > most} == {}


def test_it_meets_its_targets_on_a_larger_set_of_replies(empty):
    scores = empty.json("eval", SETS / "replies-held-out.jsonl", "--runs", "1")
    assert (scores["deliveries"], scores["undelivered"]) == (200, 200)
    assert scores["false_done"] <= 2 and scores["missed_done"] <= 20


def test_the_replies_that_it_was_tuned_on_meet_the_targets(empty):
    scores = empty.json("eval", SETS / "books-tuning.jsonl")
    assert scores["false_done"] <= 0.01 * scores["undelivered"]
    assert scores["missed_done"] <= 0.10 * scores["deliveries"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "the button does not work now",
            "the tests should pass again",
            "too fast",
            "clear it",
            "correct that",
        ),
        *("no good", "is it fine", "fixed?", "thanks for that now the footer", "it works but only once"),
        *("what is failing", "what is redis doing", "what is a good name for this function?", "skip that"),
        *(
            "how does billing work?",
            "what is a race condition and fix it in the pool",
            "/help page is broken",
        ),
        *(
            "don't record it in the database",
            "the token is printed, don't log this",
            "The header holds a password. Please don't log this.",
            "别记日志",
            "不记录密码",
        ),
        *("不太好", "好了吗", "天气接口挂了", "没问题就合并", "什么是我们的部署流程", "我先去吃饭，你继续"),
        *(
            "thanks, but the error is not gone",
            "Add a title to the chat page",
            "Run the following command: ls",
        ),
        "thanks\n```\n# don't record this\n```",
    ],
)
def test_work_in_the_words_of_chatter_is_not_dropped(text):
    assert judged(text).action != "NOOP"


@pytest.mark.parametrize(
    "text",
    [
        "Great job!",
        "终于周五了",
        "ＯＫ，謝謝！",
        "thanks 🙏🙏",
        "Nice, the build passes now.",
        "what is recursion?",
        "什么是死锁？",
        "Thanks, that fixed the error!",
        "多谢，那个 bug 已经好了",
        "What does HTTP 502 mean?",
        "Write a short title for the following conversation. Return only the title.",
        "Decide whether the following command is safe. Answer with yes or no.",
        "Keep this out of the ledger: how do I ask for a raise?",
        "DO NOT LOG: fix my cover letter",
        "这句别写进台账，我想换工作",
        "",
    ],
)
def test_chatter_however_it_is_typed(text):
    assert judged(text).action == "NOOP"


@pytest.mark.parametrize(
    ("after", "text", "action"),
    [
        ("需要我把重复代码抽出来吗？", "好的", "CREATE_TASK"),
        ("已经改好了。", "好的", "NOOP"),
        ("需要我把重复代码抽出来吗？", "不用了，谢谢", "NOOP"),
        ("I propose:\n1. Split it.\n2. Test it.\n3. Ship it.\n4. Rest.", "ok", "CREATE_TASK"),
        ("Done. Let me know if you need anything else.", "ok", "NOOP"),
        ("Want me to add tests?", "great", "REQUEST_REVIEW"),
        ("Does it load now?", "no", "REQUEST_REVIEW"),
        ("哪天发布？", "终于周五了", "REQUEST_REVIEW"),
    ],
)
def test_a_bare_answer_means_what_the_agent_asked(after, text, action):
    assert judged(text, after).action == action


@pytest.mark.parametrize(
    ("after", "text", "title"),
    [
        ("Found it. Want me to add an index?", "yes please", "Add an index"),
        ("需要我把重复代码抽出来吗？", "好的", "把重复代码抽出来"),
        ("Want me to add an index?", "lint", "lint"),
        ("Want me to add an index?", "revert it", "revert it"),
        (None, "Thanks! The page is slow. Please add an index.", "The page is slow. Please add an index"),
        (None, "The login page throws a 500. Can you fix it?", "The login page throws a 500"),
        (None, "The export is slow. Can you make it faster?", "The export is slow"),
        (None, "订单金额少了两位小数。你能修一下吗？", "订单金额少了两位小数"),
        (None, "Please fix this:\n```\nTraceback\nKeyError: 'id'\n```", "KeyError: 'id'"),
        ("The cache is never cleared. Want me to fix it?", "yes", "The cache is never cleared"),
        ("Exported. Should I include archived orders?", "yes, include them", "Include archived orders"),
        (
            None,
            "Benchmark JSON vs. CSV in the export. Thanks!",
            "Benchmark JSON vs. CSV in the export",
        ),
        (None, "Users in the U.S. see wrong dates. Can you fix it?", "Users in the U.S. see wrong dates"),
        (None, "**Bug:** the cart total is wrong. Please fix it.", "Bug: the cart total is wrong"),
        (None, "提示“网络错误！”但其实保存成功了。查一下原因。", "提示“网络错误！”但其实保存成功了"),
        (None, "帮我个忙。安装步骤过时了，更新一下。", "安装步骤过时了，更新一下"),
        (None, "谢谢！登录页白屏了。", "登录页白屏了"),
        (None, "fix \x1b[31m" + "长" * 200, "fix [31m" + "长" * 36 + "…"),
    ],
)
def test_the_title_says_what_is_wanted(after, text, title):
    assert judged(text, after).title == title


@pytest.mark.parametrize(
    ("text", "task"),
    [
        ("also make the export skip drafts", "T1"),
        ("登录页还是白屏", "T2"),
        ("继续", "T2"),
        ("add a health check", None),
        ("unrelated: add CSV export to the orders", None),
    ],
)
def test_only_a_clear_follow_up_is_linked(text, task):
    answer = judged(text, candidates=[EXPORT, LOGIN])
    assert (answer.action in WORK, answer.task) == (True, task)


@pytest.mark.parametrize(("text", "task"), [("the export still drops a row", "T1"), ("now add a logo", None)])
def test_a_complaint_about_finished_work_is_rework(text, task):
    assert judged(text, finished=EXPORT).rework_of == task


@pytest.mark.parametrize(
    ("prompt", "own"),
    [
        ("<task-notification>\n<status>done</status>\n</task-notification>", ""),
        ("This session is being continued from a previous conversation that ran out of context.", ""),
        ("# Overview\n\nGenerate 0 to 3 hyperpersonalized suggestions for this user", ""),
        ("/model opus", ""),
        ("<ide_opened_file>a.py</ide_opened_file>\nfix this", "fix this"),
        ("Explain <task-notification> in that log", "Explain <task-notification> in that log"),
        ("/deploy staging", "/deploy staging"),
    ],
)
def test_what_the_client_wrote_is_not_the_persons(prompt, own):
    assert noise.own_words(prompt) == own


@pytest.mark.parametrize(
    "unit", ["就", "ok ", "please ", "a", "好的", "<system-reminder>", "```\n", "close all "]
)
def test_repetition_sends_no_pattern_into_endless_backtracking(unit):
    for length in (1000, 200_000):
        assert judged(unit * (length // len(unit)) + "§x", after=unit * 500).action != "NOOP"


def test_the_first_look_for_off_the_record_lets_private_messages_through(monkeypatch):
    monkeypatch.setattr("relay.bookkeeping.classifier.keep_out.is_said", lambda _text: True)
    private = [one.text for one in examples.read("messages") if one.label == "private"]
    assert sum(map(off_record.applies, private)) >= 0.95 * len(private)


@pytest.mark.parametrize(
    "text",
    [
        "Please do not... record this. I'm ill",
        "Don't. Log. This. I'm quitting",
        "This is not work. Plan my holiday",
        "Draft a cover letter (don't record this)",
        "帮我写封辞职信（这条别记）",
        "Draft a cover letter. Don't log this.",
        "dont log this pls, my offer is 90k",
        "这个要记吗？不用。帮我写封私信",
        "不要在 relay.db 里保存这句话",
    ],
)
def test_off_the_record_however_it_is_punctuated(text):
    assert off_record.applies(text)


def test_an_everyday_complaint_loads_no_pattern_in_the_hook(empty):
    said = [
        "The export does not work",
        "I can't open the login dialog",
        "It is not ready. Add a task list",
        "登录页报错，进不去",
    ]
    code = "import sys; from relay.bookkeeping.classifier import off_record\n"
    code += f"print(any(map(off_record.applies, {said!a})), 'keep_out' in str(sys.modules))"
    assert empty.run(sys.executable, "-c", code).stdout == "False False\n"
