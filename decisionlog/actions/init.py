"""Set a repository up, and stage a trail for its reviewers."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.git.repo import open_repo
from decisionlog.redaction import find_secret
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import output_of

_IGNORE = """\
# All else here stays on this machine. `declog track` stages one trail with its output and reviews.
/*
!/.gitignore
!/.gitattributes
!/config.toml
!/log.sh
!/approved/
"""
_ATTRIBUTES = """\
*.tsv text eol=lf
log.sh text eol=lf
# Kept output is hashed, so git must not touch its line ends.
output/** -text
"""
_CONFIG = """\
# Every setting is optional.

[rules]
# A rule's level is "error", "warning", "note" or "off".
# unsupported = "note"

[context]
# How many of a task's rows `declog context --task` prints.
# last = 5
"""


def packaged(package: str, name: str) -> str:
    return files(f"decisionlog.{package}").joinpath(name).read_text("utf-8")


def starter_files(root: ProjectPaths, action: str | None) -> dict[Path, str]:
    """With `action`, the workflow that uses it too."""
    texts = {".gitignore": _IGNORE, ".gitattributes": _ATTRIBUTES, "config.toml": _CONFIG}
    found = {root.audit / name: text for name, text in texts.items()}
    found[root.audit / "log.sh"] = packaged("actions", "log.sh")
    if action:
        workflow = packaged("actions", "workflow.yml").replace("@ACTION@", action)
        found[root.path / ".github/workflows/declog.yml"] = workflow
    return found


def create(path: Path, text: str) -> bool:
    """Write the file unless something has its name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return True
    return False


def ledger_is_ignored(root: ProjectPaths) -> bool:
    name = root.name(root.ledger_path)
    with open_repo(root.path) as repo:
        return bool(repo and not name.startswith("/") and repo.ignored([name]))


def belongings(root: ProjectPaths, path: Path) -> list[Path]:
    """A trail, the output that its rows cite, and its reviews."""
    rows = read_trail(path, root.name(path)).rows
    cited = set(map(output_of, rows))
    output = [file for file in sorted((root.output / slug(path.name)).glob("*")) if root.name(file) in cited]
    others = (*output, root.marks_dir / f"{slug(path.name)}.tsv")
    return [path, *(file for file in others if file.is_file() and not file.is_symlink())]


def secrets_in(root: ProjectPaths, paths: list[Path]) -> Iterator[str]:
    for path in paths:
        with path.open(encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if kind := find_secret(line):
                    yield f"{root.name(path)}:{number} ({kind})"


def stage(root: ProjectPaths, paths: list[Path]) -> None:
    with open_repo(root.path) as repo:
        if repo is None or any(root.name(path).startswith("/") for path in paths):
            raise InputError(f"{root.name(paths[0])} is in no git repository. Share it with `declog report` instead.")
        options = ("--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        repo.run("--literal-pathspecs", "add", *options, lines=(f"{root.name(path)}\0" for path in paths))
