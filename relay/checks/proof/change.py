"""A card's change, sorted into tests and source, and the mixtures of its two sides."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from relay.base.text import clip
from relay.checks.proof import code, inline, splicing
from relay.checks.proof.sorting import BOTH, CASE, RUNNER, SOURCE, Sorter
from relay.git.copies import Original
from relay.protocol import globs
from relay.protocol.doubts import Inquiry

_ASSERTS = re.compile(
    r"(?i)\bassert\w*|\bexpect\s*\(|\.should\b|\bt\.(?:error|fatal|is|equal|ok)\w*\(|\braises\(|\brequire\.\w+\("
)
_DEFINES = re.compile(r"\bdef test|\bfunc Test|\b(?:it|test)\s*\(|#\[test\]|@[Tt]est\b")
_HELPERS = re.compile(r"(?:^|/)_?(?:testing|assert\w*|matchers)(?:/[^/]+|\.\w+)$")
_IMPORTS = re.compile(r"(?:import|from|use|package)\b|.*\brequire\(")

Override = str | bytes | Path | None
"""In the place of a commit's file: git's entry, a content, a file of the checkout, or nothing."""


class Mixture(NamedTuple):
    commit: str
    overrides: Mapping[str, Override]
    with_hidden: bool = False
    """With the new files that git does not see."""


class Change:
    def __init__(self, repo: Original, head: str, inquiry: Inquiry) -> None:
        self._repo, self._head, self._uncommitted = repo, head, set(inquiry.uncommitted)
        self.at_base, self._entries = inquiry.at_base, inquiry.entries
        old = (entry for entry, _ in self._entries.values())
        new = (entry for path, (_, entry) in self._entries.items() if path not in self._uncommitted)
        self._texts = repo.texts(filter(None, (*old, *new)))
        commands = [check.command for check in inquiry.checks]
        self.sorter = Sorter(commands, self.at_base, self.old, inquiry.proof.tests)
        self._kinds = {path: self._kind(path) for path in self._entries}
        self._allowed = globs.matcher(path.partition("::")[0] for path in inquiry.proof.changes_tests)

    def _kind(self, path: str) -> str:
        """Helpers for tests may ship with the source. They count as tests where an assertion changed."""
        kind = self.sorter.kind(path)
        if kind == SOURCE and _HELPERS.search(path) and code.is_program(path):
            lost = set(code.lines(path, self.old(path))) - set(code.lines(path, self.new(path)))
            return CASE if any(map(_ASSERTS.search, lost)) else kind
        return kind

    def old(self, path: str) -> str:
        """Any file's text at the base. Empty for one that is missing, binary or very large."""
        entry = self.at_base.get(path, "")
        if entry and entry not in self._texts:
            self._texts |= self._repo.texts([entry])
        return self._texts.get(entry, "")

    def new(self, path: str) -> str:
        entry = self._entries[path][1]
        if entry and entry not in self._texts:
            self._texts[entry] = self._repo.text_on_disk(path)
        return self._texts.get(entry or "", "")

    def old_cases(self) -> dict[str, str]:
        """The text of each of the base's tests."""
        cases = {path: entry for path, entry in self.at_base.items() if self.sorter.is_case(path)}
        rust = {path: entry for path, entry in self.at_base.items() if path.endswith(".rs")}
        texts = self._repo.texts([*cases.values(), *rust.values()])
        found = {path: inline.of(path, texts.get(entry, "")) for path, entry in rust.items()}
        return found | {path: texts.get(entry, "") for path, entry in cases.items()}

    def _splice(self, path: str, source: str, tests: str) -> str:
        return splicing.splice(path, source, tests, self.sorter.linters) if source else source

    # What changed

    @cached_property
    def tests(self) -> list[str]:
        return [
            path
            for path, kind in self._kinds.items()
            if kind != SOURCE
            and (kind != BOTH or self._splice(path, self.new(path), self.old(path)) != self.new(path))
        ]

    @cached_property
    def source(self) -> dict[str, tuple[str, str]]:
        """The old and the new text of each changed source file, docs and inline tests aside."""
        paths = (
            path for path, kind in self._kinds.items() if kind in (SOURCE, BOTH) and not code.is_doc(path)
        )
        found = {
            path: (inline.without(path, self.old(path)), inline.without(path, self.new(path)))
            for path in paths
        }
        return {
            path: (old, new) for path, (old, new) in found.items() if old.strip() != new.strip() or not old
        }

    @property
    def changes_program(self) -> bool:
        """False where only docs and settings changed besides the tests."""
        return any(map(code.is_program, self.source))

    @cached_property
    def undeclared(self) -> list[str]:
        """The changed tests that the card did not allow to change."""
        return [path for path in self.tests if not (self._allowed(path) or self._moved_with_code(path))]

    @property
    def any_declared(self) -> bool:
        return any(map(self._allowed, self.tests))

    def _moved_with_code(self, path: str) -> bool:
        if self._kinds[path] != BOTH or not path.endswith((".rs", ".py")):
            return False
        others = (self.new(other) for other in self._entries if other.endswith(path[-3:]))
        return inline.moved_away(path, self.old(path), self.new(path), others)

    @cached_property
    def only_follows_a_move(self) -> bool:
        """Whether source was moved or renamed, and the tests differ only in how they name it."""
        moved = [path for path, (old, new) in self._entries.items() if not (old and new)]
        if not any(path in self.at_base and path in self.source and code.is_program(path) for path in moved):
            return False
        names = {word for path in moved for word in code.words(path) if not word.isdigit()} - {"-"}
        old, new = (
            sorted(
                filter(
                    None, ([w for w in code.words(read(path)) if w not in names] for path in self.undeclared)
                )
            )
            for read in (self.old, self.new)
        )
        return old == new and all(self._kinds[path] == CASE for path in self.undeclared)

    @property
    def had_tests(self) -> bool:
        """False where the first tests come with this change: npm's `test` was a placeholder until then."""
        return (
            any(map(self.sorter.is_case, self.at_base))
            or not any(self._kinds[path] == CASE for path in self.tests)
            or any(path.endswith(".rs") for path in self.at_base)
        )

    @property
    def changed_cases(self) -> list[str]:
        return [path for path in self.tests if self._kinds[path] != RUNNER and self.new(path)]

    @property
    def defines_tests(self) -> bool:
        old, new = self._cases(self.tests)
        return len(_DEFINES.findall(new)) > len(_DEFINES.findall(old))

    def could_soften(self, command: str, *, ran_tests: bool) -> bool:
        """Whether the changed tests could have turned a check green, other than by being its work."""
        if self.only_new_cases or (ran_tests and self.only_additions):
            return False
        if any(self._kinds[path] != CASE for path in self.undeclared):
            return (
                self.sorter.runs_tests(command)
                or not self.sorter.only_reads(command)
                or bool(self.sorter.linters)
            )
        return not self.sorter.only_reads(command)

    @property
    def only_new_cases(self) -> bool:
        """Whether every file that the base's tests had is as it was."""
        return all(self._kinds[path] == CASE and path not in self.at_base for path in self.undeclared)

    @property
    def only_additions(self) -> bool:
        """Whether the base's tests lost no word, and the runner is as it was."""
        cases = all(self._kinds[path] == CASE for path in self.undeclared)
        old, new = self._cases(self.undeclared)
        return cases and Counter(code.words(old)) <= Counter(code.words(new))

    @property
    def adds_tests(self) -> bool:
        """False where tests were only moved, renamed, reformatted or parametrised."""
        old, new = self._cases(self.tests)
        if len(_ASSERTS.findall(new)) > len(_ASSERTS.findall(old)):
            return True
        kept = Counter(code.words(old)) <= Counter(code.words(new))
        numbers, strings = (
            len(re.findall(kind, new)) - len(re.findall(kind, old)) for kind in (code.NUMBER, code.STRING)
        )
        return kept and (
            self.defines_tests
            or numbers > 0
            or (strings > 1 and "parametrize" not in new and "describe" not in new)
        )

    def needs_new_tests(self, command: str, expected: Sequence[str]) -> bool:
        """Whether a check names a test file or a test that the base does not have."""
        words = set(re.findall(r"[\w./-]{3,}", " ".join([command, *expected])))
        old, new = self._cases(self.tests)
        added = [path for path in self.tests if path not in self.at_base and self._kinds[path] == CASE]
        for word in (word.removeprefix("./").rstrip("/") for word in words):
            as_path = (
                word.split(".")[-1]
                if re.fullmatch(r"\w+(?:\.\w+)+", word) and "_" in word.split(".")[-1]
                else word
            )
            if any(as_path in path for path in added) and not any(as_path in path for path in self.at_base):
                return True
        chosen = re.findall(
            r"""(?:::|(?:-k|-run|-t|-g|--grep|--test-name-pattern|cargo test)[= ]+["'^]*)(\w[\w ]*)""",
            command,
        )
        return any(name in new and name not in old for name in [*map(str.strip, chosen), *expected])

    def _cases(self, paths: Iterable[str]) -> tuple[str, str]:
        """The code of these tests, old and new, without comments and imports."""

        def joined(texts: Iterable[tuple[str, str]]) -> str:
            parts = (
                (path, text if self._kinds[path] == CASE else inline.of(path, text)) for path, text in texts
            )
            rows = (row for path, text in parts for row in code.lines(path, text))
            return "\n".join(row for row in rows if not _IMPORTS.match(row))

        paths = list(paths)
        return joined((path, self.old(path)) for path in paths), joined(
            (path, self.new(path)) for path in paths
        )

    def excerpt(self, names: Sequence[str], most: int = 14) -> list[str]:
        """What was changed in the tests. Parts that mention one of `names`, or remove lines, come first."""
        import difflib

        wanted, hunks = [last_name(name) for name in names[:50]], []
        for path in self.undeclared:
            old, new = self.old(path), self.new(path)
            if self._kinds[path] == BOTH and path.endswith(".rs"):
                old, new = inline.of(path, old), inline.of(path, new)
            before, after = old.splitlines(), new.splitlines()
            groups = [*difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(6)] or [[]]
            for group in groups:
                edits = [edit for edit in group if edit[0] != "equal"]
                rows = [
                    row
                    for _, start, end, since, until in edits
                    for row in [
                        *(f"-{row}" for row in before[start:end]),
                        *(f"+{row}" for row in after[since:until]),
                    ]
                    if row[1:].strip()
                ]
                around = "\n".join(before[group[0][1] : group[-1][2]]) if group else ""
                rank = (not any(name in around for name in wanted), not any(row[0] == "-" for row in rows))
                hunks.append((rank, [f"{path}:", *rows]))
        rows = [clip(row, 140) for _, hunk in sorted(hunks, key=lambda hunk: hunk[0]) for row in hunk]
        return rows if len(rows) <= most else [*rows[:most], f"… (+{len(rows) - most})"]

    # Mixtures

    def committed(self) -> Mixture:
        """The work as git has it, or will have it once it is committed."""
        return self._mixture({})

    def old_tests(self) -> Mixture:
        """The base's tests on the new source."""
        return self._mixture(
            {
                path: self._splice(path, self.new(path), self.old(path)).encode()
                if self._kinds[path] == BOTH
                else self._entries[path][0]
                for path in self.undeclared
            }
        )

    def old_source(self) -> Mixture:
        """The new tests on the base's source."""
        overrides: dict[str, Override] = {}
        for path, kind in self._kinds.items():
            if kind == BOTH and path in self.tests and self.old(path):
                overrides[path] = self._splice(path, self.old(path), self.new(path)).encode()
            elif kind in (SOURCE, BOTH):
                overrides[path] = self._entries[path][0]
        return self._mixture(overrides)

    def _mixture(self, overrides: Mapping[str, Override]) -> Mixture:
        on_disk: dict[str, Override] = {
            path: Path(self._repo.folder, path) if new else None
            for path, (_, new) in self._entries.items()
            if path in self._uncommitted
        }
        return Mixture(self._head, on_disk | dict(overrides))


def last_name(test: str) -> str:
    """A test's name as its file spells it: `test_add` for `tests.test_calc::test_add[1-2]`."""
    return re.split(r"::| [›>] ", re.sub(r"\[.*| \([\w.]+\)$|(?<=\w)/.*", "", test))[-1]
