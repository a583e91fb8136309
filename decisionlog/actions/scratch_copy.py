"""A copy of the work tree in which commands run as they do in the original, and which is always removed."""

import os
import re
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import SystemFault
from decisionlog.git import scratch
from decisionlog.git.repo import Repo

MAX_IGNORED_BYTES = 2 * 1024**3  # for each ignored file or folder

_NEVER_COPIED = (".git", "__pycache__")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
# Where a virtual environment spells out its own path, or that of a project installed with `pip install -e`.
_HOLD_PATHS = ("bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py")
_LARGEST_SCRIPT = 1024 * 1024


class ScratchCopy(NamedTuple):
    """The copy's root, and the environment for the commands that run in it."""

    path: Path
    environment: dict[str, str]


@contextmanager
def scratch_copy(repo: Repo) -> Iterator[ScratchCopy]:
    """Ignored folders such as node_modules are copied too. Through a link, a command could change the originals."""
    with _exiting_on_signals(), tempfile.TemporaryDirectory(prefix="declog-") as parent:
        path = Path(os.path.realpath(parent)) / repo.root.name
        if path.is_relative_to(repo.root):
            raise SystemFault("TMPDIR is inside the repository")
        scratch.clone_without_files(repo, path)
        copier = _Copier(repo, path)
        copier.copy_folder(repo.root, path)
        environment = {name: copier.relocated(value) for name, value in scratch.detached_environment().items()}
        # An editable install elsewhere leads back to the original, so the copy's packages must be found first.
        search_path = [environment.get("PYTHONPATH", ""), *_python_folders(repo, path)]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        yield ScratchCopy(path, environment)


class _Copier:
    """Copies files, and points the links and virtual environments among them at the copy."""

    def __init__(self, repo: Repo, copy: Path) -> None:
        self._root = repo.root
        self._copy = copy
        self._root_in_text = re.compile(re.escape(str(repo.root)) + r"(?![^/:\s'\"])")
        ignored = (repo.root / name for name in scratch.ignored_entries(repo))
        self._too_large = {path for path in ignored if _is_too_large(path)}

    def relocated(self, text: str) -> str:
        """The text, with the copy's path wherever it has the original's."""
        return self._root_in_text.sub(lambda match: str(self._copy), text)

    def copy_folder(self, source: Path, target: Path) -> None:
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            if entry.name in _NEVER_COPIED or entry in self._too_large:
                continue
            mode = entry.lstat().st_mode
            if stat.S_ISLNK(mode):
                (target / entry.name).symlink_to(self._link_target(entry))
            elif stat.S_ISDIR(mode) and os.access(entry, os.R_OK | os.X_OK):
                self.copy_folder(entry, target / entry.name)
            elif stat.S_ISREG(mode) and os.access(entry, os.R_OK):
                shutil.copy2(entry, target / entry.name)
        if (source / "pyvenv.cfg").is_file():
            self._relocate_virtual_environment(target)

    def _link_target(self, link: Path) -> str:
        written = os.readlink(link)
        absolute = os.path.normpath(link.parent / written)
        if Path(absolute).is_relative_to(self._root) and not os.path.isabs(written):
            return written
        return self.relocated(absolute)

    def _relocate_virtual_environment(self, folder: Path) -> None:
        for pattern in _HOLD_PATHS:
            for file in folder.glob(pattern):
                if file != file.resolve() or not file.is_file() or file.stat().st_size > _LARGEST_SCRIPT:
                    continue
                text = os.fsdecode(file.read_bytes())
                if "\0" not in text and self.relocated(text) != text:
                    file.write_bytes(os.fsencode(self.relocated(text)))


def _is_too_large(path: Path) -> bool:
    size = path.lstat().st_size
    if not path.is_symlink():
        for folder, _, names in os.walk(path):
            size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
            if size > MAX_IGNORED_BYTES:
                break
    return size > MAX_IGNORED_BYTES


def _python_folders(repo: Repo, copy: Path) -> list[str]:
    """The folders that editable installs of the repository's projects would import from."""
    manifests = [Path(name) for name in repo.tracked if name.endswith(_PYTHON_MANIFESTS)]
    projects = sorted({copy / manifest.parent for manifest in manifests}, key=lambda path: (len(path.parts), path))
    return [str(project / "src" if (project / "src").is_dir() else project) for project in projects]


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Turn a request to stop into an ordinary exit, so that the copy is removed."""
    wanted = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) == signal.SIG_DFL]
    for number in wanted:
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in wanted:
            signal.signal(number, signal.SIG_DFL)
