"""Which commits a merge, a rebase or a pull brought in while a card was open.

Git doesn't record that, so it is read from the branches and from this checkout's reflog. A commit is
the card's own unless it is on the trunk, or was fetched from someone else.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relay.git.history import Commit, History

Span = str
"""As git writes it: `A..B`, or `B` for that commit with all that is behind it."""

_USUAL_TRUNKS = ("main", "master", "trunk")
_MAKES_A_COMMIT = r"(commit|cherry-pick|revert|am)\b|[^:]*\((pick|reword|edit|squash|fixup|continue)\)"


def trunk(refs: Mapping[str, str], setting: str) -> tuple[str | None, list[str]]:
    """The name of the branch that others are merged into, and its local and remote refs."""
    defaults = [_name(target) for ref, target in refs.items() if ref.endswith("/HEAD") and target]
    usual = [name for name in _USUAL_TRUNKS if any(_name(ref) == name for ref in refs)]
    # A remote's HEAD may be any branch that happened to be checked out there.
    likely = [name for name in defaults if name in (*_USUAL_TRUNKS, "develop")]
    for name in [setting] if setting else [*likely, *usual, *defaults]:
        if found := [ref for ref in refs if name in (_name(ref), ref.removeprefix("refs/remotes/"))]:
            return _name(found[0]), found
    return None, []


def _name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def brought(
    history: History, base: str, tip: str, setting: str, reported: Mapping[str, Sequence[Span]]
) -> list[Span]:
    """What came from upstream between two commits. `reported` is what the reports found, by commit."""
    reflog = history.reflog()
    if _only_committed(reflog, base, tip):
        return []
    commits = history.log([tip, f"^{base}"])
    branch, refs = history.branches()
    name, trunk_refs = trunk(refs, setting)

    def among(*revisions: str) -> set[str]:
        return {commit.id for commit in history.log([*revisions, f"^{base}"])} if revisions else set()

    def on(branches: Sequence[str]) -> set[str]:
        return {commit.id for commit in commits} - among(tip, *(f"^{ref}" for ref in branches))

    made = _made(reflog)
    found = set()
    if branch and branch != name:
        found = on(trunk_refs) - _made([*history.reflog(f"refs/heads/{branch}"), *_rebased(reflog, branch)])
    if fetched := on([ref for ref in refs if ref.startswith("refs/remotes/")]) - made - found:
        # Our own authors' commits that came by fast-forward are this card's, from the other machine.
        onto = [commit for commit, why in reflog if "(start): checkout" in why and commit in fetched]
        merged = [parent for commit in commits if commit.id in made for parent in commit.parents[1:]]
        # After a report, nothing of theirs may slip into the accept, however it came.
        beside = set() if base in reported else among(*onto, *merged)
        reports = history.log(reported, "--no-walk", "--ignore-missing") if reported else []
        ours = {history.email(), *(commit.email for commit in reports)}
        found |= {c.id for c in commits if c.id in fetched and (c.email not in ours or c.id in beside)}
    for commit, spans in reported.items():
        if any(commit == known.id for known in commits):
            found = found - among(commit) | {one for span in spans for one in among(span)}
    return _spans(commits, found)


def _only_committed(reflog: list[tuple[str, str]], base: str, tip: str) -> bool:
    """Whether HEAD went from `base` to `tip` by plain commits alone."""
    if not reflog or tip not in ("HEAD", reflog[0][0]):
        return False
    for commit, why in reflog:
        if commit == base:
            return True
        if not why.startswith(("commit:", "commit (amend):")):
            break
    return False


def _made(reflog: list[tuple[str, str]]) -> set[str]:
    """The commits that were made where this reflog was kept, and did not come from elsewhere."""
    return {commit for commit, why in reflog if re.match(_MAKES_A_COMMIT, why) or "Merge made" in why}


def _rebased(reflog: list[tuple[str, str]], branch: str) -> Iterator[tuple[str, str]]:
    """HEAD's entries during each rebase of a branch. The branch's own reflog has only the last."""
    during = False
    for commit, why in reflog:
        if "(finish): " in why or "(start): " in why:
            during = why.endswith(f"(finish): returning to refs/heads/{branch}")
        elif during:
            yield commit, why


def _spans(commits: list[Commit], chosen: set[str]) -> list[Span]:
    """`commits` come parents first."""
    others = {commit.id for commit in commits} - chosen
    whole: dict[str, None] = {}
    runs: dict[str, str] = {}
    for commit in (commit for commit in commits if commit.id in chosen):
        if others.isdisjoint(commit.parents):
            whole = {head: None for head in whole if head not in commit.parents} | {commit.id: None}
            continue
        others.add(commit.id)  # it stands on one of the card's own, so only its change can be taken
        if len(commit.parents) == 1:
            runs[commit.id] = runs.pop(commit.parents[0], commit.parents[0])
    return [*whole, *(f"{start}..{end}" for end, start in runs.items())]
