"""Record a reviewer's mark."""

from decisionlog.actions.identity import current_user
from decisionlog.actions.log import Written, write
from decisionlog.checks.engine import CheckResult
from decisionlog.checks.finding import Finding
from decisionlog.errors import InputError
from decisionlog.trail.fields import collect
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row
from decisionlog.trail.times import now
from decisionlog.trailset.links import MIN_PREFIX
from decisionlog.trailset.load import find_row
from decisionlog.trailset.marks import MarkKind


def tree_holding(check_result: CheckResult, ref: str) -> CheckResult:
    """The result of the first tree that has this row or finding, which is where its mark belongs."""
    for result in check_result.trees:
        if result.context.trailset.find(ref.strip()) or finding_named(result, ref) or _old_rows(result, ref):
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


def mark(check_result: CheckResult, row: Row, kind: MarkKind, note: str = "", by: str | None = None) -> Written:
    """Append `ok` or `flag`. An ok stores the fingerprints of the findings that the reviewer saw."""
    root = check_result.context.root
    clears = []
    if kind == "ok":
        clears = [("clears", finding.fingerprint) for finding in findings_on(check_result, row)]
    # With these, a later check can say how the row was edited, even if it was never committed.
    seen = [("line", str(row.line)), ("at", row.ts[:64]), ("was", row.result[:2000])]
    fields = collect([("for", row.id), ("by", by or current_user(root)), *clears, *seen])
    cells = [row.phase[:200], row.decision[:4000] or "(no decision)", note, row.trail, kind]
    return write(root.marks_dir / f"{slug(row.trail)}.tsv", cells, fields, now())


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
    clears = finding.fingerprint if kind == "ok" else ""
    fields = collect(
        [("for", finding.fingerprint), ("by", by or current_user(root)), ("clears", clears), ("finding", finding.rule)]
    )
    cells = [finding.rule, finding.reason[:4000], note, finding.trail or finding.path, kind]
    return write(root.marks_dir / f"{slug(finding.trail) or 'changes'}.tsv", cells, fields, now())
