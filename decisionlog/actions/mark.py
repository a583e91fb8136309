"""Record a reviewer's mark."""

from collections.abc import Sequence
from pathlib import Path

from decisionlog.actions.identity import current_user
from decisionlog.actions.log import Written, row_cells
from decisionlog.actions.sign import write_signed
from decisionlog.checks.engine import CheckResult
from decisionlog.checks.finding import Finding
from decisionlog.errors import InputError
from decisionlog.trail.fields import Fields, collect
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import Row
from decisionlog.trail.times import now
from decisionlog.trailset.links import MIN_PREFIX
from decisionlog.trailset.load import find_row
from decisionlog.trailset.marks import MarkKind
from decisionlog.trailset.points import Point


def marks_file(root: ProjectPaths, trail: str) -> Path:
    """Where the marks on a trail go. Those on a branch that has no trail share one file."""
    return root.marks_dir / f"{slug(trail) or 'changes'}.tsv"


_MOST_PARTS = 500  # keeps a mark well within the size of a row


def tree_holding(check_result: CheckResult, ref: str) -> CheckResult:
    """The result of the first tree that has this row or finding, which is where its mark belongs."""
    for result in check_result.trees:
        if result.context.trailset.find(ref.strip()) or finding_named(result, ref) or _old_rows(result, ref):
            return result
        if point_named(result, ref):
            return result
    return check_result


def _old_rows(check_result: CheckResult, ref: str) -> dict[str, Row]:
    edits = (edit for finding in check_result.all for edit in finding.edits)
    return {edit.old.id: edit.old for edit in edits if edit.old.id.startswith(ref)}


def markable(check_result: CheckResult, ref: str) -> Row:
    """As `find_row`, but a row that was deleted answers to its old id."""
    try:
        return find_row(check_result.context.root, check_result.context.trailset, ref)
    except InputError:
        old_rows = _old_rows(check_result, ref)
        if len(old_rows) != 1 or len(ref) < MIN_PREFIX:
            raise
        [old_row] = old_rows.values()
        return old_row


def findings_on(check_result: CheckResult, row: Row) -> list[Finding]:
    """What an ok on this row clears. The row may be one that was deleted."""
    about_edits = [finding for finding in check_result.all if any(edit.old is row for edit in finding.edits)]
    return list(dict.fromkeys(check_result.on(row) + about_edits))


def mark(
    check_result: CheckResult,
    row: Row,
    kind: MarkKind,
    note: str = "",
    by: str | None = None,
    points: Sequence[Point] | None = None,
) -> Written:
    """Append `ok` or `flag`. An ok stores the ids of the findings and the models' flags that the reviewer saw.

    `points` are those flags. By default they are all that are open on the row.
    """
    root = check_result.context.root
    clears = []
    if kind == "ok":
        clears = _clears(findings_on(check_result, row))
        if points is None:
            points = check_result.context.marks.points.on(row)
        clears += [("clears", point.id) for point in points]
    # With these, a later check can say how the row was edited, even if it was never committed.
    seen = [("line", str(row.line)), ("at", row.ts[:64]), ("was", row.result[:2000])]
    fields = collect([("for", row.id), ("by", by or current_user(root)), *clears, *seen])
    cells = [row.phase[:200], row.decision[:4000] or "(no decision)", note, row.trail, kind]
    return _write_mark(check_result, row.trail, cells, fields)


def _write_mark(check_result: CheckResult, trail: str, cells: Sequence[str], fields: Fields) -> Written:
    context = check_result.context
    time = now()
    clock = context.marks.order.next_clock(time)
    path = marks_file(context.root, trail)
    finished = row_cells(cells, fields | {"clock": clock}, time)
    if cells[-1] == "flag":
        return Written(path, finished)
    return write_signed(context.root, path, [finished], context.base_ref, context.warn)[0]


def _clears(findings: list[Finding]) -> list[tuple[str, str]]:
    fingerprints = [finding.fingerprint for finding in findings]
    parts = [part for finding in findings for part in finding.parts]
    return [("clears", each) for each in dict.fromkeys(fingerprints + parts[:_MOST_PARTS])]


def finding_named(check_result: CheckResult, ref: str) -> Finding | None:
    """The finding whose fingerprint this is. A row's id comes first."""
    ref = ref.strip()
    if len(ref) < MIN_PREFIX or check_result.context.trailset.find(ref):
        return None
    found = {finding.fingerprint: finding for finding in check_result.all if finding.fingerprint.startswith(ref)}
    return found.popitem()[1] if len(found) == 1 else None


def mark_finding(
    check_result: CheckResult, finding: Finding, kind: MarkKind, note: str = "", by: str | None = None
) -> Written:
    """Mark one finding, which need have no row."""
    root = check_result.context.root
    clears = _clears([finding]) if kind == "ok" else []
    fields = collect(
        [("by", by or current_user(root)), ("about", finding.fingerprint), *clears, ("finding", finding.rule)]
    )
    cells = [finding.rule, finding.reason[:4000], note, finding.trail or finding.path, kind]
    return _write_mark(check_result, finding.trail, cells, fields)


def point_named(check_result: CheckResult, ref: str) -> Point | None:
    """The model's flag whose id this is. A row's id comes first."""
    ref = ref.strip()
    if len(ref) < MIN_PREFIX or check_result.context.trailset.find(ref):
        return None
    found = [point for point in check_result.context.marks.points.flags() if point.id.startswith(ref)]
    return found[0] if len(found) == 1 else None


def mark_point(
    check_result: CheckResult, point: Point, kind: MarkKind, note: str = "", by: str | None = None
) -> Written:
    """Mark one flag of a model's, which need have no row."""
    root = check_result.context.root
    clears = point.id if kind == "ok" else ""
    fields = collect(
        [("by", by or current_user(root)), ("about", point.id), ("clears", clears), ("finding", point.record.phase)]
    )
    about = f"The model {point.model} flagged {point.place}: {point.why}"
    cells = [point.record.phase, about[:4000], note, point.trail, kind]
    return _write_mark(check_result, point.trail, cells, fields)
