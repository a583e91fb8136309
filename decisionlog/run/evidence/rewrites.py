"""What a cited commit became after a rebase, an amend or a squash."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from decisionlog.git.log import Commit
from decisionlog.git.repo import Repo
from decisionlog.regex import Regex
from decisionlog.run.evidence.pointers import Pointer, find_pointers, parsed_pointers
from decisionlog.run.history.rewrite_signs import RewriteSigns
from decisionlog.run.history.successors import Rewrite, Successors
from decisionlog.run.history.trail_history import TrailHistory
from decisionlog.trail.row import Row, is_watched
from decisionlog.trail.times import is_exact

_WORD = Regex(r"\w+")

_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdef", b"0" * 15)


class Citation(NamedTuple):
    """A row's mention of a commit."""

    id: str
    row: Row
    sure: bool  # False for hex digits that may be something else
    starts_range: bool
    previous: Row | None  # the row above

    @property
    def key(self) -> str:
        return key_of(self.id)


def key_of(id: str) -> str:
    """The same for a commit's short and full ids."""
    return id[:7]


class LostCommits:
    """Follows one trail's lost commits together, since each rebased commit stands for only one of them.

    `citations` are in the trail's order. An id with no sign of a rewrite is left out of `rewrites`.
    """

    def __init__(self, signs: RewriteSigns, citations: Sequence[Citation]) -> None:
        self._signs = signs
        self._first: dict[str, Citation] = {}
        for citation in sorted(citations, key=lambda each: (is_watched(each.row), not each.sure)):
            self._first.setdefault(citation.key, citation)
        self._watched = [citation for citation in citations if is_watched(citation.row)]
        self._watched_keys = {citation.key for citation in self._watched}
        self._rebased = {key: self._rebased_before(citation.row) for key, citation in self._first.items()}
        self._taken: set[Commit] = set()
        self.rewrites: dict[str, Rewrite] = {}

        for key, citation in self._first.items():
            holder = signs.holder(citation.row)
            if holder and signs.says_squashed(holder):
                self.rewrites[key] = self._squashed_into(citation, [holder])
        # The commit that a command ran on is usually one that another row cites, so it takes none for itself.
        rest = [each for key, each in self._first.items() if key not in self.rewrites and not is_watched(each.row)]
        self._pair([citation for citation in rest if citation.sure])
        self._pair([citation for citation in rest if not citation.sure])
        for key, citation in self._first.items():
            if key not in self.rewrites and (rewrite := self._unpaired(citation)):
                self.rewrites[key] = rewrite

    def _rebased_before(self, row: Row) -> list[Commit]:
        until = written_by(row)
        return self._signs.rewritten_before(row, until) if until else []

    def _free(self, citation: Citation) -> list[Commit]:
        """The rebased commits that it may stand for. A row cannot have cited the commit that added it."""
        holder = self._signs.holder(citation.row)
        return [commit for commit in self._rebased[citation.key] if commit not in self._taken and commit != holder]

    def _pair(self, citations: list[Citation]) -> None:
        """Give each id a rebased commit: the one that its row describes, else the newest before its row."""
        for citation in citations:
            if not citation.starts_range and (described := _described(citation.row, self._free(citation))):
                self._take(citation, described)
        paired = self._with_a_commit([citation for citation in citations if citation.key not in self.rewrites])
        for citation in reversed(paired):
            if free := self._free(citation):
                self._take(citation, free[-1])
        for citation in paired:
            if citation.starts_range and citation.key in self.rewrites:
                self._widen(citation)

    def _with_a_commit(self, citations: list[Citation]) -> list[Citation]:
        """Those for which a commit is left when earlier rows have had theirs. The others were squashed or dropped."""
        used: set[Commit] = set()
        found = []
        for citation in citations:
            if oldest := next((commit for commit in self._free(citation) if commit not in used), None):
                used.add(oldest)
                found.append(citation)
        return found

    def _take(self, citation: Citation, commit: Commit) -> None:
        self._taken.add(commit)
        self.rewrites[citation.key] = Rewrite(commit.sha)

    def _widen(self, start: Citation) -> None:
        """A range is taken to begin after the row above, but it may begin at any commit that no row accounts for."""
        rebased = self._rebased[start.key]
        index = [commit.sha for commit in rebased].index(self.rewrites[start.key].became or "")
        free = list(takewhile(lambda commit: commit not in self._taken, reversed(rebased[:index])))
        since = start.previous.time if start.previous else None
        first = rebased[index]
        for commit in free:
            if since is None or commit.authored > since:
                first = commit
        self.rewrites[start.key] = Rewrite(first.sha, among=tuple(commit.sha for commit in free))

    def _unpaired(self, citation: Citation) -> Rewrite | None:
        row = citation.row
        later = self._signs.work_after(row)
        if naming := [commit for commit in later if self._signs.names(commit, citation.id)]:
            return self._squashed_into(citation, naming[:1])
        if rebased := self._rebased[citation.key]:
            if is_watched(row):
                return Rewrite(rebased[-1].sha)
            if len(rebased) == 1 or rebased[-1] == self._signs.holder(row):
                return self._squashed_into(citation, rebased[-1:])
            return Rewrite(is_squash=True)
        own = [commit for commit in later if self._signs.is_by_writer(commit, row)]
        if marked := list(filter(self._signs.says_squashed, own)):
            return self._squashed_into(citation, marked)
        if own and self._looks_squashed(row, own):
            return self._squashed_into(citation, own)
        # A host may write another address on the squash than the one that is used here.
        if citation.key in self._watched_keys or any(map(self._signs.says_squashed, later)):
            return Rewrite(is_squash=True)
        return None

    def _looks_squashed(self, row: Row, later: list[Commit]) -> bool:
        """For a squash whose message does not say so."""
        if later[0] in self._after_watched:
            return True
        until = written_by(row)
        if until is None:
            return False
        holder = self._signs.holder(row)
        is_held_with_work = later[-1] == holder
        has_no_commit = not self._signs.has_kept_commit(row, until)
        if self._sure_count > 1:
            return is_held_with_work or has_no_commit
        # One invented id, committed with the work, looks the same unless the base has moved under the row.
        return is_held_with_work and has_no_commit and self._signs.follows_newer_commit(later[-1], until)

    @cached_property
    def _sure_count(self) -> int:
        return sum(citation.sure for citation in self._first.values())

    @cached_property
    def _after_watched(self) -> set[Commit]:
        """Where the commits that declog saw have gone, if they were not rebased."""
        rows = {each.key: each.row for each in self._watched if not self._rebased[each.key]}
        return {commit for row in rows.values() for commit in self._signs.work_after(row)}

    def _squashed_into(self, citation: Citation, commits: list[Commit]) -> Rewrite:
        among = tuple(commit.sha for commit in commits)
        last = commits[-1]
        if len(commits) > 1 and last != self._signs.holder(citation.row):
            return Rewrite(is_squash=True, among=among)
        return Rewrite(last.sha, self._signs.names(last, citation.id), is_squash=True, among=among)


