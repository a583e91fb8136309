"""Record a reviewer's mark."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.actions.identity import current_user
from decisionlog.actions.log import Written, row_cells
from decisionlog.actions.sign import write_signed
from decisionlog.caller import refuse_agents
from decisionlog.errors import InputError
from decisionlog.ledger.flags import answer_to
from decisionlog.ledger.marks import TICKED, UNTICKED, Mark, MarkKind
from decisionlog.ledger.points import Point
from decisionlog.readers.diff import Hunk, first_changed_line
from decisionlog.regex import Regex
from decisionlog.review.finding import Finding
from decisionlog.review.review import Review
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.fields import collect
from decisionlog.trail.load import find_row
from decisionlog.trail.row import Row, field
from decisionlog.trail.times import now
from decisionlog.trail.trailset import MIN_PREFIX

_MOST_PARTS = 500  # keeps a mark well within the size of a row
_WHOLE_ID = Regex("[0-9a-f]{8,}")


class MarkRow(NamedTuple):
    """A row for a trail's file of marks: its five cells after the time, and its own fields."""

    trail: str
    cells: Sequence[str]
    fields: Sequence[tuple[str, str]]


def tree_holding(review: Review, ref: str) -> Review:
    """The review of the first tree that has this row or finding, which is where its mark belongs."""
    for tree in review.trees:
        if any(row.id not in tree.facts.runs.left_out for row in tree.trailset.find(ref.strip())):
            return tree
        if finding_named(tree, ref) or _old_rows(tree, ref):
            return tree
        if point_named(tree, ref) or flag_named(tree, ref):
            return tree
    return review


def _old_rows(review: Review, ref: str) -> dict[str, Row]:
    edits = (edit for finding in review.all for edit in finding.edits)
    return {edit.old.id: edit.old for edit in edits if edit.old.id.startswith(ref)}


def markable(review: Review, ref: str) -> Row:
    """As `find_row`, but a row that was deleted answers to its old id."""
    try:
        return find_row(review.project.root, review.trailset, ref)
    except InputError as error:
        old_rows = _old_rows(review, ref)
        if not old_rows and _WHOLE_ID.fullmatch(ref) and not review.trailset.find(ref):
            advice = "If this command came from a page, that page is out of date: `declog report` makes a new one."
            raise InputError(f"{error} {advice}") from error
        if len(old_rows) != 1 or len(ref) < MIN_PREFIX:
            raise
        [old_row] = old_rows.values()
        return old_row


def findings_on(review: Review, row: Row) -> list[Finding]:
    """What an ok on this row clears. The row may be one that was deleted."""
    about_edits = [finding for finding in review.all if any(edit.old is row for edit in finding.edits)]
    return list(dict.fromkeys(review.on(row) + about_edits))


def mark(
    review: Review,
    row: Row,
    kind: MarkKind,
    note: str = "",
    by: str | None = None,
    points: Sequence[Point] | None = None,
    findings: Sequence[Finding] | None = None,
) -> Written:
    """Append `ok` or `flag`. An ok stores the ids of the findings and the models' flags that the reviewer saw.

    `points` and `findings` are those. By default they are all that are open on the row.
    An ok on a row that answers a flag lifts that flag too.
    """
    clears = []
    if kind == "ok":
        clears = _clears(findings_on(review, row) if findings is None else findings)
        if points is None:
            points = review.marks.points.on(row)
        clears += [("clears", point.id) for point in points]
    # With these, a later check can say how the row was edited, even if it was never committed.
    seen = [("line", str(row.line)), ("at", row.ts[:64]), ("was", row.result[:2000])]
    cells = [row.phase[:200], row.decision[:4000] or "(no decision)", note, row.trail, kind]
    written = write_mark(review, MarkRow(row.trail, cells, [("for", row.id), *clears, *seen]), by)
    if kind == "ok":
        for flag in flags_answered_by(review, row):
            mark_flag(review, flag, "ok", f"answered by {row.id}", by)
    return written


def flags_answered_by(review: Review, row: Row) -> list[Mark]:
    flags = review.marks.standing_flags()
    return [flag for flag in flags if (answer := answer_to(flag, [review.trailset])) and answer.id == row.id]


def write_mark(review: Review, new: MarkRow, by: str | None) -> Written:
    """Append it with who wrote it and what they had before them."""
    if new.cells[-1] != "flag":
        refuse_agents()
    project = review.project
    time = now()
    fields = collect([("by", by or current_user(project.root)), *new.fields])
    fields |= {name: value for name, value in _reviewed(review, new.trail) if value and name not in fields}
    fields["clock"] = review.marks.order.next_clock(time)
    path = project.root.marks_file(new.trail)
    if project.tree.branch and project.repo and project.root.name(path) in project.repo.tracked:
        # Checking that branch out would overwrite a file of the same name.
        path = path.with_stem(f"{path.stem}.{fingerprint(project.tree.branch)[:6]}")
    cells = row_cells(new.cells, fields, time)
    if new.cells[-1] in ("flag", TICKED, UNTICKED):
        return Written(path, cells)
    return write_signed(project.root, path, [cells], project.scope.base.name or None, project.warn)[0]


