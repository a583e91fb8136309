"""Where the files are: the root, `.audit/`, and what a TRAIL argument names."""

import os
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

from decisionlog.errors import InputError, SystemFault

LOOSE_TRAILS = ("decisions.tsv", "decision.tsv", "docs/decisions.tsv")

FileKind = Literal["trail", "ledger", "marks"]


class ProjectPaths(NamedTuple):
    """A project's root folder and its `.audit` folder, and the paths inside them."""

    path: Path
    audit: Path

    @property
    def ledger_path(self) -> Path:
        return self.audit / "approved" / "decisions.tsv"

    @property
    def marks_dir(self) -> Path:
        return self.audit / "reviews"

    @property
    def output(self) -> Path:
        return self.audit / "output"

    @property
    def briefs(self) -> Path:
        return self.audit / "briefs"

    @property
    def transcripts(self) -> Path:
        return self.audit / "transcripts"

    @property
    def archive(self) -> Path:
        return self.audit / "archive"

    @property
    def config(self) -> Path:
        return self.audit / "config.toml"

    @property
    def allowed_signers(self) -> Path:
        return self.audit / "allowed_signers"

    def marks_file(self, trail: str) -> Path:
        """Where the marks on a trail go. Those on a branch that has no trail share one file."""
        return self.marks_dir / f"{slug(trail) or 'changes'}.tsv"

    def name(self, path: Path) -> str:
        """The path from the root, or the absolute path of a file outside it."""
        absolute = os.path.abspath(path)
        inside = os.path.join(self.path, "")
        if absolute.startswith(inside) and absolute != inside:
            return absolute.removeprefix(inside).replace(os.sep, "/")  # the usual case, and pathlib is slow
        path = Path(absolute)
        for spelling in (path, Path(os.path.realpath(path.parent)) / path.name):
            if spelling.is_relative_to(self.path):
                return spelling.relative_to(self.path).as_posix()
        return path.as_posix()

    def to_write(self, trail: str) -> Path:
        if is_path(trail):
            return Path(os.path.abspath(trail))
        if not _is_slug(trail):
            raise InputError(
                f"{trail!r} does not name a trail. Give a path, or a slug of letters, digits, "
                "'.', '_' and '-' that starts with a letter or digit."
            )
        return self.audit / f"{trail}.tsv"

    def to_read(self, trail: str) -> Path:
        """As `to_write`, but also any existing file, a path from the root, or an archived slug."""
        given = Path(os.path.abspath(trail))
        if is_path(trail):
            choices = [given, self.path / trail]
        elif _is_slug(trail):
            loose = [self.path / name for name in LOOSE_TRAILS if Path(name).stem == trail]
            archived = [path for path in reversed(self.archived()) if path.stem == trail]
            choices = [self.audit / f"{trail}.tsv", given, *loose, *archived]
        else:
            choices = [given]
        return next((path for path in choices if os.path.isfile(path)), choices[0])

    def trails(self) -> list[Path]:
        """The trails that a command reads when none is named."""
        loose = [self.path / name for name in LOOSE_TRAILS]
        return list(dict.fromkeys(tsv_files(self.audit) + [path for path in loose if path.is_file()]))

    def archived(self) -> list[Path]:
        return [path for year in sorted(self.archive.glob("*")) for path in tsv_files(year)]

    def kind(self, name: str) -> FileKind:
        """What a file is, going by its path."""
        # Case is ignored because macOS and Windows ignore it.
        path = os.path.realpath(self.path / name).lower()
        if path == os.path.realpath(self.ledger_path).lower():
            return "ledger"
        if path.startswith(os.path.realpath(self.marks_dir).lower() + os.sep):
            return "marks"
        return "trail"


def find_root(start: Path | None = None) -> ProjectPaths:
    try:
        here = Path(os.path.realpath(start or Path.cwd()))
    except FileNotFoundError:
        raise InputError("The current folder no longer exists. Change to one that does.") from None
    path = find_project_root(here) or here
    chosen = os.environ.get("DECLOG_DIR")
    if chosen:
        return ProjectPaths(path, Path(os.path.realpath(chosen)))
    return ProjectPaths(path, path / ".audit")


def find_project_root(folder: Path) -> Path | None:
    upward = [folder, *folder.parents]
    in_git = next((path for path in upward if os.path.exists(path / ".git")), None)
    return in_git or next((path for path in upward if os.path.isdir(path / ".audit")), None)


def tsv_files(folder: Path) -> list[Path]:
    # `glob` would take a folder that it may not read for an empty one.
    if os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK):
        raise SystemFault(f"Cannot read the folder {folder}: permission denied. Check its owner and permissions.")
    return sorted(path for path in folder.glob("*.[tT][sS][vV]") if path.is_file() and path.name[0] != ".")


def is_path(trail: str) -> bool:
    return "/" in trail or os.sep in trail or trail.lower().endswith(".tsv")


def slug(name: str) -> str:
    return Path(name).stem


def _is_slug(text: str) -> bool:
    # Combining marks count as letters: many scripts cannot spell a word without them.
    return text[:1].isalnum() and all(c in "._-" or unicodedata.category(c)[0] in "LMN" for c in text)
