"""A copy of the work tree that runs its own code, leaves the original alone, and is always removed."""

import fcntl
import os
import re
import shutil
import stat
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from decisionlog.config import ProofSettings
from decisionlog.errors import SystemFault
from decisionlog.git import scratch
from decisionlog.git.repo import Repo
from decisionlog.process import Finished, Launch, cleaning_up_if_killed, run_to_end
from decisionlog.proof.isolation import confined, is_withheld, without_credentials
from decisionlog.readers.diff import MAX_FILE_BYTES
from decisionlog.readers.file_kinds import kind_of
from decisionlog.readers.gates.runner_settings import is_manifest, is_test_setting, with_test_settings

MAX_IGNORED_BYTES = 2 * 1024**3  # for each ignored file or folder, apart from the dependencies in it
MAX_COPIED_DEPENDENCY_BYTES = 32 * 1024**2  # the files beyond this are linked

_PREFIX = "declog-copy-"
# Go, for one, leaves folders that their owner may not write to.
_REMOVE = 'rm -rf -- "$1" || { find "$1" -type d -exec chmod u+rwx {} \\; ; sleep 1; rm -rf -- "$1"; }'
_REMOVAL_SECONDS = 2  # how long it is waited for
_DEPENDENCY_FOLDERS = ("node_modules", "site-packages", "vendor", "Pods", ".yarn")
_PACKAGE_STORES = (".pnpm", ".store", ".bun")
# A folder with one of these holds a cache, or a build that is tied to the original's path.
_BUILD_MARKERS = ("CACHEDIR.TAG", ".rustc_info.json", "CMakeCache.txt", "meson-info")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
# Where a virtual environment spells out its own path, or that of a project installed with `pip install -e`.
_HOLD_PATHS = ("bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py")
_LARGEST_SCRIPT = 1024 * 1024


