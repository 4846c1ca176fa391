"""Filling the page templates."""

import shlex
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape

from relay.base.text import clock, t
from relay.protocol.layout import NO_CARD
from relay.web import markup, reasons

_UNITS = (("web.days", 86400), ("web.hours", 3600), ("web.minutes", 60))


def page(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("relay.web", "pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(t=t, url=_url, no_card=NO_CARD)
    environment.filters.update(markdown=markup.markdown, elapsed=_elapsed, local=_local, ticked=_ticked)
    environment.filters.update(clock=clock, visible=_visible, quoted=shlex.quote, worded=_worded)
    environment.filters.update(translated=reasons.translated)
    return environment


def _url(path: str, base: dict[str, Any], **more: Any) -> str:
    query = urlencode({name: value for name, value in (base | more).items() if value})
    return f"{path}?{query}" if query else path


def _worded(key: str, name: str) -> str:
    """A name that comes from the records may have no message."""
    try:
        return t(key)
    except KeyError:
        return name


def _elapsed(time: str) -> str:
    """How long ago, in its largest unit. Nothing within the last minute, or by a clock that runs ahead."""
    moment = _moment(time)
    seconds = (datetime.now().astimezone() - moment).total_seconds() if moment else 0
    return next((t(key, count=int(seconds // unit)) for key, unit in _UNITS if seconds >= unit), "")


def _local(time: str | float) -> str:
    moment = _moment(time) if isinstance(time, str) else datetime.fromtimestamp(time)
    return f"{moment:%Y-%m-%d %H:%M}" if moment else str(time)


def _visible(name: str) -> str:
    """A file's name, with an escape for each character that would not show."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


def _moment(time: str) -> datetime | None:
    try:
        return datetime.fromisoformat(time).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def _ticked(message: str) -> Markup:
    """relay's messages put commands in backticks."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return escape(message)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in enumerate(parts)
    )
