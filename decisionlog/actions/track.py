"""Stage a trail for its reviewers, unless it holds a secret. A host's transcript is never staged."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from decisionlog.content.manifest import manifest_of
from decisionlog.errors import InputError
from decisionlog.git.repo import open_repo
from decisionlog.redaction import find_secret
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import output_of
from decisionlog.transcripts.read import holds_transcript


class TrackResult(NamedTuple):
    """The files that were staged, or where the secrets are that stopped it."""

    staged: list[Path]
    secrets: list[str]
    transcripts: list[Path]  # left out, since they hold an agent's prompts and messages


def track_trail(root: ProjectPaths, path: Path) -> TrackResult:
    """Stage a trail with its output and marks. One secret in any of them, and nothing is staged."""
    files = _files_of(root, path)
    transcripts = [file for file in files if holds_transcript(file)]
    if path in transcripts:
        raise InputError(
            f"Nothing was staged, because {root.name(path)} holds an agent's transcript. "
            "Share its rows with `declog report` or `declog publish`."
        )
    files = [file for file in files if file not in transcripts]
    secrets = list(_secrets_in(root, files))
    if secrets:
        return TrackResult([], secrets, transcripts)
    _stage(root, files)
    return TrackResult(files, [], transcripts)


def _files_of(root: ProjectPaths, path: Path) -> list[Path]:
    """A trail, the output and manifests that its rows cite, and its marks."""
    rows = read_trail(path, root.name(path)).rows
    cited = {*map(output_of, rows), *map(manifest_of, rows)}
    output = [file for file in sorted((root.output / slug(path.name)).glob("*")) if root.name(file) in cited]
    others = (*output, root.marks_dir / f"{slug(path.name)}.tsv")
    return [path, *(file for file in others if file.is_file() and not file.is_symlink())]


def _secrets_in(root: ProjectPaths, paths: list[Path]) -> Iterator[str]:
    for path in paths:
        with path.open(encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if kind := find_secret(line):
                    yield f"{root.name(path)}:{number} ({kind})"


def _stage(root: ProjectPaths, paths: list[Path]) -> None:
    with open_repo(root.path) as repo:
        if repo is None or any(root.name(path).startswith("/") for path in paths):
            raise InputError(f"{root.name(paths[0])} is in no git repository. Share it with `declog report` instead.")
        repo.stage(root.name(path) for path in paths)
