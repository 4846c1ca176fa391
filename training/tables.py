"""What each table learns from."""

from collections.abc import Callable, Iterator

from relay.bookkeeping.classifier import builtin, keep_out, titles
from training import examples, replies
from training.fitting import Row


def _delivered() -> Iterator[Row]:
    return (Row(one.whole, one.label == "done", one.worth) for one in replies.read(left_out=False))


def _messages() -> list[examples.Example]:
    return [*examples.read("messages"), *examples.read("titles")]


def _chatter() -> Iterator[Row]:
    return (
        Row(builtin.features(one.text), one.label == "chatter")
        for one in _messages()
        if one.label != "private"
    )


def _private() -> Iterator[Row]:
    return (Row(keep_out.features(one.text), one.label == "private") for one in _messages())


def _title() -> Iterator[Row]:
    for one in examples.read("titles"):
        yield from (
            Row(seen, one.marks(said)) for said, seen in titles.features(one.text, builtin.signs_of).items()
        )


TABLES: dict[str, Callable[[], Iterator[Row]]] = {
    "delivered": _delivered,
    "chatter": _chatter,
    "private": _private,
    "title": _title,
}
