"""relay is a guest in the repository."""

import os
import re
import shutil
import unicodedata

import pytest

from benchmarks.generate import generate
from relay.git.repo import Repo
from tests.project import CARD, GREET, REPORT, Project


def handoffs(project):
    return sum(event["kind"] == "baton.handoff" for event in project.json("log"))


def test_a_linked_worktree(project, tmp_path):
    project.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    head, (_refs, *before) = project.git("rev-parse", "HEAD"), project.snapshot()
    tree.issue()
    assert (project.git("rev-parse", "HEAD"), *project.snapshot()[1:]) == (head, *before)
    assert tree.git("status", "--porcelain") == "" and tree.state["turn"] == "executor"


def test_a_submodule(project, tmp_path):
    outer = Project(tmp_path / "outer")
    outer.init()
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.root, "inner")
    head = outer.git("rev-parse", "HEAD")
    Project(outer.root / "inner").issue()
    assert outer.git("rev-parse", "HEAD") == head and outer.state["card"] is None


def test_a_folder_of_a_monorepo(empty):
    empty.git("init", "-q")
    empty.commit("apps/b/other.txt", "b")
    app = Project(empty.root / "apps/a [1]")
    app.init()
    app.issue(CARD + "\nScope: greet.sh, src/**\n")
    app.write("src/x.txt", "x")
    app.write("greet.sh", GREET)
    empty.write("apps/b/other.txt", "someone else's work")
    app.relay("check", cwd="src")
    app.git("add", ".")
    app.git("commit", "-qm", "Greet")
    assert app.relay("new", "report", cwd="src").stdout == "../reports/0001-add-a-greeting.1.md\n"
    app.draft("report", REPORT)
    assert "1 reused" in app.relay("handoff", cwd="src").stdout
    app.relay("init", cwd="src")
    assert " greet.sh | 1 +" in empty.relay("-C", app.root, "take", "reviewer").stdout
    assert list(empty.root.rglob("relay.toml")) == [app.root / "relay.toml"]
    assert empty.git("status", "--porcelain") == "M apps/b/other.txt"


@pytest.mark.parametrize("options", [["--object-format=sha256"], ["--ref-format=reftable"], []])
def test_newer_repository_formats(empty, options):
    empty.needs_git(
        *{"--object-format=sha256": (2, 29), "--ref-format=reftable": (2, 45)}.get("".join(options), ())
    )
    empty.git("init", "-q", *options)
    empty.git("config", "index.version", "4")
    empty.init()
    empty.issue()
    empty.deliver()
    empty.relay("verify")


def test_a_detached_head_warns(project):
    project.git("checkout", "-q", "--detach")
    assert "HEAD is detached" in project.issue().stderr


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_an_operation_in_progress(project, operation):
    project.git("branch", "-M", "main")
    project.git("branch", "other")
    project.commit("a.txt", "ours")
    project.git("checkout", "-q", "other")
    project.commit("a.txt", "theirs")
    project.git(operation, "main", code=1)
    assert f"git {operation} --continue" in project.issue(code=5).stderr
    assert handoffs(project) == 0
    project.git("add", "a.txt")
    project.git(operation, "--continue", GIT_EDITOR="true")
    project.relay("handoff")


def test_the_users_staged_work_stays_staged(empty):
    empty.git("init", "-q")
    empty.write("mine.txt", "staged")
    empty.git("add", "mine.txt")
    empty.write("mine.txt", "and edited since")
    empty.init()
    empty.issue()
    assert empty.git("status", "--porcelain") == "AM mine.txt"
    assert empty.git("show", ":mine.txt") == "staged"


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg"])
@pytest.mark.parametrize("session", [{}, {"RELAY_SESSION": "r"}])
def test_a_hook_that_rejects(project, name, session):
    rejecting = project.hook(name, "echo no tickets, no commits; exit 1")
    project.draft("card", CARD)
    for _ in range(2):
        assert "no tickets, no commits" in project.relay("handoff", code=5, **session).stderr
    assert project.git("diff", "--cached", "--name-only") == ""
    rejecting.unlink()
    project.relay("handoff", **session)
    assert (handoffs(project), project.state["turn"], project.git("status", "--porcelain")) == (
        1,
        "executor",
        "",
    )


