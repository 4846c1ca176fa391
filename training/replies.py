"""The example replies as the classifier sees them. A tenth is left out, to set the threshold on."""

import re
import zlib
from functools import cache
from typing import NamedTuple

from relay.bookkeeping.classifier.replies import features, parts
from relay.bookkeeping.classifier.replies.network import Line
from relay.bookkeeping.classifier.weights import Features
from training import examples

_WORTH = {
    **dict.fromkeys(("terse", "brief", "typical", "varied", "long", "realistic"), 1.0),
    # These avoid the usual words, and must not outweigh those.
    **dict.fromkeys(("mixed", "contrasting", "oblique"), 0.4),
}


class Reply(NamedTuple):
    label: str
    worth: float
    whole: Features
    lines: list[Line]
    setbacks: list[bool | None]
    """For each sentence. None if it is an undelivered reply's and unmarked, since it may show one too."""

    @property
    def chinese(self) -> bool:
        return any(re.search("[一-鿿]", line.text) for line in self.lines)


@cache
def read(*, left_out: bool) -> list[Reply]:
    return [
        _seen(one, worth)
        for name, worth in _WORTH.items()
        for one in examples.read(f"replies/{name}")
        # Replies to one request stay together, since they share their words.
        if (zlib.crc32(one.request.encode()) % 10 == 0) == left_out and parts.of(one.text)
    ]


def _seen(example: examples.Example, worth: float) -> Reply:
    said = parts.of(example.text)
    seen = features.of(said, example.request)
    unmarked = False if example.label == "done" else None
    setbacks = [example.marks(sentence.said) or unmarked for sentence in said]
    lines = features.lines(said, seen, example.request)
    return Reply(example.label, worth, features.together(seen), lines, setbacks)
