"""From a row to the changes that it made, and from a hunk back to its row."""

from collections.abc import Sequence

from decisionlog.changes.hunks import as_in_hunk, diff_lines
from decisionlog.changes.model import Hunk
from decisionlog.checks.run_changes import Diff
from decisionlog.evidence.resolver import EvidenceResolver, pointers_of
from decisionlog.git.log import describe
from decisionlog.trail.row import Row, is_watched

_MOST_COMMITS = 200  # that are searched for a hunk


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
