"""Installing relay, tagteam and Backlog.md, and filling a project of each as its own commands would."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import run

TAGTEAM, BACKLOG = "tagteam==3.14.11", "backlog.md@1.52.0"
SOURCE = Path(__file__).parent.parent

_STATUSES = {"todo": "To Do", "done": "Done", "dropped": "Done"}


class Tool(NamedTuple):
    program: str
    megabytes: float


def _megabytes(folder: Path) -> float:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sum(path.stat().st_size for path in files) / 2**20


def from_pip(folder: Path, requirement: str, program: str, home: dict[str, str]) -> Tool:
    """In an environment of its own. The size is what the install added to it."""
    run([sys.executable, "-m", "venv", "--upgrade-deps", str(folder)], folder.parent, env=home)
    bare = _megabytes(folder)
    run([str(folder / "bin/pip"), "install", "--quiet", requirement], folder, env=home)
    return Tool(str(folder / "bin" / program), _megabytes(folder) - bare)


def backlog_from_npm(folder: Path, home: dict[str, str]) -> Tool:
    npm = ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", str(folder), BACKLOG]
    run(npm, folder.parent, env=home)
    return Tool(str(folder / "node_modules/.bin/backlog"), _megabytes(folder))


def backlog_binary(backlog: Tool) -> str:
    """What npm's launcher starts, and what Homebrew or Nix would put on the PATH."""
    return str(next(Path(backlog.program).parent.parent.glob("backlog.md-*/backlog")))


def commit_all(folder: Path) -> Path:
    run(["git", "add", "."], folder)
    run(["git", "commit", "--quiet", "--allow-empty", "-m", "Everything so far"], folder)
    return folder


def _repository(folder: Path) -> None:
    folder.mkdir(parents=True)
    run(["git", "init", "--quiet"], folder)


def submit(tagteam: Tool, phase: str) -> list[str]:
    sides = ["--lead", "claude", "--reviewer", "codex", "--updated-by", "claude"]
    return [
        tagteam.program,
        "cycle",
        "init",
        "--phase",
        phase,
        "--type",
        "plan",
        *sides,
        "--content",
        "A step",
    ]


def add_entry(tagteam: Tool, phase: str, role: str, action: str, content: str, round_: int = 1) -> list[str]:
    cycle = ["--phase", phase, "--type", "plan", "--round", str(round_)]
    by = ["--role", role, "--updated-by", "claude" if role == "lead" else "codex"]
    return [tagteam.program, "cycle", "add", *cycle, *by, "--action", action, "--content", content]


def tagteam_project(folder: Path, tagteam: Tool, rounds: int) -> Path:
    """That many one-round cycles approved, and the cycle `open` submitted. One is played, the rest copied."""
    _repository(folder)
    run([tagteam.program, "setup"], folder)
    run([tagteam.program, "init"], folder, stdin=b"claude\ncodex\n")
    (folder / ".gitignore").write_text(".tagteam/\n")
    commit_all(folder)
    run(submit(tagteam, "step-1"), folder)
    run(add_entry(tagteam, "step-1", "reviewer", "APPROVE", "Accepted"), folder)
    for played in list((folder / "docs/handoffs").glob("step-1_*")):
        text = played.read_text(encoding="utf-8")
        for name in (f"step-{number}" for number in range(2, rounds + 1)):
            copy = played.with_name(played.name.replace("step-1", name))
            copy.write_text(text.replace('"step-1"', f'"{name}"'), encoding="utf-8")
    run([tagteam.program, "migrate", "--to-sqlite", "--force"], folder)
    commit_all(folder)
    run(submit(tagteam, "open"), folder)
    return folder


def backlog_project(folder: Path, backlog: Tool, tasks: list[dict[str, Any]]) -> Path:
    """The same tasks as relay has. One is made by `backlog`, and the rest are modelled on its file."""
    _repository(folder)
    run([backlog.program, "init", "bench", "--defaults"], folder)
    run([backlog.program, "config", "set", "remoteOperations", "false"], folder)  # its advice with no remote
    run([backlog.program, "task", "create", "TITLE", "-d", "GOAL", "--plain"], folder)
    first = next((folder / "backlog/tasks").glob("*.md"))
    model = first.read_text(encoding="utf-8")
    first.unlink()
    for number, task in enumerate(tasks, 1):
        values = {
            "TASK-1": f"TASK-{number}",
            "TITLE": task["title"],
            "GOAL": task["goal"],
            "To Do": _STATUSES.get(task["state"], "In Progress"),
            "ordinal: 1000": f"ordinal: {1000 * number}",
        }
        text = model
        for old, new in values.items():
            text = text.replace(old, new)
        name = f"task-{number} - {task['title'].replace(' ', '-')}.md"
        first.with_name(name).write_text(text, encoding="utf-8")
    return commit_all(folder)
