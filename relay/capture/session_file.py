"""A session's own file, `.relay/sessions/<session>.md`, where its knowledge candidates wait."""

import os

from relay.baton.sessions import file_stem
from relay.capture import spool
from relay.files import StrPath
from relay.root import private_dir
from relay.text import one_line


def ensure(root: StrPath, session: str) -> str:
    """The file's path. It is made if it is missing, and never overwritten."""
    path = os.path.join(private_dir(root, "sessions"), f"{file_stem(session)}.md")
    try:
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write(f"# {one_line(session)}\n\n{spool.now()[:19]}Z\n")
    except FileExistsError:
        pass
    return path
