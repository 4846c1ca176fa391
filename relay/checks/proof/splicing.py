"""Files that are both test and source: one version's source, with another version's tests put in."""

import json
import posixpath
import re
import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from relay.checks.proof import inline

TESTING = re.compile(
    r"(?i)(?<![a-z])(?:pre|post|run|unit|py|type)?(?:test|check|spec|lint|verify|smoke|e2e|ci|validate|suite)s?(?![a-z])"
)
"""In the name of a script, a target or a variable."""
RUNNERS = (
    r"pytest|py\.test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|tap|karma|jasmine|playwright|rspec"
    r"|phpunit|bats|ctest|nextest"
)
RUNS_TESTS = re.compile(
    rf"\b(?:{RUNNERS}|doctest)\b|\s--test\b|\b(?!if|then)\w+ (?:-\S+ )*(?:run )?test\b(?![/.]| -[a-z] )"
)
MAKEFILES = ("Makefile", "makefile", "GNUmakefile")

_KEYS = {
    "package.json": ("jest", "mocha", "ava", "tap", "nyc", "c8"),
    "pyproject.toml": ("tool.pytest", "tool.coverage", "tool.tox", "project.entry-points.pytest11"),
    "Cargo.toml": ("test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test"),
}
_RULE = re.compile(r"^([^\s:=#][^:=\n]*)::?(?!=)(?:\\\n|.)*(?:\n+\t(?:\\\n|.)*)*", re.MULTILINE)
_VARIABLE = re.compile(r"^(?:export |override )*([\w.]+) *[:?+!]*=(?:\\\n|.)*", re.MULTILINE)
_STEERS_MAKE = ("SHELL", "MAKEFLAGS", ".SHELLFLAGS", ".IGNORE", ".ONESHELL", "PATH")
_BUILDS = re.compile(r"(?i)(?:FLAGS|LIBS|OBJ\w*|SRCS?|SOURCES?|HEADERS|FILES|DEPS|BIN|TARGET)$")
_VITEST = re.compile(r"\btest: \{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\},?")


def knows(path: str) -> bool:
    name = posixpath.basename(path)
    return (
        name in (*_KEYS, *MAKEFILES, "setup.cfg")
        or name.endswith((".rs", ".mk"))
        or name.startswith("vite.config.")
    )


def splice(path: str, source: str, tests: str, linters: Collection[str] = ()) -> str:
    """`source` itself where their tests are the same, or where either can't be read."""
    name = posixpath.basename(path)
    with suppress(ValueError, TypeError, AttributeError):
        if name in _KEYS:
            return _table(name, source, tests, linters)
        if name == "setup.cfg":
            names = "|".join(["tool:pytest", "coverage:", *linters])
            section = re.compile(rf"^\[(?:{names}).*\n?(?:(?!\[).*\n|(?!\[).+)*", re.MULTILINE)
            return _replaced(source, section.findall(source), section.findall(tests))
        if name.startswith("vite.config."):
            own, other = _VITEST.search(source), _VITEST.search(tests)
            return source.replace(own[0], other[0] if other else "", 1) if own and tests else source
        if name.endswith(".rs"):
            return _replaced(source, [*inline.rust_items(source)], [*inline.rust_items(tests)])
        if name.endswith(".py"):
            lost = {f"former_{n}": doc for n, doc in enumerate(inline.lost_doctests(tests, source), 1)}
            return f"{source}\n__test__ = {lost!a}\n" if lost else source  # doctest runs these too
        return _makefile(source, tests)
    return source


def with_variables(text: str) -> str:
    """A Makefile with each variable's first value in the place of its name."""
    values = {one[1]: one[0].partition("=")[2].strip() for one in reversed([*_VARIABLE.finditer(text)])}
    return re.sub(r"\$[({](\w+)[)}]", lambda found: values.get(found[1], found[0]), text)


def make_rules(text: str) -> dict[str, str]:
    """Each rule with its recipe, by its target."""
    return {target: found[0] for found in _RULE.finditer(text) for target in found[1].split()}


def _replaced(source: str, own: Sequence[str], other: Sequence[str]) -> str:
    if "".join(own).split() == "".join(other).split():
        return source
    for part in own:
        source = source.replace(part, "", 1)
    return "\n".join([source, *other, ""])


def _table(name: str, source: str, tests: str, linters: Collection[str]) -> str:
    load = json.loads if name.endswith(".json") else tomllib.loads
    mixed, other = load(source), load(tests or ("{}" if name.endswith(".json") else ""))
    keys = [key.split(".") for key in (*_KEYS[name], *(f"tool.{tool}" for tool in linters))]
    had = other.get("scripts", {})
    has = mixed.get("scripts", {})
    called = re.findall(r"[\w:.-]+", " ".join(text for name, text in had.items() if TESTING.search(name)))
    for script in {*has, *had}:
        # A script that is new stays, unless npm would run it by itself around an old one.
        is_named = TESTING.search(script) and re.sub("^(?:pre|post)", "", script) in had
        is_needed = (
            script in had and script in called and (script not in has or RUNS_TESTS.search(had[script]))
        )
        if is_named or is_needed:
            keys.append(["scripts", script])
    for *tables, key in keys:
        if (value := _at(other, tables).get(key)) is None:
            _at(mixed, tables).pop(key, None)
        else:
            _at(mixed, tables, create=True)[key] = value
    if mixed == load(source):
        return source
    import tomli_w

    return json.dumps(mixed, indent=2) + "\n" if name.endswith(".json") else tomli_w.dumps(mixed)


def _at(table: dict[str, Any], keys: Sequence[str], *, create: bool = False) -> dict[str, Any]:
    for key in keys:
        table = table.setdefault(key, {}) if create else table.get(key, {})
    return table


def _makefile(source: str, tests: str) -> str:
    """The test targets that both have, the variables that say how those run, and what steers all of make."""
    targets = {
        target for target in make_rules(tests) if TESTING.search(target) and not re.search("[./%$]", target)
    }
    used = set(re.findall(r"\$[({](\w+)", "".join(make_rules(tests)[target] for target in targets)))

    def is_of_tests(name: str) -> bool:
        return (
            name in _STEERS_MAKE or bool(TESTING.search(name)) or (name in used and not _BUILDS.search(name))
        )

    def parts(text: str) -> tuple[list[str], list[str]]:
        rules = [one[0] for one in _RULE.finditer(text) if {*targets, *_STEERS_MAKE} & {*one[1].split()}]
        return rules, [one[0] for one in _VARIABLE.finditer(text) if is_of_tests(one[1])]

    (own_rules, own_variables), (rules, variables) = parts(source), parts(tests)
    if not targets or (own_rules, own_variables) == (rules, variables):
        return source
    for own, other in ((own_variables, variables), (own_rules, rules)):
        for number, part in enumerate(own):  # in place: the first rule is the default one
            source = source.replace(part, "\n".join(other) if number == 0 else "", 1)
        source = source if own else "\n".join([source, *other, ""])
    return source
