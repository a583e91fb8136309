"""Record a reviewer's mark."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions.identity import current_user
from decisionlog.actions.log import Written, row_cells
from decisionlog.actions.sign import write_signed
from decisionlog.caller import refuse_agents
from decisionlog.changes.hunks import first_changed_line
from decisionlog.changes.model import Hunk
from decisionlog.checks.finding import Finding, fingerprint
from decisionlog.checks.review import Review
from decisionlog.errors import InputError
from decisionlog.trail.fields import collect
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import Row, field
from decisionlog.trail.times import now
from decisionlog.trailset.flags import answer_to
from decisionlog.trailset.links import MIN_PREFIX
from decisionlog.trailset.load import find_row
from decisionlog.trailset.marks import Mark, MarkKind
from decisionlog.trailset.points import Point
from decisionlog.trailset.sign_offs import TICKED, UNTICKED

_MOST_PARTS = 500  # keeps a mark well within the size of a row


class MarkRow(NamedTuple):
    """A row for a trail's file of marks: its five cells after the time, and its own fields."""

    trail: str
    cells: Sequence[str]
    fields: Sequence[tuple[str, str]]


def marks_file(root: ProjectPaths, trail: str) -> Path:
    """Where the marks on a trail go. Those on a branch that has no trail share one file."""
    return root.marks_dir / f"{slug(trail) or 'changes'}.tsv"


def tree_holding(check_result: Review, ref: str) -> Review:
    """The result of the first tree that has this row or finding, which is where its mark belongs."""
    for result in check_result.trees:
        if any(row.id not in result.facts.runs.left_out for row in result.project.trailset.find(ref.strip())):
            return result
        if finding_named(result, ref) or _old_rows(result, ref):
            return result
        if point_named(result, ref) or flag_named(result, ref):
            return result
    return check_result


def _old_rows(check_result: Review, ref: str) -> dict[str, Row]:
    edits = (edit for finding in check_result.all for edit in finding.edits)
    return {edit.old.id: edit.old for edit in edits if edit.old.id.startswith(ref)}


def markable(check_result: Review, ref: str) -> Row:
    """As `find_row`, but a row that was deleted answers to its old id."""
    try:
        return find_row(check_result.project.root, check_result.project.trailset, ref)
    except InputError:
        old_rows = _old_rows(check_result, ref)
        if len(old_rows) != 1 or len(ref) < MIN_PREFIX:
            raise
        [old_row] = old_rows.values()
        return old_row


def findings_on(check_result: Review, row: Row) -> list[Finding]:
    """What an ok on this row clears. The row may be one that was deleted."""
    about_edits = [finding for finding in check_result.all if any(edit.old is row for edit in finding.edits)]
    return list(dict.fromkeys(check_result.on(row) + about_edits))


def mark(
    check_result: Review,
    row: Row,
    kind: MarkKind,
    note: str = "",
    by: str | None = None,
    points: Sequence[Point] | None = None,
) -> Written:
    """Append `ok` or `flag`. An ok stores the ids of the findings and the models' flags that the reviewer saw.

    `points` are those flags. By default they are all that are open on the row.
    An ok on a row that answers a flag lifts that flag too.
    """
    clears = []
    if kind == "ok":
        clears = _clears(findings_on(check_result, row))
        if points is None:
            points = check_result.project.marks.points.on(row)
        clears += [("clears", point.id) for point in points]
    # With these, a later check can say how the row was edited, even if it was never committed.
    seen = [("line", str(row.line)), ("at", row.ts[:64]), ("was", row.result[:2000])]
    cells = [row.phase[:200], row.decision[:4000] or "(no decision)", note, row.trail, kind]
    written = write_mark(check_result, MarkRow(row.trail, cells, [("for", row.id), *clears, *seen]), by)
    if kind == "ok":
        for flag in flags_answered_by(check_result, row):
            mark_flag(check_result, flag, "ok", f"answered by {row.id}", by)
    return written


def flags_answered_by(check_result: Review, row: Row) -> list[Mark]:
    trailset = check_result.project.trailset
    flags = (flag for flag in check_result.project.marks.standing() if flag.kind == "flag")
    return [flag for flag in flags if (answer := answer_to(flag, [trailset])) and answer.id == row.id]


def write_mark(check_result: Review, new: MarkRow, by: str | None) -> Written:
    """Append it with who wrote it and what they had before them."""
    if new.cells[-1] != "flag":
        refuse_agents()
    project = check_result.project
    time = now()
    fields = collect([("by", by or current_user(project.root)), *new.fields])
    fields |= {name: value for name, value in _reviewed(check_result, new.trail) if value and name not in fields}
    fields["clock"] = project.marks.order.next_clock(time)
    path = marks_file(project.root, new.trail)
    if project.tree.branch and project.repo and project.root.name(path) in project.repo.tracked:
        # Checking that branch out would overwrite a file of the same name.
        path = path.with_stem(f"{path.stem}.{fingerprint(project.tree.branch)[:6]}")
    cells = row_cells(new.cells, fields, time)
    if new.cells[-1] in ("flag", TICKED, UNTICKED):
        return Written(path, cells)
    return write_signed(project.root, path, [cells], project.scope.base.name or None, project.warn)[0]


