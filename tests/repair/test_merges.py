"""Branches with tracked records, brought together in each of git's ways."""

import json
import re

import pytest

from tests.depth import if_thorough
from tests.project import ACCEPT, REPORT

NAME = "0001-note"


def card(word):
    return f"# Note\n\nWrite {word}.\n\n## Acceptance\n1. It is written.\n"


def finish(project, word):
    project.commit(f"{word}.txt", word)
    project.report(f"{REPORT}\nSee {word}.\n")
    project.judge(f"{ACCEPT}\nSaw {word}.\n")


def _both_finished(project):
    project.init()
    project.git("branch", "feature")
    for branch in ("main", "feature"):
        project.git("checkout", "-q", branch)
        project.relay("tell", f"Goal of {branch}")
        project.issue(card(branch))
        finish(project, branch)


@pytest.fixture
def both(staged, tmp_path):
    """main and feature have each finished a card of one name. feature is checked out."""
    return staged(_both_finished, tmp_path / "project")


def cards(project):
    """The state of each card by the word that it asks for."""
    tasks = project.json("task", "list", "--all")
    texts = {task["id"]: project.read(f"instructions/{task['id']}.md") for task in tasks}
    return {texts[task["id"]].split("Write ")[1].split(".")[0]: task["state"] for task in tasks}


def is_sound(project):
    project.relay("verify")
    project.git("grep", "-q", "^<<<<<<<", "HEAD", code=1)
    return project.git("status", "--porcelain") == "" and bool(project.git("branch", "--show-current"))


@pytest.mark.parametrize(
    "command",
    [
        "rebase main",
        "merge main",
        "cherry-pick ..main",
        *if_thorough("rebase --apply main", "merge --squash main"),
    ],
)
def test_one_command_joins_two_finished_branches(both, command):
    both.git(*command.split(), code=1)
    both.relay("resolve")
    if command.startswith("merge"):
        both.git("commit", "-q", "--no-edit")
    assert is_sound(both)
    assert cards(both) == {"main": "done", "feature": "done"}
    assert "main" in both.read(f"instructions/{NAME}.md")
    assert len(list(both.root.glob("verdicts/*.md"))) == 2


@pytest.mark.parametrize("keep", ["main", "feature"])
def test_a_squash_whose_conflicts_were_added_unread_loses_no_card(both, keep):
    kept = json.loads(both.git("show", f"{keep}:STATE.json"))["event"]
    both.git("merge", "--squash", "main", code=1)
    both.git("commit", "-qam", "Squash")
    both.relay("resolve", "--keep", kept)
    assert is_sound(both)
    assert cards(both) == {"main": "done", "feature": "done"}


def test_markers_are_not_committed_where_a_text_is_gone(both, tmp_path):
    both.git("merge", "--squash", "main", code=1)
    both.git("commit", "-qam", "Squash")
    clone = both.clone(tmp_path / "clone", "--single-branch")
    before = clone.snapshot()
    assert "has conflict markers" in clone.relay("resolve", code=1).stderr
    assert clone.snapshot() == before


def test_a_rebase_waits_at_the_users_own_conflict(both):
    both.commit("main.txt", "other")
    both.issue(card("second"))
    finish(both, "second")
    both.git("rebase", "main", code=1)
    assert "main.txt" in both.relay("resolve", code=1).stderr
    both.write("main.txt", "mended")
    both.git("add", "main.txt")
    both.relay("resolve")
    assert is_sound(both)
    assert cards(both) == {"main": "done", "feature": "done", "second": "done"}


def test_a_rebase_with_a_message_to_reword_is_left_to_the_user(both):
    both.git("rebase", "-i", "main", code=1, GIT_SEQUENCE_EDITOR="sed -i.bak 3s/pick/reword/")
    assert "git rebase --continue" in both.relay("resolve", code=1).stderr
    assert both.git("ls-files", "--unmerged") == ""


def test_the_one_line_still_in_play_keeps_the_ball_and_its_goal(both):
    both.relay("tell", "Go on")
    both.relay("take", "reviewer")
    both.issue(card("open"))
    both.git("checkout", "-q", "main")
    for word in ("a", "b"):
        both.relay("tell", f"Goal {word}")
        both.issue(card(word))
        finish(both, word)
    both.git("rebase", "main", "feature", code=1)
    assert "turn: executor" in both.relay("resolve").stdout
    both.report()
    assert "Standing goal: Go on" in both.relay("take", "reviewer").stdout


def begin_a_plan(project, word, *items):
    """The first item is accepted, and no card is open."""
    project.relay("tell", f"Goal {word}")
    for item in items:
        project.relay("plan", "--add", item)
    project.issue(card(word).replace("## Acc", "Covers: 1\n\n## Acc"))
    finish(project, word)


@pytest.mark.parametrize(
    "on_main",
    [
        pytest.param(["theirs", "more of theirs"], id="unfinished"),
        *if_thorough(pytest.param(["theirs"], id="over")),
    ],
)
def test_a_rebase_between_two_cards_keeps_the_goal_and_the_plan(project, on_main):
    project.git("checkout", "-qb", "feature")
    begin_a_plan(project, "ours", "first", "second")
    plan = project.relay("plan").stdout.replace(NAME, "")
    project.git("checkout", "-q", "main")
    begin_a_plan(project, "theirs", *on_main)
    project.git("rebase", "main", "feature", code=1)
    said = project.relay("resolve").stdout
    if len(on_main) > 1:
        [keep] = re.findall(r"--keep (\S+)\n  Its goal: Goal ours", said)
        project.relay("resolve", "--keep", keep)
    assert project.relay("plan").stdout.replace(NAME, "") == plan
    assert "Standing goal: Goal ours" in project.relay("take", "reviewer").stdout
    assert is_sound(project)


