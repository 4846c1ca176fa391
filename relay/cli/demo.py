"""`relay demo`."""

import tempfile
from pathlib import Path

import click

from relay import text
from relay.cli import output
from relay.cli.options import command, json_option, language_option
from relay.text import t


@command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@language_option
@json_option
def demo(folder: Path | None, language: str | None) -> None:
    """Watch two scripted agents play two cards in a new repository."""
    from relay.baton.demo import Demo

    language = language or text.locale_language()
    text.speak_unless_chosen(language)
    folder = (folder or Path(tempfile.mkdtemp(prefix="relay-demo-"), "greeter")).resolve()
    for shown in Demo(folder, language).play():
        if not output.as_json:
            print(shown, flush=True)
    output.show({"root": str(folder)}, t("setup.demo-done", root=folder))
