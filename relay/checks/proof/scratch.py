"""Scratch copies of the checkout, in the system's temporary folder."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from relay.base import process
from relay.base.errors import Refused
from relay.base.text import gist, t
from relay.checks import job, running
from relay.checks.proof import results
from relay.checks.proof.change import Mixture
from relay.checks.proof.untracked import BUILT, Untracked, is_python
from relay.git.copies import TEXT_BYTES, Original
from relay.protocol.events import Check, Run

LARGEST_COPIED = 16 * 2**20


class Scratch:
    """One copy at a time. Its folder is made when the first is laid out."""

    def __init__(self, repo: Original, untracked: Untracked, setup: Sequence[str], seconds: float) -> None:
        self._repo, self._untracked, self._setup, self._seconds = repo, untracked, setup, seconds
        self._checkout = repo.whole.folder

    @contextmanager
    def holding(self, mixture: Mixture) -> Iterator["Site"]:
        with _folder(self._repo.folder) as folder:
            top = folder / "copy" / self._checkout.name
            site = top / self._repo.prefix
            self._lay_out(mixture, top, site)
            self._set_up(site, top)
            omitted = () if mixture.with_hidden else self._untracked.new
            for path in (*self._untracked.shared, *self._submodules):
                self._share(path, site, top, omitted)
            yield Site(site, self._variables(folder, top), folder / "junit.xml", self._seconds)

    def _set_up(self, site: Path, top: Path) -> None:
        """Nothing is linked yet, so `setup` can't write to the checkout. If it fails, it gets copies."""
        if not self._setup:
            return
        env, lent = _without_environments(self._leading_to(top), top), False
        links = self._cut_links(top)
        for command in self._setup:
            run = running.run(site, Check(command, []), self._seconds, env=env)
            if not (run.passed or lent) and (lent := self._lend(site, top)):
                links |= self._cut_links(top)
                run = running.run(site, Check(command, []), self._seconds, env=env)
            if not run.passed:
                raise Refused("proof.setup-failed", command=gist(command), output=gist(run.tail[-200:]))
        for link, target in links.items():
            if link.parent.is_dir() and not link.exists():
                link.unlink(missing_ok=True)
                link.symlink_to(target, target.is_dir())

    def _cut_links(self, top: Path) -> dict[Path, Path]:
        """Lead links into the checkout to the copy, and remove those to other folders. Returns old targets.

        A link to a file elsewhere stays: a virtual environment's interpreter is one.
        """
        found = (Path(parent, name) for parent, folders, names in os.walk(top) for name in (*folders, *names))
        targets = {link: Path(os.path.realpath(link)) for link in found if link.is_symlink()}
        cut = {}
        for link, target in targets.items():
            inside = target.is_relative_to(self._checkout)
            if not target.is_relative_to(top) and (inside or target.is_dir()):
                cut[link] = target
                link.unlink()
                if inside:
                    link.symlink_to(top / target.relative_to(self._checkout), target.is_dir())
        return cut

    def _lend(self, site: Path, top: Path) -> bool:
        """Copy what would be linked. Returns whether there was anything."""
        paths = [*self._untracked.shared, *self._submodules]
        for path in paths:
            original, copy = self._repo.folder.resolve() / path, site / path
            if not copy.resolve().is_relative_to(top):  # a tracked link leads out of the copy
                continue
            if not original.is_dir():
                _put(original.resolve(), copy, top)
            elif _is_venv(original):
                shutil.rmtree(copy, ignore_errors=True)
                _mirror_venv(original, copy, shutil.copy2)
            elif not is_python(original):  # the scripts of another kind would lead back to the original
                ignore = shutil.ignore_patterns(".git")
                shutil.copytree(original, copy, symlinks=True, ignore=ignore, dirs_exist_ok=True)
        return bool(paths)

    def _lay_out(self, mixture: Mixture, top: Path, site: Path) -> None:
        root, untracked = self._repo.folder, self._untracked
        entries = {
            path: one for path, one in mixture.overrides.items() if one is None or isinstance(one, str)
        }
        submodules = self._repo.check_out(top, mixture.commit, entries)
        self._submodules = [os.path.relpath(top / path, site) for path in submodules]
        for path in submodules:
            (top / path).rmdir()
        site.mkdir(parents=True, exist_ok=True)
        for path, override in mixture.overrides.items():
            if isinstance(override, bytes | Path):
                _put(override, site / path, top)
        for path in untracked.old:
            if not os.path.lexists(site / path) and (root / path).lstat().st_size <= LARGEST_COPIED:
                _put(root / path, site / path, top)
        for path in untracked.new if mixture.with_hidden else ():
            if not any(path.startswith(f"{folder}/") for folder in untracked.shared):
                _put(root / path, site / path, top)

    def _share(self, path: str, site: Path, top: Path, omitted: Collection[str]) -> None:
        """Link to the checkout's own, unless that would lead to its source or to an omitted file."""
        original, copy = self._repo.folder.resolve() / path, site / path
        if os.path.lexists(copy) or path in omitted or not copy.parent.resolve().is_relative_to(top):
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        real = original.resolve()
        if original.name == BUILT and path in self._untracked.shared:
            shutil.copytree(original, copy, symlinks=True, ignore=shutil.ignore_patterns("incremental"))
        elif _is_venv(original):
            _mirror_venv(original, copy, os.symlink)
            for one in omitted:
                if one.startswith(f"{path}/"):
                    (site / one).unlink(missing_ok=True)
        elif original.parent.name == "node_modules" and original.is_file():  # a package manager's records
            shutil.copy2(original, copy)
        elif original.is_symlink() and real.is_relative_to(self._checkout) and not self._is_shared(real):
            copy.symlink_to(top / real.relative_to(self._checkout), real.is_dir())  # a workspace's package
        elif original.is_dir() and (
            original.name == "node_modules"
            or (original.name.startswith(("@", ".bin")) and original.parent.name == "node_modules")
            or any(one.startswith(f"{path}/") for one in omitted)
        ):
            copy.mkdir()
            for name in set(os.listdir(original)) - {".cache", ".vite", ".vite-temp", ".tmp"}:
                self._share(f"{path}/{name}", site, top, omitted)
        else:
            copy.symlink_to(original, original.is_dir())

    def _shared_folders(self) -> list[Path]:
        return [(self._repo.folder / path).resolve() for path in self._untracked.shared]

    def _is_shared(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self._shared_folders())

    def _leading_to(self, top: Path) -> dict[str, str]:
        """An environment in which paths and editable installs lead to the copy, not to the checkout."""

        def moved(path: str) -> str:
            inside = Path(path).is_relative_to(self._checkout)
            return str(top / Path(path).relative_to(self._checkout)) if inside else path

        env = {
            name: os.pathsep.join(map(moved, value.split(os.pathsep))) for name, value in os.environ.items()
        }
        paths = [str(Path(__file__).with_name("startup")), *filter(None, [env.get("PYTHONPATH")])]
        return env | {
            "PYTHONPATH": os.pathsep.join(paths),
            "RELAY_COPY": os.pathsep.join(map(str, [self._checkout, top, *self._shared_folders()])),
        }

    def _variables(self, folder: Path, top: Path) -> dict[str, str]:
        env = self._leading_to(top)
        return env | {
            # These keep a check from writing to the shared folders, or pointing an install at the copy.
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_NO_SYNC": "1",
            "PIP_DRY_RUN": "1",
            **({"CARGO_TARGET_DIR": str(folder / BUILT)} if "CARGO_TARGET_DIR" in env else {}),
            "GOFLAGS": f"{env.get('GOFLAGS', '')} -v".strip(),  # or go names no test that passed
        }


