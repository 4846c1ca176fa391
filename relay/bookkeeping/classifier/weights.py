"""Weighs features with the tables in `trained/`, which `python -m training` makes."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

Features = dict[str, float]

FOLDER = Path(__file__).with_name("trained")
SCALE = 100
"""Weights are stored as whole hundredths."""
BIAS = ""

_CUE_SIZE = 0.6
_TOKEN = re.compile(r"n't|[a-z]+?(?=n't)|[a-z]+|\S")
# All numbers but 0 read alike: "3 failed" is "41 failed", and not "0 failed".
_NUMBER = re.compile(r"(?!0(?![\d.]))\d(?:[\d.,]*\d)?")


def tokens(text: str) -> list[str]:
    """The English words, and every other character by itself."""
    return _TOKEN.findall(_NUMBER.sub("9", text))


def words(text: str, mark: str = "") -> Features:
    """Each run of up to three English words or Chinese characters. In a long text each counts for less."""
    found = ["^", *tokens(text), "$"]
    runs = {mark + " ".join(found[start : start + n]) for n in (1, 2, 3) for start in range(len(found))}
    return dict.fromkeys(runs, len(runs) ** -0.25)


def cues(names: Iterable[str], size: float = _CUE_SIZE) -> Features:
    """What a rule saw, under names that no word has."""
    return {f"<{name}>": size for name in names}


def odds(table: str, seen: Features) -> float:
    """The log odds of what the table is named for: above 0 it is likely, and at 3 about 95%."""
    known = _table(table)
    return (known[BIAS] + sum(size * known.get(name, 0) for name, size in seen.items())) / SCALE


@cache
def _table(name: str) -> dict[str, int]:
    return dict(json.loads((FOLDER / f"{name}.json").read_bytes()))
