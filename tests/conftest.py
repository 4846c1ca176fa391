"""Every test gets a home of its own, a git identity, and no trace of the agent that may be running it."""

import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests import fork_server
from tests.depth import THOROUGH
from tests.project import ASIDE, GREET, REPORT, Project

sys.dont_write_bytecode = False  # or pytest compiles every test again on each run

INHERITED = (
    "GIT_",
    "RELAY_",
    "CLAUDE",
    "COPILOT_",
    "CURSOR_",
    "ANTHROPIC",
    "CODEX",
    "OPENAI",
    "GEMINI",
    "OPENCODE",
    "HERMES",
    "XDG_",
    "LC_",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUTF8",
)


def pytest_configure():
    """Temporary files go to memory where there is room. The real clients' sandboxes hide that folder."""
    memory = "/dev/shm"
    if sys.platform != "linux" or {"TMPDIR", "RELAY_TEST_CLIENTS"} & set(os.environ):
        return
    if os.access(memory, os.W_OK):
        found = os.statvfs(memory)
        if found.f_bavail * found.f_frsize > 2**31 and not found.f_flag & os.ST_NOEXEC:
            os.environ["TMPDIR"] = tempfile.tempdir = memory


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    return (yield) + 1  # many tests wait, and would leave a core idle


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the tests and libraries


def pytest_runtest_setup(item):
    fork_server.stand_ins = not (THOROUGH or item.get_closest_marker("spawns"))
    other = "posix" if sys.platform == "win32" else "windows"
    if item.get_closest_marker(other):
        pytest.skip(f"for {other} only")
    if ASIDE and item.get_closest_marker("tracked"):
        pytest.skip("for tracked records only")


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(INHERITED) and not name.startswith("RELAY_TEST"):
                patch.delenv(name)
        folders = [
            str(Path(sys.executable).parent),
            *_chosen_git(tmp_path_factory, patch),
            os.environ["PATH"],
        ]
        patch.setenv("PATH", os.pathsep.join(folders))
        patch.setenv("LANG", os.environ.get("RELAY_TEST_LOCALE", "C.UTF-8"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("RELAY_DEVICE", "desk")
        _move_home(tmp_path_factory.mktemp("home"), patch)
        with fork_server.serving():
            yield


def _chosen_git(tmp_path_factory, patch):
    """A folder with only the program that RELAY_TEST_GIT names: its own may hold another Python too."""
    if not (program := os.environ.get("RELAY_TEST_GIT")):
        return []
    folder = tmp_path_factory.mktemp("git")
    (folder / "git").symlink_to(Path(program).resolve(strict=True))
    template = tmp_path_factory.mktemp("template")  # before 2.28, git has no init.defaultBranch
    (template / "HEAD").write_text("ref: refs/heads/main\n")
    for name in ("hooks", "info"):
        (template / name).mkdir()
    patch.setenv("GIT_TEMPLATE_DIR", str(template))
    return [str(folder)]


@pytest.fixture
def _scratch(request, tmp_path_factory):
    """Kept only after a failure. To choose a name, pytest would list all the others, or use one twice."""
    failures = request.session.testsfailed
    folder = Path(tempfile.mkdtemp(prefix="", dir=tmp_path_factory.getbasetemp()))
    yield folder
    if request.session.testsfailed == failures:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def tmp_path(_scratch):
    (_scratch / "test").mkdir()
    return _scratch / "test"


@pytest.fixture(autouse=True)
def home(_scratch, monkeypatch):
    (_scratch / "home").mkdir()
    return _move_home(_scratch / "home", monkeypatch)


def _move_home(folder, patch):
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
        "[maintenance]\nauto = false\n[core]\nfsync = none\n"
    )
    patch.setenv("HOME", str(folder))
    patch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture
def forked_jobs(monkeypatch):
    """For a test that calls relay in its own process: the jobs that run its checks are forks too."""
    monkeypatch.setattr(sys, "executable", fork_server.python())


@pytest.fixture(scope="session")
def staged(tmp_path_factory, _clean_environment):
    """Copies of a workspace that `play` has prepared. Each is played once, since copying is much faster."""
    played = {}

    def copy(play, destination):
        if play not in played:
            project = Project(tmp_path_factory.mktemp("staged") / "project")
            play(project)
            played[play] = project.root
        return Project(shutil.copytree(played[play], destination, symlinks=True))

    return copy


@pytest.fixture
def empty(tmp_path):
    """A folder with nothing in it, not even a repository."""
    return Project(tmp_path / "project")


@pytest.fixture
def project(staged, tmp_path):
    """An English workspace, just set up. The reviewer holds the ball."""
    return staged(Project.init, tmp_path / "project")


@pytest.fixture
def issued(staged, tmp_path):
    """The executor holds the greeting card."""
    return staged(_to_issued, tmp_path / "project")


@pytest.fixture
def ready(issued):
    """The greeting is committed and its report is written, but not handed off."""
    issued.commit("greet.sh", GREET)
    issued.draft("report", REPORT)
    return issued


@pytest.fixture
def reported(staged, tmp_path):
    """The greeting is written and reported. The reviewer holds the ball."""
    return staged(_to_reported, tmp_path / "project")


def _to_issued(project):
    project.init()
    project.issue()


def _to_reported(project):
    _to_issued(project)
    project.deliver()


@pytest.fixture
def aside(staged, tmp_path):
    """Records aside, whichever way the suite is run. The executor holds the greeting card."""
    return staged(_to_issued_aside, tmp_path / "project")


def _to_issued_aside(project):
    project.init_aside()
    project.issue()
