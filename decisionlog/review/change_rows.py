"""Changes to read: a run's, a row's or those since the last review, and the way from a hunk back to its row."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.git.log import describe
from decisionlog.readers.diff import FileChange, Hunk, as_in_hunk, diff_lines
from decisionlog.review.facts import ChangedFile, changed_file, reading_order
from decisionlog.review.review import Review
from decisionlog.run.diff import Diff
from decisionlog.run.evidence.resolver import EvidenceResolver, pointers_of
from decisionlog.text import plural
from decisionlog.trail.row import Row, is_watched

_MOST_COMMITS = 200  # that are searched for a hunk


class ListedFile(NamedTuple):
    """One file's change, and the run's changes that it is part of."""

    facts: ChangedFile
    change: FileChange
    run: Diff

    @property
    def is_uncommitted(self) -> bool:
        return self.change.path in self.run.uncommitted

    def row_of(self, hunk: Hunk) -> Row | None:
        return row_of_hunk(self.run, hunk)


class ChangeList(NamedTuple):
    """Files in the order to read them."""

    title: str
    files: list[ListedFile]


def whole_run(review: Review, trail: str) -> ChangeList:
    return _listed("the whole run", _files_of(*review.facts.content_of(trail).changes))


def since_review(review: Review, trail: str, changes: Sequence[FileChange]) -> ChangeList:
    runs = review.facts.content_of(trail).changes
    return _listed("since your last review", [(runs[-1], change) for change in changes])


def of_commits(review: Review, shas: Sequence[str]) -> ChangeList:
    diff = changes_in(review.project.resolver, [], shas)
    return _listed(f"{plural(len(shas), 'commit')} with no row", _files_of(diff))


def of_row(review: Review, row: Row) -> ChangeList | None:
    """All that the row's commits changed. None if it has no commit."""
    resolver = review.project.resolver
    shas = commits_of(resolver, row)
    if not shas:
        return None
    title = f"{plural(len(shas), 'commit')} of “{row.decision[:80]}”"
    files = _listed(title, _files_of(changes_in(resolver, [row], shas))).files
    # The row accounts for all of its commits' files, even those that it does not cite.
    return ChangeList(title, [file._replace(facts=file.facts._replace(rows=(row.id,))) for file in files])


def commits_of(resolver: EvidenceResolver, row: Row) -> list[str]:
    """The commits that the row cites, else the one that added it. A watched row's commit is only what it ran on."""
    pointers = () if is_watched(row) else pointers_of(row)
    cited = [sha for pointer in pointers for sha in resolver.commits_covered(row, pointer)]
    return list(dict.fromkeys(cited or filter(None, [resolver.commit_of(row)])))


def changes_in(resolver: EvidenceResolver, rows: Sequence[Row], shas: Sequence[str]) -> Diff:
    """What these commits changed, taken together."""
    assert resolver.repo and shas
    described = describe(resolver.repo, shas)
    commits = sorted((described[sha] for sha in shas if sha in described), key=lambda commit: commit.committed)
    return Diff(resolver, rows, commits, end=shas[-1])


def row_of_hunk(changes: Diff, hunk: Hunk) -> Row | None:
    """The row of the commit that wrote the hunk. Otherwise the last that cites its lines, or at least its file."""
    rows = changes.rows_for(hunk.path)[::-1]
    sha = _commit_of_hunk(changes, hunk)
    by_commit = [row for row in rows if sha in commits_of(changes.resolver, row)]
    lines = range(hunk.line, hunk.line + hunk.text.count("\n"))
    by_line: list[Row] = []
    by_file: list[Row] = []
    for row in rows:
        for evidence in changes.resolver.evidence(row):
            if evidence.path == hunk.path:
                overlaps = any(first < lines.stop and last >= lines.start for first, last in evidence.pointer.lines)
                (by_line if overlaps else by_file).append(row)
    naming = [row for row in by_commit if row in by_line + by_file]
    return next(iter(naming + by_commit + by_line + by_file), None)


def _commit_of_hunk(changes: Diff, hunk: Hunk) -> str | None:
    wanted = {line for line in hunk.text.split("\n") if line.startswith(("+", "-")) and line[1:].strip()}
    touching = [commit for commit in changes.commits if hunk.path in changes.paths_by_commit.get(commit.sha, ())]
    for commit in reversed(touching[-_MOST_COMMITS:]):
        file = Diff(changes.resolver, (), [commit], end=commit.sha).files.get(hunk.path)
        if file and any(as_in_hunk(line) in wanted for line in diff_lines(file)):
            return commit.sha
    return None


def _files_of(*runs: Diff) -> list[tuple[Diff, FileChange]]:
    return [(run, change) for run in runs for change in run.files.values()]


def _listed(title: str, changes: Sequence[tuple[Diff, FileChange]]) -> ChangeList:
    files = [ListedFile(changed_file(run, change), change, run) for run, change in changes]
    return ChangeList(title, sorted(files, key=lambda file: reading_order(file.facts)))