def test_a_goal_with_no_card_yet_outlasts_the_trunks_finished_one(both):
    both.git("checkout", "-qb", "early", both.git("merge-base", "main", "feature"))
    both.relay("tell", "Ours")
    both.git("checkout", "-q", "main")
    both.relay("tell", "A later goal")
    both.issue(card("later"))
    finish(both, "later")
    both.git("rebase", "main", "early", code=1)
    both.relay("resolve")
    assert both.json("status")["goal"] == "Ours"


def test_a_conflict_in_the_settings_is_named(both):
    for branch in ("main", "feature"):
        both.git("checkout", "-q", branch)
        both.configure(f'project = "{branch}"\n')
    both.git("merge", "main", code=1)
    assert "conflict markers" in both.relay("resolve", code=5).stderr
    both.git("checkout", "--theirs", "relay.toml")
    both.git("add", "relay.toml")
    both.relay("resolve")
    both.git("commit", "-q", "--no-edit")
    assert is_sound(both)


def test_a_card_that_one_side_has_accepted_is_not_reopened_unasked(reported):
    reported.git("checkout", "-qb", "feature")
    reported.relay("recall", "--reason", "wait")
    reported.git("checkout", "-q", "main")
    reported.judge()
    reported.git("merge", "feature", code=1)
    assert reported.relay("resolve").stdout.count("--keep") == 2


@pytest.mark.parametrize(
    ("waits_on", "command"),
    [("main", "rebase"), ("feature", "merge"), *if_thorough(("main", "merge"), ("feature", "rebase"))],
)
def test_a_waiting_card_survives_an_issued_one_of_its_name(both, command, waits_on):
    for branch in ("main", "feature"):
        both.git("checkout", "-q", branch)
        if branch == waits_on:
            both.commit("instructions/0002-note.md", card("waiting"))
        else:
            both.issue(card("issued"))
            finish(both, "issued")
    both.git(command, "main", code=1)
    both.relay("resolve")
    if command == "merge":
        both.git("commit", "-q", "--no-edit")
    assert is_sound(both)
    assert "issued" in both.read("instructions/0002-note.md")
    both.relay("handoff")
    assert "waiting" in both.relay("read", "L2", "card").stdout


@pytest.mark.parametrize("keep", ["main", *if_thorough("feature")])
def test_a_branch_that_goes_on_after_a_merge_finishes_its_renamed_card(project, keep):
    project.git("branch", "feature")
    project.issue(card("main"))
    finish(project, "main")
    kept = project.state["event"]
    project.git("checkout", "-q", "feature")
    project.issue(card("feature"))
    project.git("checkout", "-q", "main")
    project.git("merge", "feature", code=1)
    project.relay("resolve", "--keep", kept)
    project.git("commit", "-q", "--no-edit")
    project.git("checkout", "-q", "feature")
    finish(project, "feature")
    project.git("checkout", "-q", "main")
    kept = json.loads(project.git("show", f"{keep}:STATE.json"))["event"]
    project.git("merge", "feature", code=1)
    project.relay("resolve", "--keep", kept)
    project.git("commit", "-q", "--no-edit")
    assert is_sound(project)
    assert cards(project) == {"main": "done", "feature": "done"}
    project.relay("handoff", code=1)  # nothing waits


def test_both_sides_changes_to_the_users_keys_stand(both):
    for branch, keys in (("main", {"log": [1], "a": 1, "x": 1}), ("feature", {"log": [2], "b": 2, "x": 2})):
        both.git("checkout", "-q", branch)
        both.commit("STATE.json", json.dumps(both.state | keys, indent=2) + "\n")
    both.git("rebase", "main", code=1)
    assert "STATE.json: .x" in both.relay("resolve").stderr
    assert [both.state[key] for key in ("log", "a", "b", "x")] == [[1, 2], 1, 2, 1]
    assert is_sound(both)


def test_a_script_that_lists_and_then_keeps_still_works(both):
    both.git("merge", "main", code=1)
    before = both.snapshot()
    lines = both.json("resolve")["lines"]
    assert both.snapshot() == before
    both.relay("resolve")
    for line in lines:
        both.relay("resolve", "--keep", line["event"])


def test_generated_files_are_marked_for_diff_viewers(empty):
    empty.git("init", "-q")
    empty.commit(".gitattributes", "*.png binary")
    empty.init()
    empty.init()
    empty.issue()
    rows = empty.git("check-attr", "linguist-generated", "--", *empty.git("ls-files").split()).splitlines()
    marked = {row.split(":")[0].split("/")[0] for row in rows if row.endswith(": set")}
    assert marked == {"STATE.json", "ledger", "archive"}
    assert empty.read(".gitattributes").startswith("*.png binary\n")
    assert empty.read(".gitattributes").count("STATE.json") == 1