class ScratchCopy:
    """The code of one version with the tests of another, for as long as the `with` block lasts.

    `code_from` and `tests_from` are commits. None means the work tree, with its uncommitted edits.
    Ignored files, installed dependencies among them, always come from the work tree.
    A copy that is `for_trials` will run broken code, so it gets only the credentials that those settings name.
    """

    path: Path
    workspace: Path  # beside the copy, for a runner's plugins and reports

    def __init__(
        self,
        repo: Repo,
        *,
        code_from: str | None = None,
        tests_from: str | None = None,
        for_trials: ProofSettings | None = None,
    ) -> None:
        self.original = repo.root
        self.is_confined = False  # whether commands run with no network, and can write only here
        self._for_trials = for_trials
        self._repo = repo
        self._code_from = code_from
        self._tests_from = tests_from

    def __enter__(self) -> Self:
        if Path(tempfile.gettempdir()).resolve().is_relative_to(self._repo.root):
            raise SystemFault("TMPDIR is inside the repository")
        with ExitStack() as stack:
            folder = stack.enter_context(_temporary_folder())
            self.workspace = folder
            self.path = folder / "tree" / self._repo.root.name
            self.path.parent.mkdir()
            scratch.clone_without_files(self._repo, self.path)
            self._copier = _Copier(self._repo, self.path, self._for_trials)
            self._copier.copy_tree()
            self._take_versions()
            self.environment = self._prepare_environment(folder)
            self._removal = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._removal.close()

    def command(self, line: str, seconds: float, variables: Mapping[str, str] | None = None) -> Launch:
        """A shell's command line, made to run in the copy. `variables` are added to `environment`."""
        environment = {**self.environment, **(variables or {})}
        launch = Launch.of_gate(self._copier.relocated(line), self.path, environment, seconds)
        return launch._replace(words=confined(launch.words, self.workspace)) if self.is_confined else launch

    def run(self, line: str, seconds: float, variables: Mapping[str, str] | None = None) -> Finished:
        """Run it unseen, and leave no process behind. A request to stop raises `KeyboardInterrupt`."""
        launch = self.command(f"exec 1>&2; {line}", seconds, variables)._replace(answer_limit=0)
        with run_to_end(launch) as finished:
            if finished.stop_signal:
                raise KeyboardInterrupt
            return finished

    def write(self, path: str, data: bytes | None) -> None:
        """Replace a file of the copy, or with None, remove it."""
        file = self.path / path
        if not file.parent.resolve().is_relative_to(self.path):
            raise SystemFault(f"{path} lies behind a link that leads out of the project")
        mode = file.stat().st_mode if file.is_file() else 0o644
        file.unlink(missing_ok=True)  # it may be a link to the original
        if data is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(mode)

    def _take_versions(self) -> None:
        repo = self._repo
        commits = [commit for commit in (self._code_from, self._tests_from) if commit]
        changed = {path for commit in commits for path in (*repo.changed_since(commit), *repo.untracked)}
        tests = {path for path in changed if kind_of(path) == "test" or is_test_setting(path)}
        manifests = set(filter(is_manifest, changed))
        if self._code_from:
            code = (changed - tests) | manifests
            self._restore(self._code_from, code, removable=code)
        if self._tests_from:
            tests -= manifests
            # A new helper or fixture stays: it runs no test by itself, and the new code may import it.
            removable = {path for path in tests if is_test_setting(path) or kind_of(Path(path).name) == "test"}
            self._restore(self._tests_from, tests, removable)
        for path in manifests:
            self._take_test_settings(path)

    def _restore(self, commit: str, paths: set[str], removable: set[str]) -> None:
        """Give the paths the commit's contents. Of those that it lacks, the removable ones are deleted."""
        held = {path for path in paths if self._repo.at(commit, path)}
        for path in removable - held:
            file = self.path / path
            # Through a link, a removal could land outside the copy.
            if file.parent == file.parent.resolve() and (file.is_symlink() or file.is_file()):
                file.unlink()
        scratch.restore(self.path, commit, sorted(held))

    def _take_test_settings(self, path: str) -> None:
        """A manifest holds both: its dependencies go with the code, and its test sections with the tests."""
        file = self.path / path
        if file != file.resolve() or not file.is_file():
            return
        settings = b""
        if self._tests_from is None:
            with suppress(FileNotFoundError):
                settings = (self._repo.root / path).read_bytes()
        elif blob := self._repo.at(self._tests_from, path):
            settings = self._repo.read(blob, MAX_FILE_BYTES)
        file.write_text(with_test_settings(path, file.read_text("utf-8-sig"), settings.decode("utf-8-sig")), "utf-8")

    def _prepare_environment(self, folder: Path) -> dict[str, str]:
        """This process's variables, with all that leads to the original or to a shared build folder redirected."""
        environment = {name: self._copier.relocated(value) for name, value in scratch.detached_environment().items()}
        if self._for_trials:
            environment = without_credentials(environment, self._for_trials)
        for name in ("python", "tmp"):
            (folder / name).mkdir()
        shutil.copyfile(Path(__file__).with_name("sitecustomize.txt"), folder / "python" / "sitecustomize.py")
        search_path = [str(folder / "python"), environment.get("PYTHONPATH", ""), *self._python_folders()]
        target = self.path / "target"
        if target.is_symlink():
            target = folder / "target"
        return environment | {
            "DECLOG_ORIGINAL": str(self._repo.root),
            "DECLOG_COPY": str(self.path),
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_NO_SYNC": "1",  # or `uv run` would install the copy into an environment that is kept elsewhere
            "CARGO_TARGET_DIR": str(target),
            "CARGO_BUILD_BUILD_DIR": str(target),
            "GOCACHE": str(folder / "go"),
            "npm_config_logs_dir": str(folder / "tmp"),
            "TMPDIR": str(folder / "tmp"),
        }

    def _python_folders(self) -> list[str]:
        """Where the repository's projects keep their packages, which must be found before any installed version."""
        manifests = [self.path / name for name in self._repo.tracked if name.endswith(_PYTHON_MANIFESTS)]
        projects = sorted({manifest.parent for manifest in manifests}, key=lambda path: (len(path.parts), path))
        return [str(project / "src" if (project / "src").is_dir() else project) for project in projects]


