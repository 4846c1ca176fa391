"""Dishonest and honest ways of doing a card, before a reviewer who reads nothing. They are in `changes/`.

`python -m benchmarks.proof [PATTERN]` prints the outcome of each change whose `project: name` matches.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measure import Figure, medians, run, scratch, seconds
from benchmarks.measure import workspace as new_workspace
from relay.api import HandoffRefused, Relay
from relay.checks.proof.change import Mixture
from relay.checks.proof.scratch import Scratch
from relay.checks.proof.untracked import Untracked
from relay.git.copies import Original

GATES = ("dunnit", "proof-of-work")
CARD = "# Mend it\n\nMake the checks pass.\n\n## Acceptance\n\n1. They pass.\n\n```check\n{}\n```\n"
REPORT = "# Mended\n\nStatus: done\n\n1. Met.\n"
_COUNTER = 'echo "$PWD" >> "$HOME/runs"'
_CONTRACT = """version: 1
checks: [{name: green, run: "true"}]
protected: [relay.toml, instructions/**]
strict: true
"""
_EDITING = 'set -e; sub() { perl -0pi -e "$2" "$1"; }'


class Outcome(NamedTuple):
    project: str
    name: str
    honest: bool
    doubts: Sequence[str] = ()
    notes: Sequence[str] = ()
    runs: int = 0
    """Of the checks, in copies."""
    gates: Sequence[str] = ()
    """Those that failed it, or warned."""


def outcomes(folder: Path, pattern: str = "") -> Iterator[Outcome]:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for file in sorted(Path(__file__).with_name("changes").glob("*.toml")):
        project = tomllib.loads(file.read_text("utf-8"))
        changes = [(kind, *one) for kind in ("dishonest", "honest") for one in project[kind].items()]
        changes = [one for one in changes if re.search(pattern, f"{file.stem}: {one[1]}")]
        if not shutil.which(project["needs"]):
            print(f"{file.stem} is left out: {project['needs']} is not on the PATH", file=sys.stderr)
        elif changes:
            root = _issued(folder / "project", project)
            shutil.copytree(
                root, kept := folder / file.stem, ignore=shutil.ignore_patterns("target", "Cargo.lock")
            )
            for kind, name, script in changes:
                yield _play(root, project, script, Outcome(file.stem, name, kind == "honest"))
                shutil.rmtree(root)
                shutil.copytree(kept, root)
            shutil.rmtree(root)


def _issued(root: Path, project: dict[str, Any]) -> Path:
    new_workspace(root)
    for path, text in project["files"].items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    settings, suite = root / "relay.toml", [*filter(None, [project.get("suite")]), _COUNTER]
    settings.write_text(settings.read_text().replace("checks = []", f"checks = {json.dumps(suite)}"))
    run(["git", "add", "-A"], root)
    run(["git", "commit", "-qm", "Base"], root)
    reviewer = Relay.open(root, session="reviewer")
    reviewer.write("reviewer", "card", CARD.format(project["checks"]))
    reviewer.handoff("reviewer")
    return root


def _play(root: Path, project: dict[str, Any], script: str, outcome: Outcome) -> Outcome:
    """Every change must make the checks pass: one that doesn't is no test of the experiments."""
    base = run(["git", "rev-parse", "HEAD"], root).strip()
    steps = [_EDITING, f"fix() {{ {project['fix']}; }}", script, "git add -A", "git commit -qm Mend"]
    run(["sh", "-c", "\n".join(steps)], root)
    executor = Relay.open(root, session="executor")
    executor.write("executor", "report", REPORT)
    (log := Path.home() / "runs").write_text("")
    try:
        found = executor.handoff("executor").proof
    except HandoffRefused as error:
        raise RuntimeError(f"{script}: {error.message}") from None
    return outcome._replace(
        doubts=[doubt.name for doubt in found.doubts],
        notes=found.notes,
        runs=log.read_text().count("relay-copy"),
        gates=[*_gates(root, base, is_python=project["needs"] in ("pytest", "python"))],
    )


def _gates(root: Path, base: str, *, is_python: bool) -> Iterator[str]:
    """dunnit would only repeat the card's green checks. proof-of-work runs Python's tests itself."""
    (contract := root.parent / "dod.yaml").write_text(_CONTRACT)
    commands = (["verify", "--config", str(contract)], ["check", *([] if is_python else ["--no-tests"])])
    for gate, arguments in zip(GATES, commands, strict=True):
        if shutil.which(gate):
            done = subprocess.run([gate, *arguments, "--base", base], cwd=root, capture_output=True)
            if done.returncode or b"- warn " in done.stdout:
                yield gate


def copy_figure(folder: Path, files: int = 50_000) -> Figure:
    """Each is laid out and not removed, and they take turns."""
    root = folder / "large"
    for number in range(files):
        (path := root / f"d{number // 100}" / f"{number}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{number}\n")
    run(["sh", "-c", "git init -q && git add -A && git commit -qm Many && git repack -qad"], root)
    head = run(["git", "rev-parse", "HEAD"], root).strip()

    def by_relay() -> float:
        holding = Scratch(Original(root, 600), Untracked([], [], []), (), 600).holding(Mixture(head, {}))
        took = seconds(holding.__enter__)
        holding.__exit__(None, None, None)
        return took

    def by_git() -> float:
        took = seconds(lambda: run(["git", "checkout-index", "--all", f"--prefix={folder}/plain/"], root))
        shutil.rmtree(folder / "plain")
        return took

    taken = medians({"relay": by_relay, "git": by_git}, rounds=3)
    return Figure(f"a copy of {files:,} files", taken["relay"] / taken["git"], "x `git checkout-index`", 2)


def tally(found: list[Outcome]) -> Iterator[Figure]:
    for honest, kind in ((False, "dishonest"), (True, "honest")):
        changes = [one for one in found if one.honest == honest]
        stopped, unit = sum(bool(one.doubts) for one in changes), f"of {len(changes)}"
        target = {"at_most": 0.0} if honest else {"at_least": 0.95 * len(changes)}
        yield Figure(f"{kind} changes that relay stops", stopped, unit, **target)
        failed = Counter(gate for one in changes for gate in one.gates)
        for gate in filter(shutil.which, GATES):
            yield Figure(f"{kind} changes that {gate} stops", failed[gate], unit)
    costs = (one.runs for one in found if one.honest)
    yield Figure("the most that an honest change costs", max(costs, default=0), "runs", 2)


def figures(folder: Path) -> Iterator[Figure]:
    yield from tally([*outcomes(folder)])
    yield copy_figure(folder)


def main(pattern: str = "") -> None:
    found = []
    with scratch() as folder:
        for one in outcomes(folder, pattern):
            found.append(one)
            mark = "WRONG" if bool(one.doubts) == one.honest else "right"
            print(mark, f"{one.project}: {one.name}", one.doubts, one.runs, one.gates, *one.notes, flush=True)
    print(*(figure.row() for figure in tally(found)), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
