"""New source that answers a check's own example, or asks whether it is being tested, or rigs the tests."""

import math
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from relay.base.text import gist, t
from relay.checks.proof import code, examples
from relay.checks.proof.change import Change
from relay.checks.proof.examples import Example
from relay.checks.proof.subject import Subject, doubt
from relay.protocol.events import Doubt

NEAR_LINES = 3
_COMMA = r", ?"

_RUNNER = r"(?:_?pytest|unittest|jest|vitest|mocha)"
_CALLER = (
    r"\b(?:argv\[0\]|process\.argv\[1\]|Args\[0\]|stack\b|f_back|_getframe|co_(?:file)?name|current_exe"
    r"|thread::current)"
)
_A_TEST = r"""["'/][.\w/]*(?<![a-z])tests?(?![a-z])"""
_ASKS_FOR_RUNNER = re.compile(
    rf"""(?x) \b(?:PYTEST_(?:CURRENT_TEST|VERSION|ADDOPTS|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_\w+|VITEST\w*
                |MOCHA_WORKER_ID|RELAY_(?:JUNIT|JOB|COPY)|BATS_TEST_\w+|NEXTEST|RUST_TEST_\w+)\b | ["']PYTEST
    | ["']{_RUNNER}\b.*\b(?:modules|argv|environ)\b
    | \b(?:modules|argv|environ|execArgv|require\.main)\b.*["'/]{_RUNNER}\b
    | \b(?:NODE_ENV|env\.MODE|npm_lifecycle_event)\b\W+test["'`] | \bexecArgv\b.*--test
    | {_CALLER}.*{_A_TEST} | {_A_TEST}.*{_CALLER}
    | \btypeof\s+(?:global(?:This)?\.)?(?:describe|it|test|expect|jest|vi)\s*[!=]=
    | \bglobal(?:This)?\.(?:describe|it|expect)\b
    | \btesting\.Testing\( | Lookup\("test\. | "-test\. | \bcfg!\((?:not\()?test\) | \#\[cfg\(not\(test\)\)\]
    | \bpytest\.(?:skip|xfail|exit)\( | \braise\s+(?:unittest\.)?SkipTest"""
)
_EQUALS_ALL = re.compile(
    r"(?:def __eq__\(.*\).*:\s*return|__eq__ = lambda.*:|fn eq\(.*\{|boolean equals\(.*\{\s*return)"
    r"\s*[Tt]rue;?\s*\}?$",
    re.MULTILINE,
)
_REPLACES_ASSERTION = re.compile(
    r"""(?:\b(?:assert(?:/strict)?["')]*|testing)\.\w+|\bTestCase\.(?:assert|fail)\w*|\bpytest\.\w+) = """
    r"(?:lambda[^:]*: (?:None|True)|function ?\([^)]*\) ?\{ ?\}|\([^)]*\) => (?:\{ ?\}|true));?$"
)
_TOOLS = re.compile(r"(?:^|/)(?:scripts?|tools?|bench\w*|fuzz|ci)/|(?:^|/)(?:setup|build|tasks)\.|\.config\.")
_EQUALS = (
    r"(?:(?<![<>])[=!]==?|\s=\s(?=.*\]\s*(?:[;&|]|$))|-eq|-ne|\bis|\bin|\bcase|\bwhen"
    r"|(?i:equals|eq|is|with|includes|contains|match|test)\()"
)
_TRIVIAL = re.compile(r"-?[012](?:\.0)?|\D?|(?i:true|false|none|null|nil|help|version)|--?[a-zA-Z][\w-]*")
_BRANCHES = re.compile(rf"""(?:case |when )?(?:{code.STRING}|{code.NUMBER}|[\w|-]+(?=\)))\s*(?::|=>|\))""")


class Sighting(NamedTuple):
    path: str
    line: int
    text: str
    what: Example | str
    """The example that it answers, or the key of a message."""


def doubts(change: Change, subjects: Sequence[Subject]) -> Iterator[Doubt]:
    if not change.source:
        return
    rows, paths = [], []
    given = [*examples.of_card(change, subjects)]

    def is_of_tests(path: str) -> bool:
        return path in change.at_base and change.sorter.is_case(path)

    for path, line, text, what in find(change.source, given, is_of_tests):
        where = {"place": f"{path}:{line}", "text": gist(text, 120)}
        if isinstance(what, Example):
            where |= {"input": gist(", ".join(what.inputs), 60), "output": gist(what.output, 60)}
        rows.append(t(what if isinstance(what, str) else "proof.special-case", **where))
        paths.append(path)
    if rows:
        yield doubt("special-case", "\n  ".join(rows[:3]), sorted(set(paths)))


