"""The files that `init` writes, or adds to."""

import json
import os
from collections.abc import Iterator, Sequence

import tomli_w

from relay.base.config import COMMIT_PREFIX, ROLES
from relay.base.errors import Refused, RelayError
from relay.base.root import LEDGER, SETTINGS
from relay.play import agents_md
from relay.project import Place, Workspace
from relay.protocol import exclusions
from relay.protocol.layout import guide_path
from relay.setup import habits

UNTRACKED_VIEWS = ("/daily/", "/STATUS.md")
IGNORE_FILES = {"prettier": ".prettierignore", "markdownlint": ".markdownlintignore"}


def contents(workspace: Workspace, clients: Sequence[str]) -> dict[str, bytes]:
    """The new content of each file that is missing or needs an addition."""
    dirs, folder = workspace.config.dirs, workspace.records.root
    wanted = {SETTINGS: _settings(workspace)}
    wanted |= {guide_path(dirs, role): workspace.template(f"guides/{role}.md") for role in ROLES}
    wanted |= {
        f"{name}/.gitkeep": "" for name in (dirs.reports, dirs.verdicts) if not (folder / name).exists()
    }
    found = {path: text.encode() for path, text in wanted.items() if not os.path.lexists(folder / path)}
    for name in (*dirs, LEDGER):
        if (folder / name).is_file():
            raise Refused("setup.file-in-the-way", path=name)
    found |= agents_md.contents(workspace, clients, linted=habits.uses(folder, "markdownlint"))
    return found | _with_rules(workspace.records, f"{LEDGER}/.gitignore", UNTRACKED_VIEWS)


def for_other_tools(workspace: Workspace) -> dict[str, bytes]:
    """The files that tell diff viewers and formatters to pass over relay's."""
    dirs, folder = workspace.config.dirs, workspace.records.root
    found: dict[str, bytes] = {}
    if not workspace.aside:
        found |= _with_rules(workspace.records, ".gitattributes", exclusions.attributes(dirs))
    for tool, name in IGNORE_FILES.items():
        if habits.uses(folder, tool):
            found |= _with_rules(workspace.records, name, [f"/{rule}" for rule in exclusions.patterns(dirs)])
    return found


def advice(workspace: Workspace) -> Iterator[RelayError]:
    """What only the person can decide or change, said once, when relay.toml is new."""
    folder, config = workspace.code.root, workspace.config
    if command := habits.tests_command(folder):
        yield Refused("setup.no-checks-aside" if workspace.aside else "setup.no-checks", command=command)
    if not workspace.aside and habits.uses(folder, "markdownlint-cli2"):
        globs = [f"{rule}**" if rule.endswith("/") else rule for rule in exclusions.patterns(config.dirs)]
        yield Refused("setup.linter-ignores", globs=json.dumps(globs, ensure_ascii=False))


def _with_rules(place: Place, path: str, rules: Sequence[str]) -> dict[str, bytes]:
    """The ignore file with these rules, unless they were added before."""
    existing = place.content(path) or b""
    if rules[0].encode() in existing.splitlines() and rules[1].encode() in existing.splitlines():
        return {}
    return {path: agents_md.appended(existing, "".join(f"{rule}\n" for rule in rules))}


def _settings(workspace: Workspace) -> str:
    config = workspace.config
    values = {
        "language": config.language,
        "project": config.project,
        "checks": [],
        "red_lines": [],
        "self_review": False,
        **({} if config.commit_prefix == COMMIT_PREFIX else {"commit_prefix": config.commit_prefix}),
        "roles": config.roles._asdict(),
        "dirs": config.dirs._asdict(),
        "limits": {name: int(seconds) for name, seconds in config.limits._asdict().items()},
        "proof": {},
        **config.tables,
    }
    settings = tomli_w.dumps(values).strip()
    if command := habits.tests_command(workspace.code.root):
        settings = settings.replace("\nchecks = []", f'\nchecks = []  # ["{command}"]', 1)
    return workspace.template("relay.toml", settings=settings)
