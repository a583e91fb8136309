"""Follow a cited commit through a rebase, an amend or a squash."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from decisionlog.evidence.lost_commits import Citation, LostCommits, key_of
from decisionlog.evidence.pointers import Pointer, find_pointers, parsed_pointers
from decisionlog.git.log import Commit
from decisionlog.git.repo import Repo
from decisionlog.history.rewrite_signs import RewriteSigns
from decisionlog.history.successors import Rewrite, Successors
from decisionlog.history.trail_history import TrailHistory
from decisionlog.trail.row import Row

_HEX = re.compile("[0-9a-f]{7}")


class _OfTrail(NamedTuple):
    """What became of the commits that one trail cites."""

    rewrites: dict[str, Rewrite]  # by `key_of` their ids
    squashes: set[str]  # the commits that may hold several of them
    last_squashed_line: int  # of the last row that cites one whose files are gone; 0 if there is none


class Rewrites:
    """Nothing is worked out for a trail until one of its commits is not in HEAD's history."""

    def __init__(self, repo: Repo, history: TrailHistory, audit: str) -> None:
        self._repo = repo
        self._history = history
        self._ancestry = repo.ancestry
        self._signs = RewriteSigns(repo, self._ancestry, history, audit)
        self._trails: dict[str, _OfTrail] = {}
        self._squashes: dict[frozenset[str], set[str]] = {}
        self.successors = Successors(repo, self._ancestry)

    def of(self, row: Row, id: str) -> Rewrite | None:
        """What became of a commit that the row cites. None if nothing shows that it was rewritten."""
        sha = self._repo.commit(id)
        if not self._repo.head or (sha and sha in self._ancestry):
            return None
        return self._of_trail(row.trail).rewrites.get(key_of(id))

    def now(self, row: Row, id: str) -> str | None:
        """The full id of what the commit became, or else of the commit itself."""
        rewrite = self.of(row, id)
        if rewrite and rewrite.became:
            return rewrite.became
        return self._repo.commit(id)

    def successors_of(self, rows: Sequence[Row]) -> set[str]:
        """What the rewritten commits that these rows cite became."""
        rewrites = (self.of(citation.row, citation.id) for citation in _citations(rows))
        return {rewrite.became for rewrite in rewrites if rewrite and rewrite.became}

    def was_squashed(self, row: Row) -> bool:
        """Whether the files as the row saw them may have been in a commit that was squashed."""
        found = self._of_trail(row.trail)
        if row.line <= found.last_squashed_line:
            return True
        holder = self._signs.holder(row)
        later = [commit for commit in self._signs.work_after(row) if self._signs.is_by_writer(commit, row)]
        return any(self.is_squash(commit, frozenset([row.trail])) for commit in later if holder in (None, commit))

    def is_squash(self, commit: Commit, trails: frozenset[str]) -> bool:
        """Going by its message, and by what became of the commits that these trails cite."""
        if trails not in self._squashes:
            self._squashes[trails] = {sha for name in trails for sha in self._of_trail(name).squashes}
        return commit.sha in self._squashes[trails] or self._signs.says_squashed(commit)

    def says_squashed(self, sha: str) -> bool:
        """Going by the commit's message and its committer alone."""
        commit = self._ancestry.get(sha)
        return commit is not None and self._signs.says_squashed(commit)

    def head_at(self, row: Row, time: datetime) -> Commit | None:
        """What the writer's last commit before this time became, if it was rewritten after the row."""
        return self._signs.last_rewritten(row, time)

    def _of_trail(self, name: str) -> _OfTrail:
        if name not in self._trails:
            trail = self._history.trailset.by_name.get(name)
            rows = trail.rows if trail else []
            self._trails[name] = self._follow(list(_citations(rows)))
        return self._trails[name]

    def _follow(self, citations: list[Citation]) -> _OfTrail:
        originals = {citation.key: self._repo.commit(citation.id) for citation in citations}
        rewrites: dict[str, Rewrite] = {}
        # A shallow clone lacks commits for a plainer reason.
        if not self._repo.shallow:
            lost = [citation for citation in citations if originals[citation.key] is None]
            rewrites = LostCommits(self._signs, lost).rewrites
        successors = self.successors.of(filter(None, originals.values()))
        rewrites |= {key: successors[sha] for key, sha in originals.items() if sha and sha in successors}
        squashed = {key: rewrite for key, rewrite in rewrites.items() if rewrite.is_squash}
        squashes = {sha for rewrite in squashed.values() for sha in (rewrite.became, *rewrite.among) if sha}
        lines = (citation.row.line for citation in citations if citation.sure and citation.key in squashed)
        return _OfTrail(rewrites, squashes, max(lines, default=0))


def commits_in_prose(row: Row) -> list[Pointer]:
    """The commits that a row names outside its evidence cell."""
    prose = f"{row.decision}; {row.why}; {row.result}"
    if not _HEX.search(prose):
        return []
    return [pointer for pointer in find_pointers(prose) if pointer.kind == "commit"]


def _citations(rows: Sequence[Row]) -> Iterator[Citation]:
    for previous, row in zip([None, *rows], rows, strict=False):
        cited = parsed_pointers(row.evidence) if _HEX.search(row.evidence) else []
        in_prose = [pointer._replace(sure=False) for pointer in commits_in_prose(row)]
        for pointer in (*cited, *in_prose):
            if pointer.kind != "commit":
                continue
            if pointer.range_start:
                yield Citation(pointer.range_start, row, pointer.sure, starts_range=True, previous=previous)
            if pointer.target != pointer.range_start:
                yield Citation(pointer.target, row, pointer.sure, starts_range=False, previous=previous)