def _described(row: Row, commits: list[Commit]) -> Commit | None:
    """The only commit whose subject has all its words in the row's decision, or that has all of the decision's."""
    said = set(_WORD.findall(row.decision[:1000].lower()))
    found = []
    for commit in commits:
        subject = set(_WORD.findall(commit.subject.lower()))
        if said and subject and (subject <= said or said <= subject):
            found.append(commit)
    return found[0] if len(found) == 1 else None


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
    if not _may_name_commit(prose):
        return []
    return [pointer for pointer in find_pointers(prose) if pointer.kind == "commit"]


def _may_name_commit(text: str) -> bool:
    """Whether it has seven hex digits in a row. Every row is asked, and a pattern takes five times as long."""
    return b"0000000" in text.encode(errors="replace").translate(_HEX_TO_ZERO)


def _citations(rows: Sequence[Row]) -> Iterator[Citation]:
    for previous, row in zip([None, *rows], rows, strict=False):
        cited = parsed_pointers(row.evidence) if _may_name_commit(row.evidence) else []
        in_prose = [pointer._replace(sure=False) for pointer in commits_in_prose(row)]
        for pointer in (*cited, *in_prose):
            if pointer.kind != "commit":
                continue
            if pointer.range_start:
                yield Citation(pointer.range_start, row, pointer.sure, starts_range=True, previous=previous)
            if pointer.target != pointer.range_start:
                yield Citation(pointer.target, row, pointer.sure, starts_range=False, previous=previous)


def written_by(row: Row) -> datetime | None:
    """The latest moment that the row's timestamp can stand for. None if it has no time."""
    time = row.time
    if time is None:
        return None
    if not is_exact(row.ts):
        slack = timedelta(days=1)
    elif time.second == 0:
        slack = timedelta(seconds=59)  # the writer may have left out the seconds
    else:
        slack = timedelta(0)
    try:
        return time + slack
    except OverflowError:
        return None