def _reviewed(review: Review, trail: str) -> list[tuple[str, str]]:
    """How far the run had got, so that a second review can show what is new."""
    held = review.trailset.by_name.get(trail)
    if not (held and held.rows):
        return []
    content = review.facts.content_of(trail).for_mark()
    return [("upto", held.rows[-1].id), *content.items()]


def _clears(findings: Sequence[Finding]) -> list[tuple[str, str]]:
    fingerprints = [finding.fingerprint for finding in findings]
    parts = [part for finding in findings for part in finding.parts]
    return [("clears", each) for each in dict.fromkeys(fingerprints + parts[:_MOST_PARTS])]


def finding_named(review: Review, ref: str) -> Finding | None:
    """The finding whose fingerprint this is. A row's id comes first."""
    ref = ref.strip()
    if len(ref) < MIN_PREFIX or review.trailset.find(ref):
        return None
    found = {finding.fingerprint: finding for finding in review.all if finding.fingerprint.startswith(ref)}
    return found.popitem()[1] if len(found) == 1 else None


def mark_finding(review: Review, finding: Finding, kind: MarkKind, note: str = "", by: str | None = None) -> Written:
    """Mark one finding, which need have no row."""
    clears = _clears([finding]) if kind == "ok" else []
    fields = [("about", finding.fingerprint), *clears, ("finding", finding.rule)]
    cells = [finding.rule, finding.reason[:4000], note, finding.trail or finding.path, kind]
    return write_mark(review, MarkRow(finding.trail, cells, fields), by)


def flag_named(review: Review, ref: str) -> Mark | None:
    """The open flag with this id of its own, or with this key of a hunk or of a finding that has since gone."""
    flags = review.marks.standing_flags()
    found = [flag for flag in flags if flag.row.id == ref.strip()]
    found += [flag for flag in flags if "about" in flag.row.fields and flag.target.startswith(ref.strip())]
    return found[0] if len(found) == 1 and len(ref.strip()) >= MIN_PREFIX else None


def mark_flag(review: Review, flag: Mark, kind: MarkKind, note: str = "", by: str | None = None) -> Written:
    """Lift a flag, or give it a new note. This clears no finding."""
    fields = [(name, field(flag.row, name)) for name in ("for", "about", "finding", "file", "line", "at", "was")]
    cells = [flag.row.phase, flag.row.decision, note, flag.row.evidence, kind]
    return write_mark(review, MarkRow(flag.trail, cells, fields), by)


def flag_hunk(review: Review, trail: str, hunk: Hunk, note: str, by: str | None = None) -> Written:
    """The flag quotes no code, since it may be shared and the file may be untracked."""
    fields = [("about", hunk_key(hunk)), ("finding", "hunk"), ("file", hunk.path)]
    cells = ["changes", f"the change at {hunk.path}:{first_changed_line(hunk)}", note, trail or hunk.path, "flag"]
    return write_mark(review, MarkRow(trail, cells, fields), by)


def hunk_key(hunk: Hunk) -> str:
    """It outlasts edits elsewhere in the file."""
    return fingerprint(hunk.path, *(line for line in hunk.text.split("\n") if line.startswith(("+", "-"))))


def tick(review: Review, trail: str, path: str, is_ticked: bool, by: str | None = None) -> Written:
    """Note that a file has been read, until it changes again. This has no bearing on the verdict."""
    fields = [("about", review.facts.content_of(trail).key(path))]
    cells = ["changes", path, "", trail, TICKED if is_ticked else UNTICKED]
    return write_mark(review, MarkRow(trail, cells, fields), by)


def point_named(review: Review, ref: str) -> Point | None:
    """The model's flag whose id this is. A row's id comes first."""
    ref = ref.strip()
    if len(ref) < MIN_PREFIX or review.trailset.find(ref):
        return None
    found = [point for point in review.marks.points.flags() if point.id.startswith(ref)]
    return found[0] if len(found) == 1 else None


def mark_point(review: Review, point: Point, kind: MarkKind, note: str = "", by: str | None = None) -> Written:
    """Mark one flag of a model's, which need have no row."""
    clears = point.id if kind == "ok" else ""
    fields = [("about", point.id), ("clears", clears), ("finding", point.record.phase)]
    about = f"The model {point.model} flagged {point.place}: {point.why}"
    cells = [point.record.phase, about[:4000], note, point.trail, kind]
    return write_mark(review, MarkRow(point.trail, cells, fields), by)
