"""Stage trails for their reviewers, unless they hold a secret. A host's transcript is never staged."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions.restore import refuse_if_gone
from decisionlog.errors import InputError
from decisionlog.git.repo import Repo, open_repo
from decisionlog.readers.transcripts.read import holds_transcript
from decisionlog.redaction import secrets_by_line
from decisionlog.run.content.manifest import manifest_of
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import brief_of, output_of


class TrackResult(NamedTuple):
    """The names of the files that were staged, or where the secrets are that stopped it."""

    staged: list[str]
    secrets: list[str]
    left_out: list[tuple[str, str]]  # each file's name, and what it holds


def track_trails(trails: Sequence[tuple[ProjectPaths, Path]]) -> TrackResult:
    """Stage trails, each in its own project, with their output and marks, and the ledger if it has changed.

    One secret in a trail, its output or its marks, and nothing is staged.
    """
    result = TrackResult([], [], [])
    by_root: dict[ProjectPaths, list[Path]] = {}
    for root, path in dict.fromkeys(trails):
        files = _without_transcripts(root, path, result)
        result.secrets.extend(_secrets_in(root, files))
        by_root.setdefault(root, []).extend(files)
    if result.secrets:
        return result
    with ExitStack() as stack:
        repos = {root: _repo_of(root, files, stack) for root, files in by_root.items()}
        for root, files in by_root.items():
            ledger = _ledger_to_stage(root, repos[root], files, result)
            names = list(dict.fromkeys(map(root.name, files + ledger)))
            repos[root].stage(names)
            result.staged.extend(names)
    return result


def files_to_share(root: ProjectPaths, path: Path) -> tuple[list[str], list[str]]:
    """The names of a trail's own files that `track` would stage, and where the secrets are in them."""
    files = _without_transcripts(root, path, TrackResult([], [], []))
    return list(map(root.name, files)), list(_secrets_in(root, files))


def _without_transcripts(root: ProjectPaths, path: Path, result: TrackResult) -> list[Path]:
    files = []
    for file in _files_of(root, path):
        if not holds_transcript(file):
            files.append(file)
        elif file == path:
            raise InputError(
                f"Nothing was staged, because {root.name(path)} holds an agent's transcript. "
                "Share its rows with `declog report` or `declog publish`."
            )
        else:
            result.left_out.append((root.name(file), "an agent's transcript"))
    return files


def _ledger_to_stage(root: ProjectPaths, repo: Repo, files: list[Path], result: TrackResult) -> list[Path]:
    """The ledger goes with the rows that it rules on. A secret in it, which no one can remove, holds back no trail."""
    ledger = root.ledger_path
    name = root.name(ledger)
    if ledger in files or not ledger.is_file() or ledger.is_symlink():
        return []
    if name in repo.tracked and name not in repo.dirty:
        return []
    if place := next(_secrets_in(root, [ledger]), None):
        result.left_out.append((name, f"what looks like a secret at {place}"))
        return []
    return [] if name.startswith("/") else [ledger]


def _files_of(root: ProjectPaths, path: Path) -> list[Path]:
    """A trail, the output, manifests and briefs that its rows cite, and its marks."""
    refuse_if_gone(root, path)
    rows = read_trail(path, root.name(path)).rows
    cited = {*map(output_of, rows), *map(manifest_of, rows), *map(brief_of, rows)}
    kept = (file for folder in (root.output, root.briefs) for file in (folder / slug(path.name)).glob("*"))
    output = [file for file in sorted(kept) if root.name(file) in cited]
    # Marks that were made from another checkout may have a file of their own, with six hex digits in its name.
    from_elsewhere = root.marks_dir.glob(f"{glob.escape(slug(path.name))}.{'[0-9a-f]' * 6}.tsv")
    others = (*output, root.marks_dir / f"{slug(path.name)}.tsv", *sorted(from_elsewhere))
    return [path, *(file for file in others if file.is_file() and not file.is_symlink())]


def _secrets_in(root: ProjectPaths, paths: list[Path]) -> Iterator[str]:
    for path in paths:
        text = path.read_bytes().decode("utf-8", "replace")
        kinds = {found.line: found.kind for found in secrets_by_line(text)}
        for line, kind in kinds.items():
            yield f"{root.name(path)}:{line} ({kind})"


def _repo_of(root: ProjectPaths, paths: list[Path], stack: ExitStack) -> Repo:
    repo = stack.enter_context(open_repo(root.path))
    outside = [path for path in paths if repo is None or root.name(path).startswith("/")]
    if repo is None or outside:
        raise InputError(f"{root.name(outside[0])} is in no git repository. Share it with `declog report` instead.")
    return repo
