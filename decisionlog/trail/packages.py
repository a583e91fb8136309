"""The trails that a monorepo's packages keep in `.audit` folders of their own."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from decisionlog.git.layout import files_in_folders
from decisionlog.regex import Regex
from decisionlog.trail.paths import ProjectPaths, tsv_files

_AUDIT = ".audit"

# A trail below one of these is a sample or another project's, and records no work done here.
_NOT_OWN_WORK = Regex(
    r"[_.]*(?:tests?|specs?|test[-_]?data|(?:test[-_]?)?fixtures?|snapshots?|golden|mocks?|examples?|samples?|templates?"
    r"|vendor(?:ed|s)?|(?:third|3rd)[-_]?party|externals?|deps|node_modules|site-packages|venv)_*",
    re.IGNORECASE,
)


def package_trails(root: ProjectPaths) -> list[Path]:
    """None where `DECLOG_DIR` has chosen the one folder to read."""
    if root.audit != root.path / _AUDIT:
        return []
    names = [name for name in files_in_folders(root.path, _AUDIT) if package_of(name)]
    folders = dict.fromkeys((root.path / name).parent for name in names)
    return [path for folder in folders for path in tsv_files(folder)]


def all_trails(root: ProjectPaths) -> list[Path]:
    """The root's own trails, then its packages'."""
    return root.trails() + package_trails(root)


def package_marks(trails: Sequence[Path]) -> list[Path]:
    """The files of marks that these packages' trails have beside them."""
    folders = dict.fromkeys(trail.parent for trail in trails)
    return [path for folder in folders for path in tsv_files(folder / "reviews")]


def package_of(name: str) -> str:
    """The package whose `.audit` folder holds this path from the root. Empty for any other path."""
    package, found, _ = name.partition(f"/{_AUDIT}/")
    if not found or name.startswith("/"):
        return ""
    if any(map(_NOT_OWN_WORK.fullmatch, PurePosixPath(package).parts)):
        return ""
    return package


def records_of(root: ProjectPaths, trail: str, output: str) -> ProjectPaths:
    """The paths under which a trail's kept output counts: its package's if it lies there, else the root's."""
    package = package_of(trail)
    if package and package_of(output) == package:
        return root._replace(audit=root.path / package / _AUDIT)
    return root