def _reviewed(check_result: Review, trail: str) -> list[tuple[str, str]]:
    """How far the run had got, so that a second review can show what is new."""
    held = check_result.project.trailset.by_name.get(trail)
    if not (held and held.rows):
        return []
    content = check_result.facts.content_of(trail).for_mark() if check_result.has_facts else {}
    return [("upto", held.rows[-1].id), *content.items()]


def _clears(findings: list[Finding]) -> list[tuple[str, str]]:
    fingerprints = [finding.fingerprint for finding in findings]
    parts = [part for finding in findings for part in finding.parts]
    return [("clears", each) for each in dict.fromkeys(fingerprints + parts[:_MOST_PARTS])]


def finding_named(check_result: Review, ref: str) -> Finding | None:
    """The finding whose fingerprint this is. A row's id comes first."""
    ref = ref.strip()
    if len(ref) < MIN_PREFIX or check_result.project.trailset.find(ref):
        return None
    found = {finding.fingerprint: finding for finding in check_result.all if finding.fingerprint.startswith(ref)}
    return found.popitem()[1] if len(found) == 1 else None


def mark_finding(
    check_result: Review, finding: Finding, kind: MarkKind, note: str = "", by: str | None = None
) -> Written:
    """Mark one finding, which need have no row."""
    clears = _clears([finding]) if kind == "ok" else []
    fields = [("about", finding.fingerprint), *clears, ("finding", finding.rule)]
    cells = [finding.rule, finding.reason[:4000], note, finding.trail or finding.path, kind]
    return write_mark(check_result, MarkRow(finding.trail, cells, fields), by)


def flag_named(check_result: Review, ref: str) -> Mark | None:
    """The open flag with this key, on a hunk or on a finding that has since gone."""
    flags = (flag for flag in check_result.project.marks.standing() if flag.kind == "flag")
    found = [flag for flag in flags if "about" in flag.row.fields and flag.target.startswith(ref.strip())]
    return found[0] if len(found) == 1 and len(ref.strip()) >= MIN_PREFIX else None


def mark_flag(check_result: Review, flag: Mark, kind: MarkKind, note: str = "", by: str | None = None) -> Written:
    """Lift a flag, or give it a new note. This clears no finding."""
    fields = [(name, field(flag.row, name)) for name in ("for", "about", "finding", "file", "line", "at", "was")]
    cells = [flag.row.phase, flag.row.decision, note, flag.row.evidence, kind]
    return write_mark(check_result, MarkRow(flag.trail, cells, fields), by)


def flag_hunk(check_result: Review, trail: str, hunk: Hunk, note: str, by: str | None = None) -> Written:
    """The flag quotes no code, since it may be shared and the file may be untracked."""
    fields = [("about", hunk_key(hunk)), ("finding", "hunk"), ("file", hunk.path)]
    cells = ["changes", f"the change at {hunk.path}:{first_changed_line(hunk)}", note, trail or hunk.path, "flag"]
    return write_mark(check_result, MarkRow(trail, cells, fields), by)


def hunk_key(hunk: Hunk) -> str:
    """It outlasts edits elsewhere in the file."""
    return fingerprint(hunk.path, *(line for line in hunk.text.split("\n") if line.startswith(("+", "-"))))


def tick(check_result: Review, trail: str, path: str, is_ticked: bool, by: str | None = None) -> Written:
    """Note that a file has been read, until it changes again. This has no bearing on the verdict."""
    fields = [("about", check_result.facts.content_of(trail).key(path))]
    cells = ["changes", path, "", trail, TICKED if is_ticked else UNTICKED]
    return write_mark(check_result, MarkRow(trail, cells, fields), by)


def point_named(check_result: Review, ref: str) -> Point | None:
    """The model's flag whose id this is. A row's id comes first."""
    ref = ref.strip()
    if len(ref) < MIN_PREFIX or check_result.project.trailset.find(ref):
        return None
    found = [point for point in check_result.project.marks.points.flags() if point.id.startswith(ref)]
    return found[0] if len(found) == 1 else None


def mark_point(check_result: Review, point: Point, kind: MarkKind, note: str = "", by: str | None = None) -> Written:
    """Mark one flag of a model's, which need have no row."""
    clears = point.id if kind == "ok" else ""
    fields = [("about", point.id), ("clears", clears), ("finding", point.record.phase)]
    about = f"The model {point.model} flagged {point.place}: {point.why}"
    cells = [point.record.phase, about[:4000], note, point.trail, kind]
    return write_mark(check_result, MarkRow(point.trail, cells, fields), by)
