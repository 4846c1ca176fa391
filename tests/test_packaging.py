"""relay works when it is installed outside the checkout."""

import os
import shutil
import sys
import sysconfig

import pytest

from relay import __version__
from tests.depth import if_thorough
from tests.project import SOURCE, Project


@pytest.mark.parametrize(("route", "language"), [("git", "zh"), *if_thorough(("wheel", "en"))])
def test_demo_and_init_after_an_install(empty, tmp_path, home, route, language):
    source = Project(tmp_path / "source")
    for name in ("relay", "templates", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        (shutil.copytree if (SOURCE / name).is_dir() else shutil.copy)(SOURCE / name, source.root / name)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Source"]):
        source.git(*command)
    wanted = f"git+{source.root.as_uri()}"
    if route == "wheel":
        source.run(sys.executable, "-m", "build", "--no-isolation")
        [wanted] = source.root.glob("dist/*.whl")
    target = tmp_path / "installed"
    offline = ("--no-deps", "--no-build-isolation", "--no-index", "--no-compile")
    source.run(sys.executable, "-m", "pip", "install", *offline, "--target", target, wanted)
    shutil.rmtree(source.root)

    # The libraries are borrowed from this environment; the installed copy comes first.
    installed = {"PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")])}
    relay = (sys.executable, "-S", target / "bin" / "relay")
    assert empty.run(*relay, "--version", **installed).stdout == f"relay {__version__}\n"
    empty.run(*relay, "init", "--lang", language, **installed)
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    empty.run(*relay, "demo", tmp_path / "demo", "--lang", language, **installed)
    assert Project(tmp_path / "demo").state["history"][-1]["action"] == "accept"


def test_shell_completion(empty):
    assert "_RELAY_COMPLETE" in empty.relay("completion", "bash").stdout
    asked = {"_RELAY_COMPLETE": "bash_complete", "COMP_WORDS": "relay hand", "COMP_CWORD": "1"}
    assert empty.relay(**asked).stdout.split() == ["plain,handoff"]
