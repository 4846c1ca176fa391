"""A repair that was killed is finished by running it again."""

import shutil

import pytest

from tests.depth import if_thorough, kill_points
from tests.play.test_crashes import AT_WRITES
from tests.project import CARD, GREET, REPORT, Project

pytestmark = pytest.mark.posix


def killed_at_each_write(project, tmp_path, *command):
    for step in kill_points():
        copy = Project(shutil.copytree(project.root, tmp_path / str(step)))
        if copy.script(AT_WRITES, step, *command, code=None).returncode != -9:
            assert step > 2
            return
        yield copy


def assert_whole(project):
    assert project.git("status", "--porcelain") == ""
    project.relay("verify")


def test_restore(issued, tmp_path):
    issued.relay("backup", tmp_path / "backup.zip")
    for copy in killed_at_each_write(Project(tmp_path / "new"), tmp_path, "restore", tmp_path / "backup.zip"):
        copy.relay("restore", tmp_path / "backup.zip")
        assert_whole(copy)
        assert copy.git("ls-files") == issued.git("ls-files")


def test_a_restore_in_place_commits_no_text_of_the_users(issued, tmp_path):
    issued.write("AGENTS.md", issued.read("AGENTS.md") + "A draft\n")
    issued.relay("backup", tmp_path / "backup.zip")
    before = issued.snapshot()
    issued.relay("restore", tmp_path / "backup.zip")
    assert issued.snapshot() == before


def test_rebuild_with_restore(issued, tmp_path):
    issued.git("rm", "-q", "instructions/0001-add-a-greeting.md")
    issued.git("commit", "-qm", "Tidy")
    for copy in killed_at_each_write(issued, tmp_path, "rebuild", "--restore"):
        copy.relay("rebuild", "--restore")
        assert_whole(copy)


@pytest.mark.parametrize("merging", [True, *if_thorough(False)])
def test_resolve(project, tmp_path, merging):
    project.git("branch", "-M", "main")
    project.git("branch", "other")
    for branch in ("other", "main"):
        project.git("checkout", "-q", branch)
        project.issue(CARD.replace("Add a greeting", branch))
    project.git("merge", "other", *([] if merging else ["-X", "ours", "--no-edit"]), code=int(merging))
    for copy in killed_at_each_write(project, tmp_path, "resolve", "--keep", "0001-other"):
        if len(copy.event_files()) == 4:
            copy.relay("resolve", "--keep", "0001-main", code=1)
        copy.relay("resolve", "--keep", "0001-other")
        if merging:
            copy.git("commit", "-q", "--no-edit")
        assert_whole(copy)
        assert (copy.state["card"], len(copy.event_files())) == ("0001-other", 4)


def test_a_handoff_with_records_aside(aside, tmp_path):
    aside.commit("greet.sh", GREET)
    aside.draft("report", REPORT)
    for copy in killed_at_each_write(aside, tmp_path, "handoff", "--as", "executor"):
        copy.relay("handoff", "--as", "executor")
        copy.git("clean", "-qfdx")
        copy.relay("init", "--aside")
        assert len(copy.event_files()) == 3
        assert_whole(copy)


def test_bringing_records_back(aside, tmp_path):
    state = aside.state
    aside.git("clean", "-qfdx")
    for copy in killed_at_each_write(aside, tmp_path, "init", "--aside"):
        copy.relay("init", "--aside")
        assert copy.state == state
        assert_whole(copy)


def test_sync(aside, tmp_path):
    laptop = aside.clone(tmp_path / "laptop")
    aside.deliver()
    for copy in killed_at_each_write(laptop, tmp_path, "sync"):
        copy.git("clone", "-q", "--bare", aside.root, ".git/remote")
        copy.git("remote", "set-url", "origin", copy.root / ".git/remote")
        copy.relay("sync")
        assert copy.state == aside.state
        assert_whole(copy)


@pytest.mark.parametrize("way", ["aside", *if_thorough("tracked")])
def test_moving_the_records(empty, tmp_path, way):
    empty.relay("init") if way == "aside" else empty.init_aside()
    for copy in killed_at_each_write(empty, tmp_path, "records", way):
        copy.relay("records", way)
        assert (copy.aside, copy.state) == (way == "aside", empty.state)
        assert ("relay.toml" in copy.git("ls-files")) == (way == "tracked")
        assert_whole(copy)
