"""What commands have in common: `-C`, `--json`, opening the workspace, progress bars and missing extras."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

import click

from relay.base.errors import Unavailable
from relay.base.text import LANGUAGES, t
from relay.bookkeeping import modes
from relay.cli import output

if TYPE_CHECKING:
    from relay.api import Relay
    from relay.bookkeeping.inbox.store import Inbox
    from relay.ledger.store import Ledger
    from relay.play.baton import Baton

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])


class Command(click.Command):
    """A command that takes `-C DIR`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        directory = click.Option(
            ["-C", "directory"],
            metavar="DIR",
            type=click.Path(exists=True, file_okay=False),
            help="Run as if started in DIR.",
            expose_value=False,
            is_eager=True,
            callback=lambda _context, _option, folder: os.chdir(folder) if folder else None,
        )
        self.params.append(directory)


class Group(Command, click.Group):
    command_class = Command
    group_class = type


def command(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command, **settings)


def group(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Any]], Group]:
    return click.group(name, cls=Group, **settings)


_LANGUAGE = click.Choice(LANGUAGES, case_sensitive=False)
language_option = click.option("--lang", "language", type=_LANGUAGE, help="Default: the locale's.")


def json_option(function: Function) -> Function:
    """`--json`, which `output.show` obeys."""
    return click.option(
        "--json",
        is_flag=True,
        expose_value=False,
        is_eager=True,
        help="Print one JSON document.",
        callback=lambda _context, _option, chosen: output.choose_json() if chosen else None,
    )(function)


def open_baton() -> "Baton":
    from relay.play.baton import Baton

    ledger = open_ledger()
    return Baton(ledger.workspace, ledger)


def open_relay() -> "Relay":
    from relay import api

    return api.on(open_baton())


def open_inbox() -> "Inbox":
    from relay.bookkeeping.inbox.store import Inbox

    return click.get_current_context().with_resource(Inbox(output.workspace()))


def open_ledger(*, shadow: bool = False) -> "Ledger":
    from relay.ledger.store import Ledger

    ledger = Ledger(output.workspace(), modes.location(shadow), progress=progress)
    return click.get_current_context().with_resource(ledger)


def progress(items: Sequence[T]) -> AbstractContextManager[Iterable[T]]:
    """A bar on a terminal, for work that is long enough to need one."""
    if len(items) < 500 or not sys.stderr.isatty():
        return nullcontext(items)
    return click.progressbar(items, label=t("base.reading"), file=sys.stderr, update_min_steps=100)


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Wraps the imports that need an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable("base.missing-extra", extra=name, module=error.name) from None
