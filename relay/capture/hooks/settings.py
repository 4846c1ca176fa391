"""What hooks need of relay.toml, kept as JSON: parsing TOML would cost a hook more than all else it does."""

from __future__ import annotations

import os
import zlib

from relay import __version__, files, quickjson, text
from relay.root import PRIVATE, SETTINGS, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CACHE = "settings-cache.json"


def load(root: str, failed: Callable[[Exception], None]) -> dict[str, Any]:
    """Settings that can't be read are reported, and the hook goes on with the defaults."""
    with open(os.path.join(root, SETTINGS), "rb") as file:
        stamp = [__version__, root, zlib.crc32(file.read(2**20))]
    kept = quickjson.peek(os.path.join(root, PRIVATE, "hooks", _CACHE))
    return kept if kept.get("stamp") == stamp else _parse(root, stamp, failed)


def _parse(root: str, stamp: object, failed: Callable[[Exception], None]) -> dict[str, Any]:
    from contextlib import suppress
    from pathlib import Path

    from relay import config
    from relay.capture.hooks import table
    from relay.errors import RelayError

    settings = config.Config.default(text.locale_language(), os.path.basename(root))
    try:
        settings = config.load(Path(root))
        found = table.digest(settings)
    except (RelayError, OSError) as error:
        failed(error)
        return table.digest(settings._replace(tables={}))
    with suppress(OSError):
        path = os.path.join(private_dir(root, "hooks"), _CACHE)
        files.write(path, quickjson.dumps({**found, "stamp": stamp}), durable=False)
    return found