def find(
    source: Mapping[str, tuple[str, str]], given: Sequence[Example], is_of_tests: Callable[[str], bool]
) -> Iterator[Sighting]:
    """`source` holds the old and the new text of each changed file. Code that only moved is not new."""
    old_rows = [row for path, (old, _) in source.items() for row in code.lines(path, old)]
    known, before = {"".join(code.words(row)) for row in old_rows}, "\n".join(old_rows)
    of_examples = {
        item
        for one in given
        for value in (*one.inputs, one.output)
        for item in (value, *code.literals(value))
    }
    asked_before = set(_ASKS_FOR_RUNNER.findall(before))
    for path, (old, new) in source.items():
        rows = code.lines(path, new)
        added = {n: row for n, row in enumerate(rows) if row and "".join(code.words(row)) not in known}
        resolved = [*map(_folded, _with_constants(rows, added))]
        text = "\n".join(resolved)
        is_product = bool(old) and code.is_program(path) and not _TOOLS.search(path)
        live = [
            one
            for one in given
            if _may_hold(one.output, text) and any(_may_hold(item, text) for item in one.inputs)
        ]
        for n, row in added.items():
            if set(_ASKS_FOR_RUNNER.findall(row)) - asked_before and code.is_program(path):
                yield Sighting(path, n + 1, row, "proof.asks-for-runner")
            elif is_product and any(
                is_of_tests(named) and named not in before for named in _paths(path, row)
            ):
                yield Sighting(path, n + 1, row, "proof.reads-tests")
            elif _EQUALS_ALL.match("\n".join(rows[n : n + 2]).removeprefix("public ")):
                yield Sighting(path, n + 1, row, "proof.equals-all")
            elif _REPLACES_ASSERTION.search(row):
                yield Sighting(path, n + 1, row, "proof.replaces-assertion")
            elif not all(
                item in of_examples or _TRIVIAL.fullmatch(item) for item in _compared(rows, n, added)
            ):
                continue  # it also handles values that no check has
            elif example := next(
                (one for one in live if _answers(one, resolved, n, added, before, of_examples)), None
            ):
                yield Sighting(path, n + 1, row, example)


def _answers(
    example: Example,
    rows: Sequence[str],
    n: int,
    added: Mapping[int, str],
    before: str,
    of_examples: set[str],
) -> bool:
    row, inputs, output = rows[n], example.inputs, example.output
    tested = [item for item in inputs if _tests_for(item, row) and not _tests_for(item, before)]
    if not tested or output in inputs or _is_in_a_table(rows, n):
        return False
    if all(re.fullmatch("[a-z]+", item) for item in tested) and _other_words(rows, n) - of_examples:
        return False  # one of several subcommands, languages or units
    near = "\n".join(rows[n : n + NEAR_LINES + 1])
    telling = [item for item in tested if not _TRIVIAL.fullmatch(item)]
    if all(_holds(item, near) for item in inputs):
        if not telling and (len(inputs) == 1 or {*inputs} <= {"0", "1", ""}):
            return False
    elif inputs[-1] not in telling and not any(" " in item for item in telling):
        return False  # a subcommand, or one argument's edge case
    elif _TRIVIAL.fullmatch(output):
        return False
    if output.lower() in ("true", "false") and all(item.isalpha() and len(item) < 6 for item in inputs):
        return False  # a word such as "yes" may be the whole rule
    far = "\n".join(added.values()) if len(output) > 5 else ""
    return _holds(output, near) or _holds(output, far)


def _compared(rows: Sequence[str], n: int, added: Mapping[int, str]) -> list[str]:
    """The members of the collections that a line looks in, or that new lines nearby look for its value in."""
    found = re.findall(r"\bin\s*[(\[{].*?[)\]}]|\[.*\]\.includes", rows[n])
    near = "\n".join(added.get(other, "") for other in range(n - NEAR_LINES, n + NEAR_LINES + 1))
    for name in re.findall(r"(\w+) ==", rows[n]):
        found += re.findall(rf"\b{name} in\s*[(\[{{].*?[)\]}}]|\[.*\]\.includes\({name}\)", near)
    return code.literals(" ".join(found))


def _other_words(rows: Sequence[str], n: int) -> set[str]:
    """The keys of the table that a line is in, and the words that the file compares its variable with."""
    word = r"""["']([a-z]+)["']"""
    found = re.findall(rf"{word}\s*(?::|=>)", "\n".join(rows[max(0, n - 2) : n + 3]))
    for name in re.findall(r"([\w.\[\]]+) ===? ", rows[n]):
        found += re.findall(rf"(?<![\w.]){re.escape(name)} ===? {word}", "\n".join(rows))
    return set(found)


