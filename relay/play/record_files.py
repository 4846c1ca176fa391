"""The records on disk, as the rules read them."""

import os
import unicodedata

from relay.base.files import is_litter
from relay.project import Workspace


class RecordFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._root = workspace, workspace.records.root

    def exists(self, path: str) -> bool:
        return self._workspace.records.exists(path)

    def content(self, path: str) -> bytes | None:
        return self._workspace.records.content(path)

    def template(self, name: str, /, **values: object) -> str:
        return self._workspace.template(name, **values)

    def names(self, folder: str) -> list[str]:
        found = os.listdir(self._root / folder) if (self._root / folder).is_dir() else []
        kept = [name for name in found if name.endswith(".md") and not (name[0] == "." and is_litter(name))]
        return sorted([name if name.isascii() else self._as_git_names_it(folder, name) for name in kept])

    def _as_git_names_it(self, folder: str, name: str) -> str:
        """macOS may list é as two characters. It opens either spelling, and git there composes them."""
        composed = unicodedata.normalize("NFC", name)
        return composed if composed != name and (self._root / folder / composed).exists() else name
