"""The edits to code that a transcript shows, and whether git knows of any that it does not."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import cached_property

from decisionlog.git.log import Commit, between, non_merge_commits
from decisionlog.git.trees import files_of
from decisionlog.git.work_tree import UNREAD, WorkTree
from decisionlog.readers.file_kinds import is_code, is_prose, kind_of
from decisionlog.readers.transcripts.effects import NO_EFFECTS, Effects, effects_of
from decisionlog.readers.transcripts.model import Command, Edit
from decisionlog.run.content.hidden import IgnoredSource, overlooked_edits
from decisionlog.run.content.snapshot import CodeSnapshot
from decisionlog.run.diff import Diff
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.timeline import CLOCK_SLACK, Recorded, Step, Timeline
from decisionlog.trail.disk import modified_at

_LONGEST_COMMIT = timedelta(minutes=5)  # for a command whose end has no time


class RecordedEdits:
    """Trails and files outside the project do not count. Prose and ignored files have methods of their own."""

    def __init__(self, timeline: Timeline, resolver: EvidenceResolver) -> None:
        self.timeline = timeline
        self._root = resolver.root
        self._repo = resolver.repo
        self._trails = resolver.trailset.by_name
        self._touched: dict[int, Effects] = {}  # by step
        self._is_ignored: dict[str, bool] = {}

    def last_before(self, index: int) -> int:
        """The place of the last edit by a tool before this step, or -1."""
        before = bisect_left(self._by_tools, index)
        return self._by_tools[before - 1] if before else -1

    def after(self, run: Recorded) -> tuple[list[str], bool]:
        """The files that were edited after the run, and whether a command may have edited others."""
        steps = self.timeline.steps
        later = map(self._touched_at, range(run.index + 1, len(steps)))
        paths: dict[str, None] = {}
        may_edit_more = False
        for touched in (self._touched_by(run.step, after_checks=True), *later):
            may_edit_more = may_edit_more or touched.may_edit_more
            for path in touched.paths:
                paths[path] = None
            for path in touched.deleted:
                if path in paths and not self._is_in_git(path):
                    del paths[path]  # a scratch file
        return self._not_ignored(paths), may_edit_more

    def _touched_at(self, index: int) -> Effects:
        """Worked out once, since each earlier run of the tests asks about the same steps."""
        if index not in self._touched:
            self._touched[index] = self._touched_by(self.timeline.steps[index])
        return self._touched[index]

    def _touched_by(self, step: Step, *, after_checks: bool = False) -> Effects:
        """The step's effects on the files that count, by their paths from the root."""
        if isinstance(step.event, Edit):
            return Effects(tuple(self._counted(step, [step.event.path])), (), may_edit_more=False)
        if not isinstance(step.event, Command):
            return NO_EFFECTS
        effects = effects_of(step.event, after_checks=after_checks)
        # The shell also writes logs and scratch data, so only names of code count.
        written = filter(self._is_source, self._counted(step, effects.paths))
        return Effects(tuple(written), tuple(self._counted(step, effects.deleted)), effects.may_edit_more)

    def _not_ignored(self, paths: Collection[str]) -> list[str]:
        unknown = [path for path in paths if path not in self._is_ignored]
        ignored = self._repo.ignored(unknown) if self._repo else set()
        self._is_ignored.update((path, path in ignored) for path in unknown)
        return [path for path in paths if not self._is_ignored[path]]

    def prose_after(self, run: Recorded, changes: Diff) -> list[str]:
        """The run's prose that was written after the tests."""
        ended = run.event.ended or run.event.time
        steps = self.timeline.steps[run.index :]
        paths = {step.relative(step.event.path) for step in steps if isinstance(step.event, Edit)}
        if ended:
            paths.update(path for path in changes.files if is_prose(path) and not self._is_older(path, ended))
        return sorted(path for path in paths if path and is_prose(path) and self._is_in_git(path))

    def hidden(self, changes: Diff) -> list[str]:
        """The edits that git overlooks, and the ignored source in use that the agent's own tools wrote."""
        repo = self._repo
        if repo is None or changes.end:
            return []
        steps = self.timeline.steps
        written = {step.relative(step.event.path) for step in steps if isinstance(step.event, Edit)}
        on_disk = CodeSnapshot(repo.head, dict.fromkeys(changes.uncommitted, UNREAD))
        used = IgnoredSource(repo).used_by(on_disk, changes.start, files_of(repo, repo.head))
        overlooked = overlooked_edits(repo, WorkTree(repo, with_untracked=False), repo.overlooked())
        return [*overlooked, *(path for path in used if path in written)]

    def git_agrees(self, run: Recorded, changes: Diff, *, may_edit_more: bool) -> bool:
        """Whether every file of the final code is known to be from before the run ended."""
        transcript = run.step.transcript
        repo = self._repo
        if not (repo and repo.is_checked_out):
            return False  # the times of the files on disk are another branch's
        branch = repo.branch
        if not self.timeline.is_here(transcript) or (branch and transcript.branch not in ("", "HEAD", branch)):
            return False
        ended = run.event.ended or run.event.time or modified_at(transcript.path)
        if ended is None or (may_edit_more and not run.event.time):
            return False
        unexplained = set(changes.uncommitted_work)
        later = [commit for commit in non_merge_commits(repo, changes.fork) if commit.committed > ended + CLOCK_SLACK]
        # Committing after the tests is the usual order, and changes no file.
        is_all_seen = transcript.is_whole and not may_edit_more
        unseen = [commit.sha for commit in later if not (is_all_seen and self._was_recorded(commit, run))]
        unexplained.update(change.path for change in repo.commit_changes.made_by(unseen))
        if not is_all_seen:
            unexplained.update(path for path in changes.files if is_code(path) and path in repo.tracked)
        unexplained.update(self._merged_in_since(ended))
        return all(self._is_older(path, ended) for path in unexplained if self._counts(path))

    def _merged_in_since(self, time: datetime) -> list[str]:
        repo = self._repo
        assert repo and repo.head
        merges = [commit for commit in repo.ancestry.main_line if len(commit.parents) > 1]
        recent = [commit for commit in merges if commit.committed > time]
        return [change.path for commit in recent for change in between(repo, commit.parents[0], commit.sha)]

    def _was_recorded(self, commit: Commit, run: Recorded) -> bool:
        for step in self.timeline.steps[run.index :]:
            command = step.event
            if isinstance(command, Command) and command.time and "commit" in command.text:
                ended = command.ended or command.time + _LONGEST_COMMIT
                if command.time - CLOCK_SLACK <= commit.committed <= ended + CLOCK_SLACK:
                    return True
        return False

    def _is_older(self, path: str, time: datetime) -> bool:
        """For a file that was deleted, its folder's time stands in."""
        file = self._root.path / path
        modified = next(filter(None, map(modified_at, (file, *file.parents))), None)
        return modified is not None and modified <= time + CLOCK_SLACK

    @cached_property
    def _by_tools(self) -> list[int]:
        steps = enumerate(self.timeline.steps)
        return [i for i, step in steps if isinstance(step.event, Edit) and self._counted(step, [step.event.path])]

    def _counted(self, step: Step, paths: Iterable[str]) -> list[str]:
        return [name for path in paths if (name := step.relative(path)) and self._counts(name)]

    def _counts(self, path: str) -> bool:
        is_record = ".audit" in path.split("/") or path in self._trails
        return not (is_record or is_prose(path) or path.startswith(".git/"))

    def _is_source(self, path: str) -> bool:
        return is_code(path) or kind_of(path) == "dependency" or self._is_in_git(path)

    def _is_in_git(self, path: str) -> bool:
        repo = self._repo
        return repo is not None and (path in repo.tracked or path in repo.deleted)
