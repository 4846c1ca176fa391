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


@pytest.mark.parametrize("area", AREAS)
def test_every_entry_is_used(area):
    built = tuple(re.findall(rf"""["']{area}\.([\w-]*)(?:\{{|["'] *[~+])""", CODE))
    unused = [
        key for key in catalogue("en", area) if not key.startswith(built) and f"{area}.{key}" not in CODE
    ]
    assert unused == []


def test_every_key_that_is_used_exists():
    callers = r"\b(?:t|say|Refused|WrongUsage|NotYourTurn|Anomaly|Unavailable)"
    used = set(re.findall(rf"""{callers}\(\s*["']([\w-]+)\.([\w-]+)["'](?! *[~+])""", CODE))
    assert len(used) > 100
    assert [(area, key) for area, key in used if key not in catalogue("en", area)] == []
