"""A real folder, driven through the real CLI and the real git."""

import json
import os
import re
from pathlib import Path

import psutil
import pytest

from tests import fork_server

SOURCE = Path(__file__).parent.parent
ASIDE = os.environ.get("RELAY_TEST_RECORDS") == "aside"
"""Whether `Project.init` keeps the records aside."""
_RECORD = re.compile(
    r"(relay\.toml|STATE\.json|\.relay|ledger|instructions|reports|verdicts|archive|指令|汇报|裁决链|归档)(/|$)"
)

CARD = """\
# Add a greeting

Create `greet.sh`, which greets the name that it is given.

## Acceptance
1. `sh greet.sh Ada` prints `Hello, Ada`.

```check
$ sh greet.sh Ada
Hello, Ada
```
"""
REPORT = "# greet.sh is in place\n\nStatus: done\n\n1. Met: see the card's check.\n"
BLOCKED = "# Stuck\n\nStatus: blocked\n\nUnfinished: all of it\n\nResume when: the card is clearer\n"
ACCEPT = "# Greeting accepted\n\nDecision: accept\n\nRan it with three names.\n"
REWORK = "# Not yet\n\nDecision: rework\n\n1. With no name it prints a stray comma.\n"
ASK = "# Which language?\n\nDecision: ask\n\nShould it greet in Chinese too?\n"
DROP = "# Not needed\n\nDecision: drop\n\nThe goal changed.\n"
GREET = 'echo "Hello, $1"\n'


def card_with(check):
    return f"{CARD.partition('```check')[0]}```check\n{check}\n```\n"


def gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def run(self, *argv, code=0, stdin=None, cwd=".", fork=False, **env):
        """Run a program and assert its exit code (None for any). Capitalised keywords are variables."""
        result = fork_server.run([*map(str, argv)], self.root / cwd, {**os.environ, **env}, stdin or "", fork)
        assert "Traceback (most recent call last)" not in result.stderr, result.stderr
        assert code is None or result.returncode == code, (
            f"{argv}: {result.returncode}\n{result.stdout}{result.stderr}"
        )
        return result

    def relay(self, *args, **options):
        return self.run("relay", *args, **options)

    def script(self, source, *args, **options):
        """Run Python code in a process that may have imported relay already."""
        return self.run(fork_server.PYTHON, "-c", source, *args, fork=True, **options)

    def json(self, *args, **options):
        return json.loads(self.relay(*args, "--json", **options).stdout)

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def needs_git(self, *version):
        """Skip the test where git is older."""
        if tuple(map(int, self.git("--version").split()[2].split(".")[:2])) < version:
            pytest.skip(f"needs git {version}")

    def hook(self, name, script):
        path = self.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    @property
    def aside(self):
        return (self.root / ".handoff").is_dir()

    @property
    def records(self):
        return self.root / ".handoff" if self.aside else self.root

    def path(self, path):
        """A file of the code, or a record wherever the records are."""
        return (self.records if _RECORD.match(str(path)) else self.root) / path

    def shown(self, path):
        """A path as relay prints it."""
        return self.path(path).relative_to(self.root).as_posix()

    def commit_aside(self):
        """Put the records on their branch as they are, with plain git, as a person's own commit would."""
        index = {"GIT_INDEX_FILE": str(self.root / ".git/aside-index")}
        folder = ("--git-dir", self.root / ".git", "--work-tree", self.records)
        self.git(*folder, "read-tree", "--empty", cwd=".handoff", **index)
        self.git(*folder, "add", "-f", "--", ".", ":!.relay", ":!.gitignore", cwd=".handoff", **index)
        commit = self.git("commit-tree", "-p", "relay/main", "-m", "By hand", self.git("write-tree", **index))
        self.git("update-ref", "refs/heads/relay/main", commit)

    def read(self, path):
        return self.path(path).read_text(encoding="utf-8")

    def write(self, path, content):
        target = self.path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def commit(self, path, content):
        if self.write(path, content).is_relative_to(self.root / ".handoff"):
            self.commit_aside()
        else:
            self.git("add", "--", path)
            self.git("commit", "-qm", f"Write {path}", "--", path)

    def remove(self, path):
        """Delete a file, and commit that."""
        self.path(path).unlink()
        if self.path(path).is_relative_to(self.root / ".handoff"):
            self.commit_aside()
        else:
            self.git("commit", "-qm", "Tidy up", "--", path)

    def configure(self, settings):
        """Replace relay.toml and commit it."""
        self.commit("relay.toml", settings)

    def clone(self, destination, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), destination)
        clone = Project(destination)
        if self.aside:
            clone.relay("init", "--aside")
        return clone

    @property
    def state(self):
        return json.loads(self.path("STATE.json").read_bytes())

    def event_files(self):
        return sorted(self.records.glob("ledger/events/*/*.json"))

    def snapshot(self):
        """Everything that a refusal must leave alone."""
        paths = (path for path in self.root.rglob("*") if path.is_file())
        visible = (path for path in paths if not {".git", ".relay"} & set(path.relative_to(self.root).parts))
        return (
            self.git("show-ref", "--head"),
            self.git("ls-files", "-s"),
            {p: p.read_bytes() for p in visible},
        )

    def doctors_warnings(self):
        """Less the offer of `[proof]`, which `init` below takes out."""
        return [one["code"] for one in self.json("doctor")["warnings"] if "[proof]" not in one["message"]]

    # Moves

    def init(self, *args, proof=False):
        """Without `[proof]` unless it is asked for, since a baseline runs every card's checks."""
        if ASIDE and (self.root / "relay.toml").exists() and not (self.root / "STATE.json").exists():
            (self.root / ".handoff").mkdir()
            (self.root / "relay.toml").rename(self.path("relay.toml"))
        result = self.init_aside(*args) if ASIDE else self.relay("init", *args)
        if not proof and "\n[proof]\n" in (settings := self.read("relay.toml")):
            self.write("relay.toml", settings.replace("\n\n[proof]\n", "\n"))
            if self.aside:
                self.commit_aside()
            else:
                self.git("commit", "-q", "--amend", "--no-edit", "--no-verify", "--", "relay.toml")
        return result

    def init_aside(self, *args):
        """The code gets a first commit, as it would have in a team."""
        if not (self.root / ".git").exists():
            self.git("init", "-q")
            self.git("commit", "-q", "--allow-empty", "-m", "Start")
        return self.relay("init", "--aside", *args)

    def draft(self, kind, content):
        """Write a document where `relay new` puts it."""
        title = [content.splitlines()[0].lstrip("# ")] if kind == "card" else []
        path = self.relay("new", kind, *title).stdout.strip()
        self.write(path, content)
        return path

    def issue(self, card=CARD, **options):
        self.draft("card", card)
        return self.relay("handoff", "--as", "reviewer", **options)

    def report(self, report=REPORT, **options):
        self.draft("report", report)
        return self.relay("handoff", "--as", "executor", **options)

    def deliver(self, **options):
        self.commit("greet.sh", GREET)
        return self.report(**options)

    def judge(self, verdict=ACCEPT, *flags, **options):
        self.draft("verdict", verdict)
        return self.relay("handoff", "--as", "reviewer", *flags, **options)
