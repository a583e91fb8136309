"""What a person needs first, in the order that they need it. Every front end opens on it."""

from functools import cached_property

from decisionlog.readers.diff_facts import DiffFact
from decisionlog.review.facts import ChangedFile, changed_files_of, facts_of
from decisionlog.review.review import Review
from decisionlog.review.verdict import Concern, by_kind
from decisionlog.review.waiting import Waiting, waiting_for_person
from decisionlog.review.worth_reading import worth_reading
from decisionlog.run.diff import Diff

_MOST_SUMMED = 20  # diffs; one sum over a project's whole past says nothing


class FirstScreen:
    """Of one trail, or of the whole review if `trail` is None. The name "" stands for a branch with no trail.

    The verdict holds the asks, the concerns and the list to read.
    """

    def __init__(self, review: Review, trail: str | None = None) -> None:
        self.review = review
        self.trail = trail
        self.verdict = review.verdict if trail is None else review.verdict_of_trail(trail)
        self.runs = review.runs if trail is None else review.runs_of(trail)

    @property
    def branch(self) -> str:
        """The one that is being checked; empty if none is checked out."""
        repo = self.review.project.repo
        return self.review.tree.branch or (repo.branch if repo else "") or ""

    @cached_property
    def worth_reading(self) -> list[Concern]:
        """What the run owned up to or took back, where that is only a note."""
        notes = (finding for finding in self.review.current if finding.level == "note")
        own = (finding for finding in notes if self.trail in (None, finding.trail))
        return by_kind(worth_reading(own, None).findings)

    @cached_property
    def diffs(self) -> list[Diff]:
        """What these runs changed, without the work of finished ones."""
        if self.trail is not None:
            return list(self.review.facts.content_of(self.trail).changes)
        return self.review.facts.runs.diffs_for(self.runs) if self.review.has_work else []

    @cached_property
    def changed_files(self) -> list[ChangedFile]:
        return changed_files_of(self.diffs) if len(self.diffs) <= _MOST_SUMMED else []

    @property
    def diff_facts(self) -> list[DiffFact]:
        return facts_of(self.diffs) if len(self.diffs) <= _MOST_SUMMED else []

    @cached_property
    def waiting(self) -> list[Waiting]:
        project = self.review.project
        proposals = [row for row in self.review.proposals if project.trailset.covers(row.trail)]
        proposals = [row for row in proposals if self.trail in (None, row.trail) and project.in_scope(row)]
        return waiting_for_person(self.runs, proposals)