def test_a_hook_that_reformats(empty):
    empty.git("init", "-q")
    empty.hook(
        "pre-commit",
        """git diff --cached --name-only | while read -r f; do
        case $f in
          *.json) python -m json.tool --indent 4 --sort-keys "$f" > .git/t && cat .git/t > "$f";;
          *.md) sed 's/^1\\. /1.  /; s/^## Acceptance$/&\\n/' "$f" > .git/t && cat .git/t > "$f";;
        esac; git add "$f"; done""",
    )
    empty.init()
    for move in (empty.issue, empty.deliver, empty.judge):
        move()
        assert empty.git("status", "--porcelain") == ""
    assert empty.read("instructions/0001-add-a-greeting.md") != CARD
    empty.relay("verify", "--reviewed")


@pytest.mark.parametrize(
    ("signer", "said"), [("exit 1", "failed to sign"), ("sleep 300", "did not finish in 5 s")]
)
def test_a_signer_that_fails_or_hangs(project, signer, said):
    project.configure("[limits]\ngit_seconds = 5\n")
    project.git("config", "gpg.program", project.hook("signer", signer))
    project.git("config", "commit.gpgsign", "true")
    settings = project.read(".git/config")
    assert said in project.issue(code=5).stderr
    assert project.read(".git/config") == settings
    project.git("config", "commit.gpgsign", "false")
    project.relay("handoff", "--as", "reviewer")
    assert (handoffs(project), project.git("status", "--porcelain")) == (1, "")


def test_no_identity(project, home):
    identity = (home / ".gitconfig").read_text()
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "git config user.name" in project.issue(code=5).stderr
    assert handoffs(project) == 0
    (home / ".gitconfig").write_text(identity)
    project.relay("handoff")


@pytest.mark.posix
def test_a_read_only_git_folder(project):
    project.draft("card", CARD)
    # Permissions don't bind root, so root gets a read-only mount of its own, as a client's sandbox does.
    sandbox = ["sh", "-c", 'chmod a-w .git; "$@"; status=$?; chmod u+w .git; exit $status', "-"]
    if os.geteuid() == 0:
        sandbox = ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro .git .git && exec "$@"', "-"]
        if project.run(*sandbox, "true", code=None).returncode:
            pytest.skip("root can't make a read-only mount here")
    project.run(*sandbox, "relay", "take", "reviewer")
    assert "read-only, so no commit was made" in project.run(*sandbox, "relay", "handoff", code=5).stderr
    assert handoffs(project) == 0
    project.relay("handoff")


def test_an_index_lock_is_named_and_never_deleted(project):
    lock = project.write(".git/index.lock", "")
    project.relay("take", "reviewer")
    assert str(lock) in project.issue(code=5).stderr
    assert lock.exists() and handoffs(project) == 0
    lock.unlink()
    project.relay("handoff")


def test_a_clone_with_autocrlf(reported, tmp_path):
    windows = reported.clone(tmp_path / "windows", "-c", "core.autocrlf=true")
    assert b"\r\n" in windows.event_files()[0].read_bytes()
    before = windows.snapshot()
    windows.relay("verify")
    windows.init()
    assert windows.snapshot() == before
    windows.judge()
    assert windows.git("status", "--porcelain") == ""


@pytest.mark.parametrize("rule", ["instructions/", "ledger/", "*.json"])
def test_ignored_paths_are_never_forced(project, rule):
    project.commit(".gitignore", f"{rule}\n")
    assert f".gitignore:1: {rule}" in project.issue(code=5).stderr
    assert handoffs(project) == 0


def test_init_says_what_is_ignored_and_finishes_later(empty):
    empty.write(".gitignore", "ledger/")
    assert "git ignores it: ledger/" in empty.relay("init", code=5).stderr
    (empty.root / ".gitignore").unlink()
    empty.init()
    assert empty.git("status", "--porcelain") == ""


