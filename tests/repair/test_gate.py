"""`verify --reviewed --base` and `summary`, with records tracked and aside, at a desk and in CI."""

import re
import zlib

import pytest

from tests.depth import if_thorough
from tests.project import ACCEPT, CARD, GREET, REWORK, SOURCE, Project

LINES = "".join(f"line {n}\n" for n in range(20))


def _accepted(project, *options):
    project.git("init", "-q")
    project.commit("shared.txt", LINES)
    project.init(*options)
    project.git("checkout", "-qb", "feature")
    project.relay("tell", "Greet people")
    project.issue()
    project.deliver()
    project.judge(REWORK)
    edit(project, "line 2\n", "ours\n")
    project.report()
    project.judge()


def _accepted_aside(project):
    _accepted(project, "--aside")


def pytest_generate_tests(metafunc):
    """By default a test's name chooses one of the two places for the records."""
    if "feature" in metafunc.fixturenames:
        odd = zlib.crc32(metafunc.function.__name__.encode()) % 2
        first, second = ("aside", "tracked") if odd else ("tracked", "aside")
        metafunc.parametrize("feature", [first, *if_thorough(second)], indirect=True)


@pytest.fixture
def feature(request, staged, tmp_path):
    return staged(_accepted_aside if request.param == "aside" else _accepted, tmp_path / "project")


def edit(project, old, new):
    project.commit("shared.txt", project.read("shared.txt").replace(old, new))


def move_main(project, old="line 15\n", new="theirs\n"):
    project.git("checkout", "-q", "main")
    edit(project, old, new)
    project.git("checkout", "-q", "feature")


def second_card(project, *flags):
    project.issue(CARD.replace("Add a greeting", "More"))
    edit(project, "line 8\n", "more\n")
    project.report()
    brief = project.relay("take", "reviewer").stdout
    project.judge(ACCEPT, *flags)
    return brief


def squash(project):
    project.git("reset", "-q", "--soft", "main")
    project.git("commit", "-qm", "All of it")


def gate(project, code=0, base="main"):
    return project.relay("verify", "--reviewed", "--base", base, code=code).stderr


def in_ci(project, code=0):
    """Run the manual's recipe in a clone that lacks the replaced commits, `.handoff/` and an identity."""
    [recipe] = re.findall(
        r"```sh\n(git fetch[^`]*--reviewed[^`]*)```", (SOURCE / "docs/team.md").read_text("utf-8")
    )
    folder = project.root.with_name(f"ci-{project.git('rev-parse', 'HEAD')}")
    project.git("clone", "-q", "--depth=1", "--branch=feature", project.root.as_uri(), folder)
    clone = Project(folder)
    clone.git("checkout", "-q", "--detach")
    result = clone.run("sh", "-ec", recipe, code=code, BASE="main", HOME=str(folder / "nowhere"))
    assert clone.git("status", "--porcelain") == ""
    return result


def test_it_passes_after_rebases_and_a_squash_and_fails_on_one_more_line(feature):
    gate(feature)
    move_main(feature)
    feature.git("rebase", "main")
    second_card(feature)
    move_main(feature, "line 18\n", "theirs again\n")
    feature.git("rebase", "main")
    squash(feature)
    gate(feature)
    text = in_ci(feature).stdout
    assert re.findall("### `(.*)`", text) == ["0001-add-a-greeting", "0002-more"]
    assert "Nothing: the branch's change is what was accepted." in text
    feature.commit("greet.sh", f"{GREET}true\n")
    assert "signed: greet.sh\n" in gate(feature, 1)
    assert "greet.sh" in in_ci(feature, 1).stderr


@pytest.mark.parametrize("change", [("theirs\n", "line 15\n"), ("line 5\nline 6\n", "line 6\nline 5\n")])
def test_undoing_the_trunks_change_or_moving_a_line_fails(feature, change):
    move_main(feature)
    feature.git("rebase", "main")
    edit(feature, *change)
    gate(feature, 1)
    in_ci(feature, 1)


def test_a_commit_between_two_cards_is_unreviewed_until_it_is_signed_for(feature):
    edit(feature, "line 11\n", "nobody saw this\n")
    assert "in no accepted card and not in this one: shared.txt" in second_card(feature)
    move_main(feature)
    feature.git("rebase", "main")
    assert "by no accepted card: shared.txt" in in_ci(feature, 1).stderr
    assert "Changed by no accepted card: `shared.txt`" in feature.relay("summary").stdout
    feature.issue(CARD.replace("Add a greeting", "Review it all"))
    feature.report()
    feature.judge(ACCEPT, "--include-changes")
    gate(feature)


def test_an_exempt_commit_between_two_cards_counts_once_it_is_waived(feature):
    edit(feature, "line 11\n", "hotfix\n")
    feature.relay("exempt", "HEAD", "--reason", "mine")
    gate(feature, 1)
    feature.issue(CARD.replace("Add a greeting", "More"))
    feature.report()
    feature.judge(f"{ACCEPT}\nWaive: exempt — it is the person's\n")
    gate(feature)


def test_a_commit_that_only_the_local_trunk_has_is_unreviewed(feature):
    pushed = feature.git("rev-parse", "main")
    move_main(feature)
    feature.git("rebase", "main")
    second_card(feature)
    gate(feature)
    assert "shared.txt" in gate(feature, 1, base=pushed)


def test_a_withdrawn_accept_does_not_count(feature):
    second_card(feature)
    feature.relay("recall", "--card", "0001", "--reason", "it is wrong")
    assert "withdrawn: 0001-add-a-greeting" in gate(feature, 1)
    assert "**Not accepted**" in feature.relay("summary").stdout


