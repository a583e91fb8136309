"""Each guard in force, set beside the changes that it binds."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from decisionlog.changes.hunks import DiffLine, diff_lines, split_lines
from decisionlog.changes.model import FileChange
from decisionlog.checks.context import CheckContext
from decisionlog.checks.run_bounds import all_run_changes
from decisionlog.checks.run_changes import RunChanges
from decisionlog.git.log import Commit
from decisionlog.ledger.guard_patterns import BadPattern, GuardPattern, Matcher
from decisionlog.ledger.guards import Guard, guards_in_force, guards_on_a_branch
from decisionlog.trail.row import Row


class Breach(NamedTuple):
    """A file in which a run did what a guard forbids."""

    guard: Guard
    changes: RunChanges
    file: FileChange
    lines: list[DiffLine]  # the added lines that match; none for a bare glob


class Unsearched(NamedTuple):
    """A guarded file whose added lines cannot be worked out."""

    changes: RunChanges
    path: str
    why: str  # a clause


class GuardBreaches:
    """What broke a guard, and what could not be checked."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._narrowed: dict[tuple[RunChanges, int], RunChanges] = {}
        self.breaches: list[Breach] = []
        self.unsearched: list[Unsearched] = []
        self.unusable: list[tuple[Guard, str]] = []  # each with the cause
        for guard in self._guards():
            try:
                pattern = GuardPattern(guard.text)
            except BadPattern as cause:
                self.unusable.append((guard, str(cause)))
                continue
            for changes in context.shared(all_run_changes):
                self._apply(guard, pattern, self._bound_by(guard.row, changes))

    def _guards(self) -> list[Guard]:
        context = self._context
        if context.base_ref:
            return guards_on_a_branch(context.ledger_copies, context.now.date())
        return guards_in_force(context.ledger, context.now.date())

    def _bound_by(self, ruling: Row, changes: RunChanges) -> RunChanges:
        """A ruling binds all that is not merged yet. On the default branch it binds only what came after it."""
        if changes.fork:
            return changes
        earlier = [index for index, commit in enumerate(changes.commits) if not self._follows(commit, ruling)]
        if not earlier:
            return changes
        start = earlier[-1] + 1
        if (changes, start) not in self._narrowed:
            later = RunChanges(self._context, changes.rows, changes.commits[start:], end=changes.end)
            self._narrowed[changes, start] = later
        return self._narrowed[changes, start]

    def _follows(self, commit: Commit, ruling: Row) -> bool:
        if ruling.time and commit.authored != ruling.time:
            return commit.authored > ruling.time
        # Times are only to the second, so ask whether the ruling was committed first.
        added = self._context.history.added.get(ruling.id)
        if added is None or added == commit.sha:
            return False
        assert self._context.repo
        return self._context.repo.merge_base(added, commit.sha) == added

    def _apply(self, guard: Guard, pattern: GuardPattern, changes: RunChanges) -> None:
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
