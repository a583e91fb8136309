"""Everything known at one moment. Workers build it, and the screens only read it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from decisionlog.ledger.marks import Mark, Marks
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trail.trailset import TrailSet
from decisionlog.trail.trees import Tree
from decisionlog.tui.model.other_trails import OtherTrail
from decisionlog.tui.model.trail_view import ListItem, LooseItem, TrailView, row_of, trail_of

if TYPE_CHECKING:
    from decisionlog.review.finding import Finding
    from decisionlog.review.first_screen import FirstScreen
    from decisionlog.review.previews import Previews
    from decisionlog.review.review import Review
    from decisionlog.review.review_state import ReviewState

Step = Literal[1, -1]  # forwards or backwards


class Snapshot:
    """The trails, findings and marks at one moment.

    The first snapshot holds only the start of one file, and has no `previews`. While the rules run, `checked` is
    None, and `review` is the last one that finished, if any has.
    """

    def __init__(
        self,
        tree: Tree,
        trailset: TrailSet,
        review: "Review | None" = None,
        *,
        is_checked: bool = False,
        previews: "Previews | None" = None,
        problems: Sequence[str] = (),
        user_name: str = "",
        elsewhere: Sequence[OtherTrail] = (),
    ) -> None:
        self.tree = tree
        self.trailset = trailset
        self.review = review
        self.previews = previews
        self.is_read = previews is not None
        self.problems = problems
        self.user_name = user_name
        self.elsewhere = sorted(elsewhere, key=lambda trail: not trail.awaits_person)
        self.waiting_elsewhere = [trail for trail in elsewhere if trail.awaits_person]
        self.marks = review.marks if review else Marks(TrailSet([]))
        self.model_flags = review.model_flags if review else []
        self.proposals = review.proposals if review else []

        names = [trail.name for trail in trailset.trails if not (review and review.is_elsewhere(trail.name))]
        self.checked = frozenset(names if review else ()) if is_checked else None
        # These are finished, and are judged once they are opened.
        self.set_aside = _set_aside(review) if review else frozenset()
        self.last_runs = {name: runs[-1] for name in names if review and (runs := review.runs_of(name))}
        self.statuses = {name: review.status_of(run) for name, run in self.last_runs.items() if review}
        counted = {run.trail for run in review.runs} if review else set()
        self.finished = self.last_runs.keys() - counted

        self._findings_by_trail: dict[str, list[Finding]] = {}
        for finding in review.all if review else ():
            # A finished trail is seen only when it is opened, and then it shows all that its verdict rests on.
            shown = replace(finding, finished=False) if finding.trail in self.finished else finding
            self._findings_by_trail.setdefault(finding.trail, []).append(shown)
        self._marks_by_trail: dict[str, list[Mark]] = {}
        for mark in self.marks.standing():
            trail = "" if mark.trail not in trailset.by_name and "about" in mark.row.fields else mark.trail
            self._marks_by_trail.setdefault(trail, []).append(mark)
        self._loose_marks = {mark.target: mark for mark in self.marks.all if "about" in mark.row.fields}

        # A file that is not loaded, such as a deleted trail, is listed too if a finding names its rows.
        for name, findings in self._findings_by_trail.items():
            if any(finding.rows or finding.edits for finding in findings):
                names.append(name)
        self.names = list(dict.fromkeys(names))

        # Findings on no listed trail, such as those on a branch's diff, go with the first.
        for name in [name for name in self._findings_by_trail if name not in (*self.names, self.first_name)]:
            self._findings_by_trail.setdefault(self.first_name, []).extend(self._findings_by_trail.pop(name))
        self.states = dict(self._states())

        # Build the views now, on the worker's thread.
        self._trail_views: dict[str, TrailView] = {}
        for name in (*self.names, *(trail.name for trail in trailset.others)):
            self.trail_view(name)
        self.first_screens = dict(self._first_screens())
        self.verdicts = {name: screen.verdict for name, screen in self.first_screens.items()}
        proofs = (proof for name in self.verdicts if review for proof in review.proofs_of(review.runs_of(name)))
        self.proofs = {proof.diff: proof for proof in proofs}

    def _states(self) -> Iterator[tuple[str, "ReviewState"]]:
        """For each trail that someone has marked or signed off."""
        if self.review is None:
            return
        reviewed = self._marks_by_trail.keys() | {sign_off.trail for sign_off in self.marks.sign_offs}
        for name in (reviewed - self.set_aside) & {*self.names, self.first_name}:
            state = self.review.state_of(name)
            _ = state.awaits_person, state.new_changes  # these ask git, which the screen's thread must not do
            yield name, state

    def _first_screens(self) -> Iterator[tuple[str, "FirstScreen"]]:
        """Each trail's: the same as a check of it gives. The name "" stands for a branch with no trail."""
        if self.review and self.checked is not None:
            from decisionlog.review.first_screen import FirstScreen

            for name in self.last_runs or [*(trail.name for trail in self.trailset.trails), ""]:
                if name not in self.set_aside:
                    yield name, FirstScreen(self.review, name)

    def awaits_sign_off(self, name: str) -> bool:
        run = self.last_runs.get(name)
        return bool(self.review and run and self.review.awaits_person(run))

    @property
    def first_name(self) -> str:
        """The first trail's name, or "" if there is no trail."""
        return next(iter(self.names), "")

    def trail_view(self, name: str) -> TrailView:
        if name not in self._trail_views:
            trail = self.trailset.by_name.get(name) or Trail(name)
            # A flag on a file of a branch with no trail is shown with every trail.
            model_flags = [point for point in self.model_flags if point.trail in (name, "")]
            findings = self._findings_by_trail.get(name, [])
            self._trail_views[name] = TrailView(
                trail, self.trailset.runs_of(trail), findings, model_flags, self.states.get(name)
            )
        return self._trail_views[name]

    def marks_in(self, name: str) -> list[Mark]:
        return self._marks_by_trail.get(name, [])

    def mark_on(self, item: ListItem) -> Mark | None:
        if isinstance(item, LooseItem):
            return self._loose_marks.get(item.key)
        row = row_of(item)
        if row is None:
            return None
        mark = self.marks.on(row)
        if isinstance(item, Row):
            return mark
        # Commits share a mark with the row before them. An ok on that row may not have cleared the commits.
        if mark and mark.kind == "ok" and self.trail_view(trail_of(item)).level(item):
            return None
        return mark

    def is_flagged(self, item: ListItem) -> bool:
        mark = self.mark_on(item)
        return mark is not None and mark.kind == "flag"

    def shared_findings(self, name: str) -> list["Finding"]:
        """The findings on no listed trail, for a trail that does not hold them itself."""
        if name == self.first_name:
            return []
        return [finding for finding in self.trail_view(self.first_name).findings if finding.trail not in self.names]


def _set_aside(review: "Review") -> frozenset[str]:
    project = review.project
    return frozenset(run.trail for run in project.set_aside).difference(trail.name for trail in project.trails)