def test_the_next_branch_has_only_its_own_cards(feature):
    feature.git("checkout", "-q", "main")
    feature.git("merge", "-q", "--squash", "feature")
    feature.git("commit", "-qm", "Greet")
    feature.git("checkout", "-qB", "feature")
    gate(feature)
    second_card(feature)
    assert [card["id"] for card in feature.json("summary")["cards"]] == ["0002-more"]
    gate(feature)


def stack(project):
    """A second branch on top of the first, whose card changes the same line again."""
    project.git("branch", "lower")
    project.issue(CARD.replace("Add a greeting", "Upper"))
    edit(project, "ours\n", "ours again\n")
    project.report()
    project.judge()
    move_main(project)


@pytest.mark.parametrize("merge", ["squash", *if_thorough("copies")])
def test_a_stacked_branch_passes_once_the_one_below_is_merged(feature, merge):
    stack(feature)
    feature.git("checkout", "-q", "main")
    if merge == "squash":
        feature.git("merge", "-q", "--squash", "lower")
        feature.git("commit", "-qm", "Lower")
    else:
        feature.git("cherry-pick", "main..lower")
    move_main(feature, "line 18\n", "theirs again\n")
    feature.git("rebase", "--onto", "main", "lower")
    gate(feature)
    assert re.findall("### `(.*)`", in_ci(feature).stdout) == ["0002-upper"]
    second_card(feature)
    assert re.findall("### `(.*)`", in_ci(feature).stdout) == ["0002-upper", "0003-more"]
    edit(feature, "line 11\n", "nobody saw this\n")
    in_ci(feature, 1)


def test_a_stacked_branch_fails_on_one_more_line_or_without_the_one_below(staged, tmp_path):
    project = staged(_accepted_aside, tmp_path / "project")
    project.git("branch", "lower")
    second_card(project)
    move_main(project)
    project.git("rebase", "--onto", "main", "lower")
    gate(project, 1)
    project.git("checkout", "-q", "main")
    project.git("cherry-pick", "main..lower")
    project.git("rebase", "main", "feature")
    in_ci(project)
    edit(project, "line 11\n", "nobody saw this\n")
    assert "signed: shared.txt" in gate(project, 1)
    in_ci(project, 1)


def test_an_unreviewed_file_that_a_card_takes_out_is_not_held_against_the_branch(feature):
    feature.commit("stray.txt", "nobody saw this\n")
    feature.issue(CARD.replace("Add a greeting", "Tidy"))
    feature.remove("stray.txt")
    feature.report()
    feature.judge()
    gate(feature)


def test_the_summary(feature):
    assert feature.relay("summary").stdout == (
        "## Goal\n\nGreet people\n\n## Cards\n\n### `0001-add-a-greeting` Add a greeting\n\n"
        "- Accepted (rounds: 2): Greeting accepted\n- Sent back in round 1: Not yet\n"
        "- Check passed: `sh greet.sh Ada`\n\n"
        "## Not reviewed\n\nNothing: the branch's change is what was accepted.\n"
    )


def test_init_and_cards_on_one_branch_with_no_trunk_known(empty):
    empty.git("init", "-qb", "release")
    empty.commit("shared.txt", LINES)
    empty.git("checkout", "-qb", "feature")
    empty.init("--client", "claude")
    empty.issue()
    empty.deliver()
    assert "no accept matches" in gate(empty, 1, base="release")
    empty.judge()
    gate(empty, base="release")
    edit(empty, "line 11\n", "nobody saw this\n")
    second_card(empty)
    assert "by no accepted card: shared.txt\n" in gate(empty, 1, base="release")
    assert len(empty.json("summary")["cards"]) == 2


def test_a_base_that_cannot_be_used_is_named(project, tmp_path):
    assert "no commit `mian`" in gate(project, 5, base="mian")
    project.relay("verify", "--base", "main", code=2)
    project.git("checkout", "-qb", "feature")
    project.commit("a.txt", "a")
    shallow = project.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    assert "--unshallow" in gate(shallow, 5, base="origin/main")
    assert "relay/*" in gate(Project(tmp_path / "nothing"), 5)


@pytest.mark.parametrize("unseen", [False, True])
def test_cards_that_knew_no_trunk_are_judged_after_a_squash(empty, unseen):
    empty.git("init", "-qb", "feature")
    empty.commit("shared.txt", LINES)
    start = empty.git("rev-parse", "HEAD")
    empty.relay("init", "--aside")
    empty.issue()
    empty.deliver()
    empty.judge()
    if unseen:
        edit(empty, "line 11\n", "nobody saw this\n")
    second_card(empty)
    empty.git("branch", "main", start)
    squash(empty)
    in_ci(empty, int(unseen))


def test_a_workspace_in_a_subfolder_vouches_for_that_folder_alone(empty, tmp_path):
    empty.git("init", "-q")
    empty.commit("web/page.txt", "old\n")
    empty.git("checkout", "-qb", "feature")
    api, web = Project(empty.root / "api"), Project(empty.root / "web")
    api.relay("init", "--aside", "--name", "ada")
    web.relay("init", "--aside")
    web.commit("page.txt", "nobody saw this\n")
    api.issue()
    api.deliver()
    api.judge()
    assert "not judged here: web/page.txt" in api.relay("verify", "--reviewed", "--base", "main").stdout
    assert "not judged here: `web/page.txt`" in api.relay("summary").stdout
    assert "page.txt" in gate(web, 1)
    assert "web/page.txt" in gate(empty, 1)
    squash(empty)
    empty.git("clone", "-q", empty.root.as_uri(), clone := tmp_path / "clone")
    for folder, code in (("api", 0), ("web", 1), (".", 1)):
        gate(Project(clone / folder), code, "origin/main")