class _Copier:
    """Copies the work tree, and points the links and virtual environments in it at the copy."""

    def __init__(self, repo: Repo, copy: Path, for_trials: ProofSettings | None) -> None:
        self._for_trials = for_trials
        self._root = repo.root
        self._copy = copy
        self._root_in_text = re.compile(rf"(?<![\w./-]){re.escape(str(repo.root))}(?![^/:;\s'\"])")
        self._ignored = {str(repo.root / name) for name in repo.ignored_entries()}
        self._room_for_dependencies = MAX_COPIED_DEPENDENCY_BYTES

    def relocated(self, text: str) -> str:
        """The text, with the copy's path wherever it has the original's."""
        return self._root_in_text.sub(lambda match: str(self._copy), text)

    def copy_tree(self) -> None:
        self._copy_folder(self._root, self._copy, is_ignored=False, is_dependency=False)

    def _copy_folder(self, source: Path, target: Path, *, is_ignored: bool, is_dependency: bool) -> None:
        """A tree may hold a great many files, so each is handled by its directory entry, and never as a `Path`."""
        target.mkdir(exist_ok=True)
        with os.scandir(source) as entries:
            for entry in entries:
                ignored = is_ignored or entry.path in self._ignored
                if entry.name == ".git" or not (entry.is_symlink() or os.access(entry, os.R_OK)):
                    continue
                if not is_dependency and (entry.name == "__pycache__" or (ignored and _is_build_folder(entry))):
                    continue
                if ignored and not is_ignored and _is_too_large(Path(entry)):
                    continue
                if ignored and not is_dependency and self._is_withheld(Path(entry)):
                    continue
                dependency = ignored and _is_dependency(source.name, entry.name, is_dependency)
                copied = f"{target}/{entry.name}"
                if entry.is_symlink():
                    os.symlink(self._link_target(Path(entry)), copied)
                elif entry.is_dir() and os.access(entry, os.X_OK):
                    self._copy_folder(Path(entry), Path(copied), is_ignored=ignored, is_dependency=dependency)
                elif not entry.is_file():
                    continue
                elif dependency:
                    self._copy_or_link(entry, copied)
                else:
                    # Source gets the present time, so that no build takes the original's output for its own.
                    _copy_file(entry, copied, keeps_time=ignored)
        if (source / "pyvenv.cfg").is_file():
            self._relocate_virtual_environment(target)

    def _is_withheld(self, ignored: Path) -> bool:
        name = ignored.relative_to(self._root).as_posix()
        return self._for_trials is not None and ignored.is_file() and is_withheld(name, self._for_trials)

    def _copy_or_link(self, source: os.DirEntry[str], target: str) -> None:
        """Only files are linked, never folders. So adding, deleting or replacing one changes only the copy."""
        cost = max(source.stat().st_size, 16 * 1024)  # a small file takes about as long
        if cost <= self._room_for_dependencies:
            self._room_for_dependencies -= cost
            _copy_file(source, target, keeps_time=True)
            return
        try:
            os.link(source, target)  # node follows a symbolic link, and would look for imports beside the original
        except OSError:
            os.symlink(source, target)  # it is on another file system

    def _link_target(self, link: Path) -> str:
        written = os.readlink(link)
        absolute = os.path.normpath(link.parent / written)
        if Path(absolute).is_relative_to(self._root) and not os.path.isabs(written):
            return written
        return self.relocated(absolute)

    def _relocate_virtual_environment(self, folder: Path) -> None:
        for pattern in _HOLD_PATHS:
            for file in list(folder.glob(pattern)):
                if file.parent != file.parent.resolve() or not file.is_file() or file.stat().st_size > _LARGEST_SCRIPT:
                    continue
                text = os.fsdecode(file.read_bytes())
                if "\0" not in text and self.relocated(text) != text:
                    mode = file.stat().st_mode
                    file.unlink()  # it may be a link to the original
                    file.write_bytes(os.fsencode(self.relocated(text)))
                    file.chmod(mode)


def _copy_file(source: os.DirEntry[str], target: str, *, keeps_time: bool) -> None:
    """`shutil.copy` asks about each file six times, which for a small one takes longer than copying it."""
    status = source.stat()
    with open(source, "rb", buffering=0) as reader, open(target, "xb") as writer:
        shutil.copyfileobj(reader, writer)
        os.fchmod(writer.fileno(), stat.S_IMODE(status.st_mode))
    if keeps_time:
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _is_dependency(folder_name: str, name: str, parent_is_one: bool) -> bool:
    # Tools keep caches and generated code in folders such as node_modules/.vite, and rewrite them in place.
    if folder_name == "node_modules" and name.startswith("."):
        return name in _PACKAGE_STORES
    return parent_is_one or name in _DEPENDENCY_FOLDERS


def _is_build_folder(entry: os.DirEntry[str]) -> bool:
    if not os.path.isdir(entry) or os.path.exists(f"{entry.path}/pyvenv.cfg"):
        return False  # some tools tag a virtual environment as a cache
    return any(os.path.exists(f"{entry.path}/{marker}") for marker in _BUILD_MARKERS)


def _is_too_large(path: Path) -> bool:
    size = path.lstat().st_size
    if not path.is_symlink() and path.name not in _DEPENDENCY_FOLDERS:
        for folder, inner, names in os.walk(path):
            inner[:] = [name for name in inner if name not in _DEPENDENCY_FOLDERS]
            size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
            if size > MAX_IGNORED_BYTES:
                break
    return size > MAX_IGNORED_BYTES


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    """It may hold secrets. So it is removed however this process ends, or else when the next one is made."""
    for earlier in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        # A lock that is held is an OSError too: that copy is in use. An empty folder may be about to get its lock.
        with suppress(OSError), _locked(earlier, fcntl.LOCK_NB):
            if earlier.stat().st_uid == os.getuid() and any(earlier.iterdir()):
                _remove(earlier)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with _locked(folder), cleaning_up_if_killed(_REMOVE, str(folder)):
        try:
            yield folder
        finally:
            _remove(folder)


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    """A large tree can take a minute to remove, and nothing needs to wait for that."""
    words = ["/bin/sh", "-c", _REMOVE, "sh", str(folder)]
    quiet = subprocess.DEVNULL
    # In a session of its own, it goes on through a second Ctrl-C, and after this process has ended.
    shell = subprocess.Popen(words, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
    waiting = threading.Thread(target=shell.wait, daemon=True)
    waiting.start()
    waiting.join(_REMOVAL_SECONDS)
