"""A card's change is its own commits, whatever merges and rebases bring."""

import os

import pytest

from relay.api import Relay
from relay.play.baton import Baton
from relay.project import Workspace
from tests.project import ACCEPT, CARD, GREET, REWORK, Project

SCOPED = CARD.replace("## Acceptance", "Scope: greet.sh\n\n## Acceptance")


def _on_a_branch(project):
    project.init()
    project.commit("shared.txt", "".join(f"{n}\n" for n in range(9)))
    project.git("checkout", "-qb", "feature")
    project.issue(SCOPED)
    project.commit("greet.sh", GREET)


@pytest.fixture
def branch(staged, tmp_path):
    return staged(_on_a_branch, tmp_path / "project")


def commit_on(project, name, path, content="theirs\n"):
    project.git("checkout", "-q", name)
    project.commit(path, content)
    project.git("checkout", "-q", "feature")


def own_change(project):
    """The files in the diff that the reviewer's brief names, and the brief."""
    brief = project.relay("take", "reviewer").stdout
    span = brief.partition("Commits in ")[2].partition(":")[0]
    return project.git("diff", "--name-only", span, "--", "*.sh", "*.txt").split(), brief


@pytest.mark.parametrize("command", [("rebase", "main"), ("merge", "--no-edit", "main")])
def test_what_came_from_the_trunk_is_named_and_left_out(branch, command):
    commit_on(branch, "main", "theirs.txt")
    branch.git(*command)
    branch.report()
    paths, brief = own_change(branch)
    assert paths == ["greet.sh"]
    assert "Write theirs.txt. They changed: theirs.txt" in brief
    branch.judge()


def test_a_rebased_earlier_card_is_not_the_second_cards_change(branch):
    branch.commit("shared.txt", branch.read("shared.txt").replace("0", "ours"))
    branch.draft("report", "# Done\n\nStatus: done\n\n1. Met.\n")
    branch.relay("handoff", "--include-changes")
    branch.judge()
    branch.issue(SCOPED.replace("Add a greeting", "More").replace("greet.sh\n\n", "more.sh\n\n"))
    branch.commit("more.sh", "true\n")
    commit_on(branch, "main", "shared.txt", branch.git("show", "main:shared.txt").replace("8", "theirs\n"))
    branch.git("rebase", "main")
    branch.report()
    paths, brief = own_change(branch)
    assert paths == ["more.sh"]
    assert "Write greet.sh" not in brief


def test_a_side_branch_of_the_executors_is_its_own_work(branch, tmp_path):
    branch.git("init", "-q", "--bare", tmp_path / "remote")
    branch.git("remote", "add", "origin", tmp_path / "remote")
    branch.git("branch", "side", "main")
    commit_on(branch, "side", "hidden.txt")
    branch.git("push", "-q", "origin", "side")
    branch.git("merge", "--no-edit", "origin/side")
    assert "hidden.txt" in branch.report(code=1).stderr


def test_a_change_made_inside_a_merge_is_the_executors(branch):
    commit_on(branch, "main", "theirs.txt")
    branch.git("merge", "--no-commit", "main")
    branch.write("theirs.txt", "ours\n")
    branch.git("commit", "-qam", "Merge")
    assert "theirs.txt" in branch.report(code=1).stderr


@pytest.mark.parametrize("rebase", ["--no-force-rebase", "--force-rebase"])
def test_work_stays_the_cards_own_once_the_trunk_has_it(branch, rebase):
    branch.commit("hidden.txt", "ours\n")
    branch.git("rebase", rebase, "main", GIT_COMMITTER_NAME="Later")
    branch.git("branch", "-f", "main")
    commit_on(branch, "main", "theirs.txt")
    branch.git("merge", "main")
    refusal = branch.report(code=1).stderr
    assert "hidden.txt" in refusal
    assert "theirs.txt" not in refusal


def test_a_rebase_during_the_review_needs_no_waiver(branch):
    branch.report()
    commit_on(branch, "main", "theirs.txt")
    branch.git("rebase", "main")
    branch.judge()


@pytest.mark.parametrize(("author", "code"), [("mate@example.com", 0), ("test@example.com", 1)])
def test_a_pull_on_the_trunk_brings_a_teammates_work_or_ones_own(project, tmp_path, author, code):
    project.issue(SCOPED)
    project.commit("greet.sh", GREET)
    project.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    other = Project(tmp_path / "remote").clone(tmp_path / "other")
    other.git("config", "user.email", author)
    other.commit("theirs.txt", "theirs\n")
    other.git("push", "-q")
    project.git("pull", "-q", "--ff-only", "origin", "main")
    project.report(code=code)


def test_the_other_machine_sees_the_same_change_in_every_round(branch, tmp_path):
    commit_on(branch, "main", "theirs.txt")
    branch.git("merge", "--no-edit", "main")
    branch.report()
    other = branch.clone(tmp_path / "other")
    other.git("config", "user.email", "laptop@example.com")
    assert own_change(other)[0] == ["greet.sh"]
    other.judge(REWORK)
    other.report()
    assert own_change(other)[0] == ["greet.sh"]


