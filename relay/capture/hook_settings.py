"""What hooks need of relay.toml, kept as JSON: parsing TOML would cost a hook more than all else it does."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import suppress

from relay import __version__, files, text
from relay.root import PRIVATE, SETTINGS, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def load(root: str, failed: Callable[[Exception], None]) -> dict[str, Any]:
    """Settings that can't be read are reported, and the hook goes on with the defaults."""
    stamp = None
    with suppress(OSError, ValueError, LookupError, TypeError):
        with open(os.path.join(root, SETTINGS), "rb") as file:
            stamp = [__version__, root, zlib.crc32(file.read(2**20))]
        with open(os.path.join(root, PRIVATE, "hooks", "settings-cache.json"), "rb") as file:
            kept: dict[str, Any] = json.loads(file.read())
        if kept["stamp"] == stamp:
            return kept

    from pathlib import Path

    from relay import config
    from relay.capture import hook_table
    from relay.errors import RelayError

    settings = config.Config.default(text.locale_language(), os.path.basename(root))
    try:
        settings = config.load(Path(root))
        found = hook_table.digest(settings)
    except (RelayError, OSError) as error:
        failed(error)
        return hook_table.digest(settings._replace(tables={}))
    with suppress(OSError):
        path = os.path.join(private_dir(root, "hooks"), "settings-cache.json")
        files.write(path, json.dumps({**found, "stamp": stamp}).encode(), durable=False)
    return found