def test_a_path_outside_a_sparse_checkout(issued):
    issued.needs_git(2, 37)  # before that, cones were not the default, and `add` did not always refuse
    issued.git("sparse-checkout", "set", "instructions", "ledger", "archive")
    assert "sparse" in issued.deliver(code=5).stderr
    assert issued.state["turn"] == "executor"


def test_a_recorded_commit_that_is_gone(reported, tmp_path):
    shallow = reported.clone(tmp_path / "shallow", "--depth", "1")
    assert "unavailable" in shallow.relay("take", "reviewer").stdout
    shallow.judge()


def test_an_inherited_git_dir(project, tmp_path):
    other = Project(tmp_path / "other")
    other.init()
    before = other.snapshot()
    project.issue(GIT_DIR=str(other.root / ".git"), GIT_WORK_TREE=str(other.root))
    assert other.snapshot() == before and project.git("status", "--porcelain") == ""


def test_non_ascii_paths_are_readable_and_matched(project):
    decomposed = unicodedata.normalize("NFD", "é.md")
    project.issue(CARD + "\nScope: greet.sh, 文档/**, é.md\n")
    for path in ("文档/说明 1.md", decomposed):
        project.write(path, "text")
    assert f"not committed: {decomposed}, 文档/说明 1.md\n" in project.deliver(code=1).stderr
    project.git("add", "文档", decomposed)
    project.git("commit", "-qm", "Docs")
    project.relay("handoff")
    assert project.relay("take", "reviewer").stdout.count("文档/说明 1.md |") == 1


def test_without_git_or_a_workspace(project, tmp_path):
    assert "relay init" in Project(tmp_path / "elsewhere").relay("read", "L1", code=5).stderr
    only_relay = os.environ["PATH"].partition(os.pathsep)[0]
    assert "git was not found" in project.relay("take", "reviewer", code=5, PATH=only_relay).stderr


def test_many_ledger_files_are_committed_and_none_of_the_users(project):
    generate(project.root, tasks=60)
    project.write("ledger/tasks/mine/notes.md", "not relay's")
    project.relay("commit")
    assert project.git("status", "--porcelain", "-uall") == "?? ledger/tasks/mine/notes.md"


@pytest.mark.parametrize("operation", ["revert", "cherry-pick"])
@pytest.mark.parametrize("reftable", [False, True])
def test_a_pick_in_progress_keeps_its_state(empty, operation, reftable):
    if reftable:
        empty.needs_git(2, 45)
    empty.git("init", "-q", *(["--ref-format=reftable"] if reftable else []))
    empty.init()
    for text in ("one", "two", "three"):
        empty.commit("a.txt", text)
    empty.git(operation, "HEAD~1", code=1)
    head = empty.git("rev-parse", "HEAD")
    assert f"git {operation} --continue" in empty.relay("tell", "hello").stderr
    assert f"git {operation} --continue" in empty.issue(code=5).stderr
    assert empty.git("rev-parse", "HEAD") == head
    empty.git("rev-parse", "--verify", f"{operation.upper().replace('-', '_')}_HEAD")


