"""The work: the checkout's tracked content, less relay's own files."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

from relay.base.errors import Unavailable
from relay.base.text import t
from relay.play import upstream
from relay.play.upstream import Span
from relay.project import Place
from relay.protocol.events import Exemption
from relay.protocol.layout import Layout

if TYPE_CHECKING:
    from relay.git.history import Commit, History

Content = dict[str, str]
"""Git's `mode type id` by path."""
Reported = Mapping[str, Sequence[Span]]
"""By the commit of each of a card's reports, what had come from upstream by then."""


class Work:
    def __init__(
        self,
        code: Place,
        layout: Layout,
        trunk: str = "",
        reported: Callable[[], Reported] = dict,
        exemptions: Callable[[], Sequence[Exemption]] = list,
    ) -> None:
        self._code, self._layout, self._trunk, self._read_reported = code, layout, trunk, reported
        self._read_exemptions = exemptions
        self._trees: dict[str, Content] = {}
        self._brought: dict[tuple[str, str], list[Span]] = {}
        self._bases: dict[tuple[str, ...], str] = {}

    @cached_property
    def history(self) -> History:
        from relay.git.history import History

        return History(self._code.repo)

    @cached_property
    def _reported(self) -> Reported:
        return self._read_reported()

    @cached_property
    def _exemptions(self) -> Sequence[Exemption]:
        return self._read_exemptions()

    def among(self, paths: Iterable[str]) -> list[str]:
        """Those of the checkout's paths that are work."""
        return list(filter(self._layout.is_work, paths))

    def at(self, commit: str | None) -> Content:
        if commit and commit not in self._trees:
            self._trees[commit] = self._read(commit)
        return self._trees[commit] if commit else {}

    def _read(self, commit: str) -> Content:
        """Only the first commit is listed whole. Any other has nearly the same files."""
        known = next((other for other, content in self._trees.items() if content and other != "HEAD"), None)
        if not known or (changes := self._code.repo.tree_changes(known, commit)) is None:
            tree = self._code.repo.tree(commit)
            return {path: tree[path] for path in self.among(tree)}
        changed = self._trees[known] | {path: changes[path][1] for path in self.among(changes)}
        return {path: entry for path, entry in changed.items() if entry}

    def has(self, commit: str) -> bool:
        """Whether this clone has it."""
        return bool(self.at(commit) or self._code.repo.resolve(commit))

    def with_changes(self, commit: str | None, dirty: Iterable[str]) -> Content:
        """The work as it will be once `dirty` is committed, so that a check run before that still counts."""
        committed, root = self.at(commit), self._code.root
        content, plain = dict(committed), []
        for path in dirty:
            file = root / path
            content.pop(path, None)
            if file.is_symlink():
                content[path] = f"link {os.readlink(file)}"
            elif file.is_dir():
                content[path] = "changed submodule"
            elif os.access(file, os.R_OK):
                plain.append(path)
        for path, blob in (self._code.repo.blob_ids(plain) if plain else {}).items():
            if os.name == "posix":
                executable = bool((root / path).stat().st_mode & 0o100)
            else:  # where files have no such mode, git keeps the one that it has
                executable = committed.get(path, "").startswith("100755")
            content[path] = f"{'100755' if executable else '100644'} blob {blob}"
        return content

    # A card's own change

    def brought(self, base: str | None, tip: str | None) -> Sequence[Span]:
        """What came from upstream between two commits. For a reported commit, what was found at the time."""
        if not base or not tip or base == tip:
            return ()
        if tip in self._reported:
            return self._reported[tip]
        if (base, tip) not in self._brought:
            self._brought[base, tip] = upstream.brought(self.history, base, tip, self._trunk, self._reported)
        return self._brought[base, tip]

    def own_base(self, base: str | None, tip: str | None) -> str | None:
        """The commit against which `tip` shows the card's own change: `base`, with what others did since.

        It may be on no branch. Where git can't make it, nothing is set aside.
        """
        if not base or not tip:
            return base
        exempt = (f"{commit}^..{commit}" for commit in self.exempt_commits(tip, [base]))
        try:
            return self.with_spans(base, [*self.brought(base, tip), *exempt])
        except Unavailable:
            return base

    def with_spans(self, base: str, spans: Sequence[Span]) -> str:
        if (key := (base, *spans)) not in self._bases:
            self._bases[key] = reduce(partial(self._with_span, base), spans, base)
        return self._bases[key]

    def _with_span(self, base: str, so_far: str, span: Span) -> str:
        since, _, end = span.rpartition("..")
        if self.history.contains(base, end):
            return so_far
        if not since and self.history.contains(end, so_far):
            return end
        return self.history.merge(so_far, end, since or None).commit

    def set_aside(self, base: str | None, tip: str | None) -> list[Commit]:
        """The commits that came from upstream."""
        return [one for span in self.brought(base, tip) for one in self.history.log([span, f"^{base}"])]

    def exempt_commits(self, tip: str, since: Sequence[str]) -> list[str]:
        """Those that lead from `since` to `tip`, oldest first, under the ids that a rebase gave them."""
        if not self._exemptions:
            return []
        paths = [f":(literal){path}" for one in self._exemptions for path in one.paths[:1]]
        commits = self.history.log([tip, *(f"^{other}" for other in since)], "--full-history", paths=paths)
        named = [commit.id for commit in commits]
        patches = self.history.patch_ids(named, "--no-walk") if named else {}
        known = {mark for one in self._exemptions for mark in (one.commit, one.patch)}
        return [commit for commit in named if commit in known or patches.get(commit) in known]

    def trunk_refs(self) -> list[str]:
        """The trunk here and on the remotes, unless it is the branch that is checked out."""
        branch, refs = self.history.branches()
        return [ref for ref in upstream.trunk(refs, self._trunk)[1] if ref != f"refs/heads/{branch}"]

    def paths_between(self, old: str | None, new: str | None) -> list[str]:
        return differences(self.at(old), self.at(new))

    def undone(self, base: str | None, tip: str | None, commits: Sequence[str]) -> list[str]:
        """The files that some of `commits` change, and that the card's change leaves as they were."""
        touched = self.history.touched(row.split()[0] for row in commits) if len(commits) > 1 else set()
        left = touched and touched.difference(self.paths_between(self.own_base(base, tip), tip))
        return self.among(sorted(left))

    def later_commits(self, tip: str | None) -> list[str]:
        """Whoever made them."""
        return (self._code.repo.commits(tip, "HEAD", self._layout.work_pathspecs()) or []) if tip else []

    # Each of these is about the card's own change, and is None where this clone lacks a commit.

    def commits(self, base: str | None, tip: str | None) -> list[str] | None:
        """`id subject` of each, newest first."""
        paths = self._layout.work_pathspecs()
        if tip and not base and self._layout.aside:
            return [f"{commit.id[:7]} {commit.subject}" for commit in reversed(self.history.log([tip]))]
        found = self._code.repo.commits(base, tip, paths) if base and tip else None
        if not (found and base and tip):
            return found
        others = {*(commit.id for commit in self.set_aside(base, tip)), *self.exempt_commits(tip, [base])}
        if not others:
            return found
        # A rebase has copied the commits that were there before the card, too.
        new = self.history.log([f"{base}...{tip}"], "--cherry-pick", "--right-only", paths=paths)
        return [f"{commit.id[:7]} {commit.subject}" for commit in reversed(new) if commit.id not in others]

    def _diff_base(self, base: str | None, tip: str | None) -> str | None:
        """With records aside, a card may be older than the first commit. Its base is the empty tree."""
        if not base and self._layout.aside:
            return self._code.repo.run("hash-object", "-t", "tree", "--stdin").decode().strip()
        return self.own_base(base, tip)

    def diffstat(self, base: str | None, tip: str | None) -> list[str] | None:
        base = self._diff_base(base, tip)
        return self._code.repo.diffstat(base, tip, self._layout.work_pathspecs()) if base and tip else None

    def patch(self, base: str | None, tip: str | None) -> list[str] | None:
        base = self._diff_base(base, tip)
        return self._code.repo.patch(base, tip, self._layout.work_pathspecs()) if base and tip else None

    def paths_changed(self, base: str | None, now: Content, tip: str | None) -> list[str] | None:
        """`now` is the work at `tip`, with what is not committed yet."""
        if base and not self.has(base):
            return None
        return differences(self.at(self.own_base(base, tip)), now)

    def changes_since(self, commit: str | None, now: Content, tip: str | None = "HEAD") -> list[str]:
        """For a reader: the commits and files that differ from `commit`. Empty if all is upstream's."""
        commits, base = self.commits(commit, tip), self.own_base(commit, tip)
        paths = [] if commits is None else differences(self.at(base), now)
        if commits is not None and not paths and base != commit:
            return []
        return [*(commits or [])[:10], *paths] or [t("brief.unavailable")]


def digest(content: Content) -> str:
    listing = "".join(f"{entry}\t{path}\0" for path, entry in sorted(content.items()))
    return hashlib.sha256(listing.encode("utf-8", "surrogateescape")).hexdigest()


def differences(old: Content, new: Content) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
