"""Each guard in force, set beside the changes that it binds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from decisionlog.git.log import Commit
from decisionlog.ledger.guard_patterns import BadPattern, GuardPattern, Matcher
from decisionlog.ledger.guards import Guard, guards_in_force, guards_on_a_branch
from decisionlog.readers.diff import DiffLine, FileChange, diff_lines, split_lines
from decisionlog.run.diff import Diff
from decisionlog.run.scope import Scope
from decisionlog.trail.row import Row


class Breach(NamedTuple):
    """A file in which a run did what a guard forbids."""

    guard: Guard
    changes: Diff
    file: FileChange
    lines: list[DiffLine]  # the added lines that match; none for a bare glob


class Unsearched(NamedTuple):
    """A guarded file whose added lines cannot be worked out."""

    changes: Diff
    path: str
    why: str  # a clause


class GuardBreaches:
    """What broke a guard, and what could not be checked."""

    def __init__(self, scope: Scope, diffs: Sequence[Diff], today: date) -> None:
        self._narrowed: dict[tuple[Diff, int], Diff] = {}
        self.breaches: list[Breach] = []
        self.unsearched: list[Unsearched] = []
        self.unusable: list[tuple[Guard, str]] = []  # each with the cause
        for guard in _guards(scope, today):
            try:
                pattern = GuardPattern(guard.text)
            except BadPattern as cause:
                self.unusable.append((guard, str(cause)))
                continue
            for changes in diffs:
                self._apply(guard, pattern, self._bound_by(guard.row, changes))

    def _bound_by(self, ruling: Row, changes: Diff) -> Diff:
        """A ruling binds all that is not merged yet. On the default branch it binds only what came after it."""
        if changes.fork:
            return changes
        earlier = [index for index, commit in enumerate(changes.commits) if not _follows(changes, commit, ruling)]
        if not earlier:
            return changes
        start = earlier[-1] + 1
        if (changes, start) not in self._narrowed:
            later = Diff(changes.resolver, changes.rows, changes.commits[start:], end=changes.end)
            self._narrowed[changes, start] = later
        return self._narrowed[changes, start]

    def _apply(self, guard: Guard, pattern: GuardPattern, changes: Diff) -> None:
        files = [file for path, file in changes.files.items() if pattern.covers(path)]
        forbids = pattern.forbids
        if forbids is None:
            self.breaches += [Breach(guard, changes, file, []) for file in files]
            return
        # A file that moved is a deletion and an addition, and its old lines are not new.
        moved = Counter(line for file in files if file.is_deleted for line in split_lines(file.before))
        for file in files:
            if file.is_deleted:
                continue
            if why := _why_unsearchable(file, forbids):
                self.unsearched.append(Unsearched(changes, file.path, why))
                continue
            old = moved if file.is_new else Counter(split_lines(file.before))
            if lines := list(_new_matches(file, old, forbids)):
                self.breaches.append(Breach(guard, changes, file, lines))


def _guards(scope: Scope, today: date) -> list[Guard]:
    if scope.has_base:
        return guards_on_a_branch(scope.ledger_copies, today)
    return guards_in_force(scope.ledger, today)


def _follows(changes: Diff, commit: Commit, ruling: Row) -> bool:
    if ruling.time and commit.authored != ruling.time:
        return commit.authored > ruling.time
    # Times are only to the second, so ask whether the ruling was committed first.
    added = changes.resolver.commit_of(ruling)
    if added is None or added == commit.sha:
        return False
    return changes.repo.merge_base(added, commit.sha) == added


def _why_unsearchable(file: FileChange, forbids: Matcher) -> str:
    if file.is_too_large:
        return "it is over 1 MiB"
    # Most binary files are pictures and the like. Only one that seems to hold the text is worth a note.
    if file.is_binary and any(map(forbids, split_lines(file.after.replace("\0", "")))):
        return "it is binary or UTF-16, and may hold what the guard forbids"
    return ""


def _new_matches(file: FileChange, old: Counter[str], forbids: Matcher) -> Iterator[DiffLine]:
    """The added lines that match. A line that only moved within its file is not added."""
    counts = Counter(split_lines(file.after))
    matching = {text for text, count in counts.items() if count > old[text] and forbids(text)}
    if matching:
        yield from (line for line in diff_lines(file) if line.sign == "+" and line.text in matching)