@pytest.mark.parametrize("mode", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_an_inherited_pathspec_mode(issued, mode):
    issued.commit("greet.sh", GREET)
    inherited = {f"GIT_{mode}_PATHSPECS": "1"}
    issued.report(**inherited)
    brief = issued.relay("take", "reviewer", **inherited).stdout
    assert "greet.sh | 1 +" in brief and "STATE.json |" not in brief
    assert issued.git("status", "--porcelain") == ""


def test_settings_that_change_what_git_prints(project):
    settings = {"diff.noprefix": "true", "color.ui": "always", "i18n.logOutputEncoding": "GBK"}
    for key, value in settings.items():
        project.git("config", key, value)
    project.commit("说明.txt", "text\n")
    repo = Repo(project.root, 60)
    assert "+++ b/说明.txt" in repo.patch("HEAD~", "HEAD", ["."])
    assert repo.subjects(1) == ["Write 说明.txt"]


def test_records_under_a_clean_and_smudge_filter(project):
    project.git("config", "filter.coded.clean", "base64")
    project.git("config", "filter.coded.smudge", "base64 -d")
    project.commit(".gitattributes", "instructions/0*.md filter=coded\nledger/events/** filter=coded\n")
    project.git("add", "--renormalize", ".")
    project.git("commit", "-qm", "Filter the first event")
    before = set(project.event_files())
    project.issue()
    card, [event] = project.root / "instructions/0001-add-a-greeting.md", set(project.event_files()) - before
    card.unlink()
    event.unlink()
    project.relay("verify", code=4)
    project.relay("rebuild", "--restore")
    assert card.read_text() == CARD and event.exists()
    project.relay("verify")


def test_what_macos_leaves_is_neither_read_nor_committed(issued):
    folders = ["instructions", "reports", "archive", "ledger/events", "ledger/tasks", ".relay/spool", "."]
    names = [".DS_Store", "._0001-add-a-greeting.1.md", "._relay-history.jsonl", "._x.json"]
    for folder in [*folders, issued.event_files()[0].parent]:
        for name in names:
            issued.write(f"{folder}/{name}", b"\0\5\26\7Mac OS X\xff")
    assert "DS_Store" not in issued.deliver().stderr
    issued.judge()
    assert issued.doctors_warnings() == []
    assert (
        issued.json("drain") == issued.json("drain")
        and issued.root.joinpath(".relay/spool/._x.json").exists()
    )
    assert not [path for path in issued.git("ls-files").split() if path.rpartition("/")[2] in names]


def test_the_ledger_is_never_named_among_files_to_ignore(empty):
    empty.git("init", "-q")
    empty.write("mine.txt", "a stray")
    rejecting = empty.hook("pre-commit", "exit 1")
    empty.relay("init", code=5)
    rejecting.unlink()
    empty.draft("card", CARD)
    assert re.search(r"untracked[^:]*: (.*)", empty.relay("handoff", "--dry-run").stderr)[1] == "mine.txt"


@pytest.mark.posix
def test_a_git_that_is_too_old_is_named(project):
    # What 2.24 does: it ends with 129, as for any option that it doesn't know.
    script = f'case "$*" in *--pathspec-from-file*) exit 129;; esac; exec {shutil.which("git")} "$@"'
    folder = project.hook("old/git", script).parent
    said = project.issue(code=5, PATH=f"{folder}{os.pathsep}{os.environ['PATH']}").stderr
    assert "git 2.25 or later" in said and handoffs(project) == 0


@pytest.mark.parametrize("folder", [".", "apps/a [1]"])
def test_the_changes_between_two_commits_are_what_their_trees_differ_in(empty, folder):
    empty.git("init", "-q")
    empty.git("config", "diff.ignoreSubmodules", "all")
    app = Project(empty.root / folder)

    def commit(link, *paths):
        app.git("read-tree", "--empty")
        for path, mode in paths:
            app.git("update-index", "--add", "--cacheinfo", f"{mode},{blob},{prefix}{path}")
        app.git("update-index", "--add", "--cacheinfo", f"160000,{link * 40},{prefix}lib")
        app.git("update-index", "--add", "--cacheinfo", f"100644,{blob},outside-{link}")
        return app.git("commit-tree", "-m", "Next", app.git("write-tree"))

    app.write(".gitmodules", '[submodule "lib"]\npath = lib\nurl = ./lib\nignore = all\n')
    blob, repo = app.git("hash-object", "-w", ".gitmodules"), Repo(app.root, 60)
    prefix = repo.prefix
    old = commit("1", ("same", 100644), ("run", 100644), ("x", 100644), ("旧 名", 100644), ("to", 100644))
    new = commit("2", ("same", 100644), ("run", 100755), ("x/y", 100644), ("新 名", 100644), ("to", 120000))
    before, after = repo.tree(old), repo.tree(new)
    differing = {path: [before.get(path), after.get(path)] for path in before | after if path != "same"}
    assert repo.tree_changes(old, new) == differing and {"lib", "run", "x/y", "to"} <= {*differing}
    assert repo.tree_changes(old, "3" * 40) is None
