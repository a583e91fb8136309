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


def markable(check_result: CheckResult, ref: str) -> Row:
    """As `find_row`, but a row that was deleted answers to its old id."""
    try:
        return find_row(check_result.context.root, check_result.context.trailset, ref)
    except InputError:
        gone = {e.old.id: e.old for finding in check_result.all for e in finding.edits if e.old.id.startswith(ref)}
        if len(gone) != 1 or len(ref) < MIN_PREFIX:
            raise
        return gone.popitem()[1]


def findings_on(check_result: CheckResult, row: Row) -> list[Finding]:
    """What an ok on this row clears. The row may be one that was deleted."""
    past = [f for f in check_result.all if f.edits and any(edit.old is row for edit in f.edits)]
    return list(dict.fromkeys(check_result.on(row) + past))


def mark(check_result: CheckResult, row: Row, word: str, note: str = "", by: str | None = None) -> Written:
    """Append `ok` or `flag`. An ok stores the fingerprints of the findings that the reviewer saw."""
    root = check_result.context.root
    clears = [("clears", finding.fingerprint) for finding in findings_on(check_result, row)] if word == "ok" else []
    # The line and result let a later check say how the row was edited, though git never saw it.
    seen = [("line", str(row.line)), ("at", row.ts[:64]), ("was", row.result[:2000])]
    fields = collect([("for", row.id), ("by", by or current_user(root)), *clears, *seen])
    cells = [row.phase[:200], row.decision[:4000] or "(no decision)", note, row.trail, word]
    return write(root.marks_dir / f"{slug(row.trail)}.tsv", cells, fields, now())
