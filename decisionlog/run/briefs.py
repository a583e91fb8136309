"""The brief that a row vouches for, and the files that changed while it was in force."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from decisionlog.errors import InputError
from decisionlog.git.log import Commit
from decisionlog.readers.brief import LONGEST_BRIEF, Brief, read_brief_bytes
from decisionlog.readers.file_kinds import is_code
from decisionlog.run.diff import Diff, file_key
from decisionlog.run.evidence.preview import read_committed, read_final, read_on_disk
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.runs import Run
from decisionlog.trail.journal import Journal
from decisionlog.trail.packages import records_of
from decisionlog.trail.row import BEGAN_AT, BEGAN_WITH, Row, brief_of, field, field_items, output_hashes
from decisionlog.trail.watched import is_from_run

_LARGEST_FILE = 2 * LONGEST_BRIEF  # git may have lengthened its line ends


def brief_path(resolver: EvidenceResolver, row: Row) -> str:
    """Where the row's brief should be. Empty if the row names a file outside the folder of briefs."""
    root = resolver.root
    path = brief_of(row)
    folder = root.name(records_of(root, row.trail, path).briefs)
    if not path.startswith(f"{folder}/") or ".." in path.split("/"):
        return ""
    if row.trail.startswith(f"{root.name(root.archive)}/"):
        return f"{PurePosixPath(row.trail).parent}/briefs{path.removeprefix(folder)}"
    return path


def kept_brief(resolver: EvidenceResolver, row: Row) -> bytes | None:
    """The file as it is now, or the journal's copy if it has gone."""
    path = brief_path(resolver, row)
    if path.startswith("/"):
        return read_on_disk(resolver.root.audit, path, _LARGEST_FILE)
    return read_final(resolver, path, _LARGEST_FILE) if path else None


def recorded_brief(resolver: EvidenceResolver, row: Row) -> Brief | None:
    """The brief as it was recorded, whatever has become of its file."""
    for data in _versions(resolver, row):
        if data is not None and output_hashes(row).match(data):
            with suppress(InputError):
                return read_brief_bytes(data)
    return None


def committed_brief(resolver: EvidenceResolver, row: Row) -> bytes | None:
    """The file in the commit that added its row."""
    commit = resolver.commit_of(row)
    path = brief_path(resolver, row)
    return read_committed(resolver.repo, commit, path, _LARGEST_FILE) if resolver.repo and commit and path else None


def _versions(resolver: EvidenceResolver, row: Row) -> Iterator[bytes | None]:
    yield kept_brief(resolver, row)
    path = brief_path(resolver, row)
    if path and (journal := Journal.of(resolver.root.path)):
        yield read_on_disk(journal.copy_of(""), path, _LARGEST_FILE)
    yield committed_brief(resolver, row)


def changed_under_brief(diff: Diff, run: Run, next_run: Run | None) -> list[str]:
    """A branch may hold work from before the brief, and from runs after it."""
    assert run.brief_row
    commits = _commits_since(diff, run)
    later = _commits_since(diff, next_run) if next_run else []
    paths = {path for commit in commits if commit not in later for path in diff.paths_by_commit.get(commit.sha, ())}
    if next_run is None:
        by_products = set()
        if any(map(is_from_run, run.rows)):  # it commits all of the work, so the rest are logs and reports
            by_products = {path for path in diff.untracked if not is_code(path)}
        paths |= diff.uncommitted - by_products
    were_there = set(field_items(run.brief_row, BEGAN_WITH))
    return [path for path, file in diff.files.items() if path in paths and file_key(file) not in were_there]


def _commits_since(diff: Diff, run: Run) -> Sequence[Commit]:
    began_at = field(run.brief_row, BEGAN_AT) if run.brief_row else ""
    if began_at and began_at == diff.fork:
        return diff.commits
    for index, commit in enumerate(diff.commits):
        if commit.sha == began_at:
            return diff.commits[index + 1 :]
    # A rebase changes ids, and keeps the times of writing.
    return [commit for commit in diff.commits if run.start and commit.authored >= run.start]
