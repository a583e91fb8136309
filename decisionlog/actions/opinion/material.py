"""The parts of a checked run that a model may read and quote, with secrets masked."""

from decisionlog.readers.diff import FileChange, masked
from decisionlog.redaction import redacted_line
from decisionlog.render.symbols import facts_for_people
from decisionlog.review.finding import Finding
from decisionlog.review.review import Review
from decisionlog.review.shareable import Shareable
from decisionlog.trail.row import Row


class Material:
    """One tree's rows, open findings and changed files."""

    def __init__(self, review: Review) -> None:
        self.review = review
        self._project = review.project
        self.rows = [row for trail in self._project.trails for row in self._project.rows(trail)]
        self.findings = [finding for finding in review.open if finding.subject != "limit"]
        self.files = {file.path: file for file in review.facts.changed_files}
        self._shareable = Shareable(self._project, self.files)
        self._masked: dict[str, list[FileChange]] = {}

    def rows_of(self, finding: Finding) -> list[Row]:
        return [row for id in finding.rows for row in self._project.trailset.find(id) if row.trail == finding.trail]

    def trail_of(self, path: str) -> str:
        """The trail of the last run that changed the file; empty if that run has none."""
        return next(changes.trail for changes in reversed(self.review.facts.runs.diffs) if path in changes.files)

    def why_withheld(self, path: str) -> str:
        """Why no model may read this changed file's contents; empty if one may."""
        return next(filter(None, map(self._shareable.why_withheld, self._changes(path))), "")

    def masked_changes(self, path: str) -> list[FileChange]:
        """The file before and after each run that changed it. Empty if it is withheld."""
        if path not in self._masked:
            changes = [] if self.why_withheld(path) else self._changes(path)
            self._masked[path] = list(map(masked, changes))
        return self._masked[path]

    def _changes(self, path: str) -> list[FileChange]:
        return [changes.files[path] for changes in self.review.facts.runs.diffs if path in changes.files]


def cells_of(row: Row, longest: int) -> list[tuple[str, str]]:
    """The row's cells and fields that are not empty, as labels and masked text."""
    cells = [("phase", row.phase), ("decision", row.decision), ("why", row.why), ("evidence", row.evidence)]
    cells += [("result", row.result), *facts_for_people(row)]
    return [_masked_cell(label, text, longest) for label, text in cells if text]


def _masked_cell(label: str, text: str, longest: int) -> tuple[str, str]:
    label = redacted_line(label, 40)
    # A field's name may be all that marks its value as a secret, as in `password: ...`.
    labelled = redacted_line(f"{label}: {text}", len(label) + 2 + longest)
    return label, labelled.removeprefix(f"{label}: ")
