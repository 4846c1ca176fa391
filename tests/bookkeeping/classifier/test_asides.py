"""What a bare "yes" or "try again" means when other turns came between."""

import pytest

DEPLOY = ("Deploy the service to staging", "The deploy failed: the server refused the connection.")
MIGRATE = ("Run the orders migration", "The script is ready. Shall I run it against production now?")
FIX = ("Fix the login page", "Fixed the null check.")
FAVICON = ("Add a favicon", "Added the favicon.")
PRIVATE = "Don't record this. Draft my notice"


def books(talk, *turns):
    for asked, reply in turns:
        talk.user(asked)
        talk.agent(reply)
    return [(task.title, task.state) for task in talk.tasks()]


@pytest.mark.parametrize(
    ("first", "between", "said"),
    [
        (DEPLOY, ("commit this", "The commit failed: a hook rejected it."), "try again"),
        (DEPLOY, ("commit this", "Committed. Want me to push it too?"), "yes"),
        (DEPLOY, (PRIVATE, "I couldn't open the template."), "try again"),
        (MIGRATE, (PRIVATE, "Shall I save it to a file?"), "yes"),
        (FIX, ("ok commit it with a sensible message", "Committed. Want me to push it too?"), "yes"),
        (FIX, ("提交一下", "已提交。要我推送到远程吗？"), "好的"),
    ],
)
def test_going_on_with_what_is_no_task_changes_no_task(talk, first, between, said):
    before = books(talk, first)
    assert (books(talk, between, (said, "Done.")), talk.items()) == (before, [])


@pytest.mark.parametrize("first", [DEPLOY, MIGRATE])
@pytest.mark.parametrize(
    ("between", "said"),
    [
        (("Why is the orders page slow?", "Its query has no index."), "fix it"),
        (("首页为什么这么慢？", "首页的查询没有走索引。"), "继续"),
        (("What does the script do?", "It copies the rows. Want me to add comments?"), "go ahead"),
        (FAVICON, "try again"),
        (("Why did it fail?", "The port in the config is wrong."), "fix it"),
        (("不用了", "好的，不执行了。"), "好的"),
    ],
)
def test_going_on_with_other_work_leaves_the_open_task(talk, first, between, said):
    (before,) = books(talk, first)
    assert books(talk, between, (said, "Done."))[0] == before


@pytest.mark.parametrize(
    ("first", "between", "said"),
    [
        (MIGRATE, ("What does the script do?", "It copies the rows to the new table."), "ok go ahead"),
        (MIGRATE, ("What does the script do?", "It copies the rows. Shall I run it now?"), "yes"),
        (MIGRATE, ("等我问下老板", "好的。"), "执行吧"),
        (MIGRATE, ("no", "OK."), "ok, run it"),
        (MIGRATE, ("hold on", "OK. I'll wait."), "go ahead"),
        (MIGRATE, ("Will it lock the table?", "No, it takes no lock."), "ok go ahead"),
        (MIGRATE, ("会锁表吗？", "不会锁表。"), "那就执行吧"),
        (MIGRATE, FAVICON, "go ahead with the migration"),
        (DEPLOY, ("Why did it fail?", "The port in the config is wrong."), "fix it and try again"),
        (DEPLOY, ("Why did it fail?", "Port 22 is closed on that host."), "try again"),
        (DEPLOY, ("commit this", "Committed."), "continue"),
        (DEPLOY, FAVICON, "Try the deploy again"),
    ],
)
def test_the_open_task_goes_on_after_an_aside_or_by_name(talk, first, between, said):
    books(talk, first)
    before = books(talk, between)
    assert books(talk, (said, "Done.")) == [(first[0], "done"), *before[1:]]


@pytest.mark.parametrize("said", ["fix them", "修一下"])
def test_a_repair_after_a_failed_commit_is_work(talk, said):
    books(talk, FIX, ("commit this", "The commit failed: three tests fail."), (said, "They still fail."))
    assert talk.states() == ["done", "blocked"]


def test_an_offer_in_an_aside_is_work_of_its_own(talk):
    why = ("Why did the deploy fail?", "The port in the config is wrong. Want me to fix it?")
    *_, last = books(talk, DEPLOY, why, ("yes", "Changed the port to 22."))
    assert (talk.states()[0], last[1], talk.tasks()[-1].delivered) == (
        "blocked",
        "done",
        "Changed the port to 22.",
    )


def test_an_offer_is_taken_up_once(talk):
    failed = (DEPLOY[0], f"{DEPLOY[1]} Want me to write a report?")
    before = books(talk, failed, ("yes", "Wrote the report."))
    assert books(talk, ("ok", "Done.")) == before == [(DEPLOY[0], "blocked"), ("Write a report", "done")]


@pytest.mark.parametrize(
    "said",
    ["Not yet, wait until tonight", "I'll run it myself", "等我问下老板", "明天再跑", "今晚十点以后再执行"],
)
def test_a_delay_is_no_task(talk, said):
    assert (books(talk, MIGRATE, (said, "OK.")), talk.items()) == ([(MIGRATE[0], "verify")], [])