WAIVED = f"{ACCEPT}\nWaive: exempt — the person's own hotfix\n"


def test_the_persons_commit_is_set_aside_and_must_be_waived(branch):
    branch.commit("shared.txt", "hotfix\n")
    assert "relay exempt" in branch.report(code=1).stderr
    branch.relay("exempt", "HEAD", "--reason", "production was down")
    branch.git("commit", "-q", "--amend", "-m", "In other words")
    commit_on(branch, "main", "theirs.txt")
    branch.git("rebase", "main")
    branch.relay("handoff")
    paths, brief = own_change(branch)
    assert paths == ["greet.sh"]
    assert "production was down" in brief
    assert "Waive: exempt" in branch.judge(code=1).stderr
    branch.write("verdicts/0001-add-a-greeting.1.md", WAIVED)
    branch.relay("handoff")
    branch.relay("verify", "--reviewed", "--base", "main")
    assert "production was down" in branch.relay("summary").stdout
    branch.issue(CARD.replace("Add a greeting", "More"))
    branch.report()
    branch.judge()


def test_undoing_an_exempt_commit_is_out_of_scope(branch):
    branch.commit("shared.txt", "hotfix\n")
    hotfix = branch.git("rev-parse", "HEAD")
    branch.relay("exempt", hotfix, "--reason", "mine")
    branch.git("revert", "--no-edit", hotfix)
    assert "shared.txt" in branch.report(code=1).stderr


def test_the_reviewer_is_told_of_a_commit_that_was_undone(branch):
    branch.commit("shared.txt", "hotfix\n")
    branch.git("revert", "--no-edit", "HEAD")
    branch.report()
    assert "changed back: shared.txt" in own_change(branch)[1]


def test_a_commit_made_during_the_review_can_be_exempted(branch):
    branch.report()
    branch.commit("shared.txt", "hotfix\n")
    branch.relay("exempt", "HEAD", "--reason", "mine")
    assert "Waive: exempt" in own_change(branch)[1]
    assert branch.judge(code=1).stderr.count("error:") == 1
    branch.write("verdicts/0001-add-a-greeting.1.md", WAIVED)
    branch.relay("handoff")


@pytest.mark.parametrize(
    ("revision", "reason", "said"),
    [
        ("nothing", "mine", "not one commit"),
        ("HEAD~2..HEAD", "mine", "not one commit"),
        pytest.param("HEAD~1", "mine", "none of the work", marks=pytest.mark.tracked),
        ("HEAD", " ", "reason is empty"),
    ],
)
def test_a_doubtful_exemption_is_refused(branch, revision, reason, said):
    before = branch.snapshot()
    assert said in branch.relay("exempt", revision, "--reason", reason, code=1).stderr
    assert branch.snapshot() == before


def test_the_executors_late_commit_does_not_pass_for_upstreams(branch, tmp_path):
    branch.report()
    other = branch.clone(tmp_path / "other")
    other.git("config", "user.email", "laptop@example.com")
    other.relay("tell", "looking at it")
    branch.commit("late.txt", "ours\n")
    other.git("pull", "-q", "--rebase")
    assert "late.txt" in other.judge(code=1).stderr


def test_the_brief_is_right_where_git_is_read_only(branch, tmp_path, monkeypatch):
    branch.commit("shared.txt", "hotfix\n")
    branch.relay("exempt", "HEAD", "--reason", "mine")
    branch.report()
    other = branch.clone(tmp_path / "other")
    before = other.git("count-objects")
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK or ".git" not in str(path))
    assert "1 file changed" in Relay.open(other.root).take("reviewer").text
    baton = Baton(Workspace.find(other.root))
    for work in (baton.work, baton.work_on(baton.position.card)):  # as the dashboard does for each round
        assert "1 file changed" in work.diffstat(baton.now.terms.base, baton.now.report.commit)[-1]
    assert other.git("count-objects") == before


@pytest.mark.tracked
def test_a_card_of_the_same_name_on_the_trunk_disturbs_nothing(branch):
    branch.commit("shared.txt", "hotfix\n")
    branch.relay("exempt", "HEAD", "--reason", "mine")
    branch.git("checkout", "-q", "main")
    branch.issue(CARD.partition("```check")[0])
    branch.commit("theirs.txt", "theirs\n")
    branch.report()
    branch.judge()
    branch.git("rebase", "main", "feature", code=1)
    branch.relay("resolve")
    branch.report()
    assert own_change(branch)[0] == ["greet.sh"]
    branch.judge(WAIVED)
    assert [task["state"] for task in branch.json("task", "list", "--all")] == ["done", "done"]
    branch.relay("verify", "--reviewed", "--base", "main")
