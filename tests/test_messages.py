"""The two catalogues say the same things, and the code uses exactly those."""

import re
import string
import tomllib

import pytest

from tests.project import SOURCE

CODE = "\n".join(
    path.read_text("utf-8")
    for path in (SOURCE / "relay").rglob("*")
    if path.suffix in (".py", ".html", ".js")
)
CALLERS = r"\b(?:t|say|Refused|WrongUsage|NotYourTurn|Anomaly|Unavailable)"
AREAS = sorted(path.stem for path in SOURCE.glob("templates/en/messages/*.toml"))


def catalogue(language, area):
    return tomllib.loads((SOURCE / f"templates/{language}/messages/{area}.toml").read_text("utf-8"))


def shape(entry):
    texts = entry.values() if isinstance(entry, dict) else [entry]
    fields = {field for text in texts for _, field, _, _ in string.Formatter().parse(text) if field}
    return (sorted(entry), entry.get("code")) if isinstance(entry, dict) else None, fields


def test_both_languages_have_the_same_files():
    english, chinese = (
        {path.relative_to(SOURCE / "templates" / lang) for path in SOURCE.glob(f"templates/{lang}/**/*")}
        for lang in ("en", "zh")
    )
    assert english == chinese


@pytest.mark.parametrize("area", AREAS)
def test_both_languages_have_the_same_entries(area):
    english, chinese = (
        {key: shape(entry) for key, entry in catalogue(lang, area).items()} for lang in ("en", "zh")
    )
    assert english == chinese


def unused(area, keys, code):
    """A key that is put together, as in `t(f"state.{name}")`, needs its ending as a string of its own."""
    joined = r"""(?:\{|["'] *[~+])"""
    starts = set(re.findall(rf"""["']{area}\.([\w-]+){joined}""", code))
    if re.search(rf"""{CALLERS}\(\s*f?["']{area}\.{joined}""", code):
        starts.add("")
    named = set(re.findall(rf"""["']{area}\.([\w-]+)["']""", code))
    strings = {re.sub("[_:]", "-", found) for found in re.findall(r"""["']([\w:-]+)(?=["'])""", code)}

    def built(key):
        return any(
            key.startswith(start) and key[len(start) :].replace("_", "-") in strings for start in starts
        )

    return [key for key in keys if key not in named and not built(key)]


@pytest.mark.parametrize("area", AREAS)
def test_every_entry_is_used(area):
    assert unused(area, catalogue("en", area), CODE) == []


def test_an_unused_entry_is_noticed():
    code = """t("a.whole-key"), t(f"a.{name}"), t("a.by-" ~ who), f"b.{kind}", ("open", "me")"""
    keys = ["whole-key", "whole", "open", "shut", "by-me", "by-you"]
    assert unused("a", keys, code) == ["whole", "shut", "by-you"]
    assert unused("b", ["open"], code) == ["open"]


def test_every_key_that_is_used_exists():
    used = set(re.findall(rf"""{CALLERS}\(\s*["']([\w-]+)\.([\w-]+)["'](?! *[~+])""", CODE))
    assert len(used) > 100
    assert [(area, key) for area, key in used if key not in catalogue("en", area)] == []