class Site(NamedTuple):
    folder: Path
    env: Mapping[str, str]
    junit: Path
    seconds: float

    def run(self, check: Check) -> Run:
        return results.observe(self.folder, check, self.seconds, self.junit, env=self.env)


class Copies:
    """Runs all the checks on a mixture, in their order: one may use what another built. Each runs once."""

    def __init__(
        self,
        scratch: Scratch,
        checks: Sequence[Check],
        mixtures: Mapping[str, Callable[[], Mixture]],
        step: Callable[[str], None],
    ) -> None:
        self._scratch, self._checks, self._mixtures, self._step = scratch, checks, mixtures, step
        self.done: dict[str, list[Run]] = {}

    def run(self, mixture: str, check: Check) -> Run:
        if mixture not in self.done:
            self._step(name := t(f"proof.step-{mixture}"))
            runs = []
            with self._scratch.holding(self._mixtures[mixture]()) as site:
                for one in self._checks:
                    self._step(f"{name}: {one.command}")
                    runs.append(site.run(one))
            self.done[mixture] = runs
        return self.done[mixture][self._checks.index(check)]


def sweep(checkout: Path) -> None:
    """Remove this checkout's copies. Only its one job makes any."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix(checkout)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _prefix(checkout: Path) -> str:
    return f"relay-copy-{hashlib.sha256(os.fsencode(checkout)).hexdigest()[:10]}-"


@contextmanager
def _folder(checkout: Path) -> Iterator[Path]:
    """A shell removes it once its input closes. After a kill, it first gives the check time to die."""
    with tempfile.TemporaryDirectory(prefix=_prefix(checkout), ignore_cleanup_errors=True) as name:
        remover = subprocess.Popen(
            [*process.shell('read _ || sleep 1; rm -rf "$1"'), "sh", name],
            env={key: value for key, value in os.environ.items() if key != job.VARIABLE},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield Path(name).resolve()
        finally:
            remover.communicate(b"\n")


def _without_environments(env: Mapping[str, str], top: Path) -> dict[str, str]:
    """With none of the user's Python environments in reach, an installer can only use one in the copy."""
    active = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
    folders = map(Path, env.get("PATH", "").split(os.pathsep))
    path = (str(one) for one in folders if one.is_relative_to(top) or not _is_venv(one.parent))
    kept = {name: value for name, value in env.items() if name not in active}
    return kept | {"PATH": os.pathsep.join(path), "PIP_REQUIRE_VIRTUALENV": "1"}


def _is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def _mirror_venv(original: Path, copy: Path, place: Callable[[str, str], object]) -> None:
    """A virtual environment with its own folders and scripts. `place` links or copies the packages' files.

    Installers replace files and never edit them, so `uv sync` in the copy leaves the original as it is.
    """
    spellings = re.compile(b"|".join(re.escape(os.fsencode(one)) for one in (original, original.resolve())))

    def place_file(source: str, target: str) -> None:
        in_package = f"site-packages{os.sep}" in source and not source.endswith(".pth")
        if in_package or os.path.getsize(source) > TEXT_BYTES:
            place(source, target)
            return
        content = Path(source).read_bytes()
        if b"\0" not in content:
            content = spellings.sub(lambda _: os.fsencode(copy), content)
        Path(target).write_bytes(content)
        shutil.copymode(source, target)

    shutil.copytree(original, copy, symlinks=True, copy_function=place_file)


def _put(content: bytes | Path, file: Path, top: Path) -> None:
    if not file.parent.resolve().is_relative_to(top):  # a tracked link leads out of the copy
        return
    with suppress(FileNotFoundError, FileExistsError, NotADirectoryError, IsADirectoryError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        if isinstance(content, bytes):
            file.write_bytes(content)
        else:
            shutil.copy(content, file, follow_symlinks=False)
