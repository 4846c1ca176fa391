"""The marker grammar, and trying it out."""

import sys

import click

from relay.base import root, text
from relay.base.errors import Refused
from relay.base.text import t
from relay.bookkeeping import settings
from relay.bookkeeping.markers import contract, parser
from relay.bookkeeping.markers.source import explained
from relay.cli import output
from relay.cli.listings import joined
from relay.cli.options import group, json_option, language_option

MESSAGE_BYTES = 32 * 2**20


@group()
def marker() -> None:
    """The marker grammar, and how a message would be read. Both work anywhere."""


@marker.command("help")
@language_option
@json_option
def marker_help(language: str | None) -> None:
    """Print the grammar and the contract."""
    if language:
        text.speak_unless_chosen(language)
    elif root.nearest():
        output.workspace()
    data = {"markers": contract.markers(), "classes": contract.classes()}
    output.show(data, "\n\n".join([t("contract.help"), *contract.tables()]))


@marker.command()
@json_option
def parse() -> None:
    """Show how standard input would be read. Nothing is recorded."""
    tags = settings.load(output.workspace()).tags if root.nearest() else ()
    found = parser.parse(_standard_input(), tags)
    data = {
        "markers": [_as_json(marker) for marker in found.markers],
        "quarantined": [bad._asdict() | {"message": explained(bad)} for bad in found.quarantined],
        "corpus": [note._asdict() for note in found.notes],
    }
    # No line repeats a marker as it is written: an agent that saw it here could only quote it.
    lines = [
        (m.line, joined(m.name, *(f"{k}={v}" for k, v in m.fields.items()), m.text and "|", m.text))
        for m in found.markers
    ]
    lines += [(bad.line, f"{t('inbox.kind-quarantined')}: {explained(bad)}") for bad in found.quarantined]
    lines += [(note.line, joined(f"#{note.tag}", note.text)) for note in found.notes]
    rows = (f"{number}: {line}" for number, line in sorted(lines, key=lambda pair: pair[0]))
    output.show(data, "\n".join(rows) or t("contract.none-found"))


def _as_json(found: parser.Marker) -> dict[str, object]:
    fields = found._asdict()
    book, _, action = fields.pop("name").partition(":")
    return {"class": book, "action": action or None, **fields}


def _standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("Pipe a message in: relay marker parse < message.md")
    message = sys.stdin.buffer.read(MESSAGE_BYTES + 1)
    if len(message) > MESSAGE_BYTES:
        raise Refused("contract.too-long", limit=MESSAGE_BYTES)
    try:
        return message.decode()
    except UnicodeDecodeError:
        raise Refused("base.not-utf8", path="stdin") from None
