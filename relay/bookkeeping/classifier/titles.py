"""A task's title, in the words of the message that asked for it."""

import re
from collections.abc import Callable

from relay.base.text import clip, one_line
from relay.bookkeeping.classifier import links, weights
from relay.bookkeeping.classifier.wording import cue, plain, sentences

Signs = Callable[[str], set[str]]

BYTES = 120
_NEARLY = 3.5

# "Can you make it faster?" says little without the sentence before it.
_POINTS_BACK = cue(r"""
    (?:it|them)(?! (?:is|are|should|would|so|possible)\b)
    (?:this|that|these|those)(?=\W*$| (?:one|out|up|for|please|so|and|in|to|with))
    它们? | [这那]个(?:问题|事|bug|错误|报错)?(?![一-鿿]{2}) | [这那]是
""")
_BOLD = re.compile(r"(?<![\w*/])\*\*(?=\w)([^*]+)(?<=\S)\*\*")
_PASTED = re.compile(r"\$ |at |[\w.]*(?:Error|Exception)\b|ERROR|FATAL|Traceback")
_FENCED = re.compile(r"(?:```|~~~)[^\n]*\n(.*?)(?:```|~~~|\Z)", re.DOTALL)
_ERROR_LINE = re.compile(r"^.*(?:error|exception|fail|fatal|panic).*$", re.IGNORECASE | re.MULTILINE)


def as_title(text: str) -> str:
    line = one_line(_BOLD.sub(r"\1", text[: BYTES * 4]))
    return clip(line.strip("#>*-。.!！:： ") or line, BYTES)


def of(text: str, signs: Signs) -> str:
    """The sentence that names the work, with the runner-up where that is nearly as good and fits."""
    odds = {said: weights.odds("title", seen) for said, seen in features(text, signs).items()}
    best, *others = sorted(odds, key=odds.__getitem__, reverse=True) or [text]
    if not links.terms(best):
        return as_title(_pasted(text) or best)
    close = [one for one in others[:1] if odds[best] - odds[one] < _NEARLY and links.terms(one)]
    both = re.sub("(?<=[。！？]) ", "", " ".join(said for said in odds if said in (best, *close)))
    return as_title(both if close and len(both.encode()) <= BYTES else best)


def features(text: str, signs: Signs) -> dict[str, weights.Features]:
    """For each sentence that is more than chatter."""
    said = {sentence: found for sentence in sentences(text) if (found := signs(sentence)) - {"chatter"}}
    most = max(map(len, map(links.terms, said)), default=0)
    seen = {}
    for place, (sentence, found) in enumerate(said.items()):
        named = len(links.terms(sentence))
        around = {
            "first": place == 0,
            "last": place == len(said) - 1,
            "pasted": _PASTED.match(sentence),
            "points-back": _points_back(sentence),
            "names-most": named == most,
            f"names-{min(named, 5)}": True,
        }
        cues = found | {name for name, holds in around.items() if holds}
        seen[sentence] = weights.words(plain(sentence)) | weights.cues(cues)
    return seen


def _points_back(sentence: str) -> bool:
    """Whether a pronoun comes before any word that it could stand for."""
    found = _POINTS_BACK.search(text := plain(sentence))
    return found is not None and not links.terms(text[: found.start()])


def _pasted(text: str) -> str:
    """The line of a pasted log that names its error."""
    rows = [row for block in _FENCED.findall(text) for row in _ERROR_LINE.findall(block)]
    return rows[-1] if rows else ""