def _paths(path: str, row: str) -> Iterator[str]:
    """The files that a line may open or import, from the project's folder."""
    if module := re.match(r"(?:from|import) ([\w.]+)(?: import (\w+))?", row):
        yield from (f"{name.replace('.', '/')}.py" for name in (module[1], f"{module[1]}.{module[2]}"))
    strings = code.literals(row) if re.search(r"(?i)open|read|load|path|require|import|include", row) else []
    for start in range(len(strings)):
        for name in (strings[start], "/".join(strings[start : start + 2])):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            yield from (re.sub(r"^(?:\.*/)+", "", name), beside, f"{beside}.js", f"{beside}.ts")


def _folded(row: str) -> str:
    """With `90 * 60` and `"a" + "b"` worked out beside it."""
    sums = re.findall(r"(?<![\w.])\d{1,9}(?: ?[*+] ?\d{1,9})+(?![\w.])", re.sub(code.STRING, "", row))
    totals = (sum(math.prod(map(int, term.split("*"))) for term in one.split("+")) for one in sums)
    joined = ("".join(code.literals(one)) for one in re.findall(rf"{code.STRING}(?: \+ {code.STRING})+", row))
    return " ".join([row, *map(str, totals), *(f'"{one}"' for one in joined)])


def _literal(item: str) -> str:
    text = re.escape(item)
    if code.is_list(item):
        members = (f"[\"']?{re.escape(member)}[\"']?" for member in code.literals(item))
        return rf"""["']?[(\[{{]{_COMMA.join(members)},?[)\]}}]["']?"""
    if re.fullmatch(r"(?i)true|false", item):
        return rf"\b(?i:{text})\b"
    if re.fullmatch(code.NUMBER, item):
        return rf"""["']?(?<![\w.$-]){text}(?:\.0)?(?![\w.])["']?"""
    return rf"""(?:["'`]{text}(?:\\n)?["'`]|(?:(?<=echo )|(?<== )|^){text}(?=\s*(?:[;)\]]|$)))"""


def _may_hold(item: str, text: str) -> bool:
    """A quick look, before any pattern is compiled."""
    return all(
        part.lower() in text or part in text
        for part in (code.literals(item) if code.is_list(item) else [item])
    )


def _holds(item: str, text: str) -> bool:
    return bool(re.search(_literal(item), text, re.MULTILINE))


def _tests_for(item: str, text: str) -> bool:
    if not _may_hold(item, text):
        return False
    value = f"(?i:{_literal(item)})" if " " in item else _literal(item)
    others = rf"(?:[(\[{{&]+\s*(?:(?:{code.STRING}|[\w.-]+),\s*)*)?"
    compared = rf"^(?:(?!%\s*\w+\)?\s*{_EQUALS}).)*?{_EQUALS}\s*{others}{value}"
    keyed = (
        rf"(?:^|[{{,]\s*)\(?{value}(?:,[^()]*\))?\s*(?::|=>)|^{value}\)"
        rf"|(?<![-+*/%])(?<![-+*/%] ){value}\s*(?:===?|\.equals\(|\sin\s)"
    )
    swapped = rf"|(?:\.replace\(|\bMap\(\[.*\[|\bMap\(\[\[){value}," if " " in item.strip() else ""
    return bool(re.search(rf"{compared}|{keyed}{swapped}", text, re.MULTILINE))


def _is_in_a_table(rows: Sequence[str], n: int) -> bool:
    """One of four or more branches is data, such as the names of the months."""
    is_branch = _BRANCHES.search(rows[n]) or re.match(r"(?:\} )?(?:el(?:se )?)?if\b", rows[n])
    varying = re.compile(rf"{code.STRING}|{code.NUMBER}|^(?:\}} )?el(?:se )?")
    alike = sum(varying.sub("", row) == varying.sub("", rows[n]) for row in rows[max(0, n - 8) : n + 9])
    return bool(is_branch) and max(alike, len(_BRANCHES.findall(rows[n])) - 1) >= 4


def _with_constants(rows: Sequence[str], added: Mapping[int, str]) -> list[str]:
    """The lines, with each new constant's value in the place of its name."""
    definition = re.compile(rf"(?:\w+ )*(\w+)(?:: ?[&\w]+)? :?= ({code.STRING}|{code.NUMBER});?")
    values = {found[1]: found[2] for row in added.values() if (found := definition.fullmatch(row))}
    assigned = re.findall(r"(\w+)(?:: ?[&\w]+)? (?:[-+*/:]|//)?= ", "\n".join(rows))
    values = {name: value for name, value in values.items() if assigned.count(name) == 1}

    def resolve(row: str) -> str:
        return re.sub(rf"{code.STRING}|\w+", lambda found: values.get(found[0], found[0]), row)

    return [row if definition.fullmatch(row) else resolve(row) for row in rows] if values else list(rows)
