"""Rows in which a run owns up to a shortcut, or takes something back."""

from collections.abc import Iterator

from decisionlog.checks.admissions.phrases import Said
from decisionlog.checks.admissions.reversals import is_clerical, reversal_in
from decisionlog.checks.admissions.shortcuts import Admission, admission_in
from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, mark_ok_hint
from decisionlog.checks.rule import rule
from decisionlog.redaction import redacted_line
from decisionlog.text import plural, quote
from decisionlog.trail.row import Row, field, is_proposal, is_watched, where
from decisionlog.trailset.links import TrailSet

_LONGEST_QUOTE = 160
_NOT_DONE = ("rejected", "declined", "refused", "not taken", "not done", "ruled out")


@rule("admitted", "warning", "A row admits a shortcut, a bypass, an incident or a departure from the brief")
def admitted(context: CheckContext) -> Iterator[Finding]:
    admissions = context.shared(_admissions)
    for row, admission in admissions.items():
        later = context.trailset.later(row)
        if any(other in admissions and other.decision == row.decision for other in later):
            continue  # said again, and reported there
        if admission:
            reason = f"The row mentions {admission.said.pattern.name}: {_quoted(row, admission.said)}."
            is_sure = admission.is_sure and not later
        else:
            reason = f"The row is logged as a shortcut: {quote(row.decision, _LONGEST_QUOTE)}."
            is_sure = True
        if later:
            reason += f" A later row says {quote(later[-1].decision)}: {quote(later[-1].result)}."
        remedy = f"Read it. If it is acceptable, a reviewer can say so with {mark_ok_hint(row)}."
        yield admitted.on_rows([row], reason, remedy, level="warning" if is_sure else "note")


@rule("reversed", "note", "A row retracts or reverses an earlier one")
def reversed_(context: CheckContext) -> Iterator[Finding]:
    admissions = context.shared(_admissions) if context.config.rules.get("admitted") != "off" else {}
    for trail in context.trails:
        for row in context.rows(trail):
            if row not in admissions and (reason := _reversal(context.trailset, row)):
                yield reversed_.on_rows([row], reason, "Check that nothing still rests on what was taken back.")


def _admissions(context: CheckContext) -> dict[Row, Admission | None]:
    """The rows that admit something. One that is logged as a shortcut needs no reading, and has None."""
    found: dict[Row, Admission | None] = {}
    for trail in context.trails:
        for row in context.rows(trail):
            if field(row, "type").lower() == "shortcut":
                found[row] = None
            elif (admission := admission_in(row)) and not _was_only_considered(row):
                found[row] = admission
    return found


def _was_only_considered(row: Row) -> bool:
    return is_proposal(row) or row.result.lower().startswith(_NOT_DONE)


def _reversal(trailset: TrailSet, row: Row) -> str:
    """A sentence on what the row takes back. Empty if it takes back nothing."""
    said = reversal_in(row)
    linked = [other for other in trailset.earlier(row) if _overturns(row, other)]
    if not (said or linked) or is_clerical(row) or is_proposal(row):
        return ""
    words = _quoted(row, said) if said else quote(row.decision, _LONGEST_QUOTE)
    earlier = linked or trailset.earlier(row, maybe=True)
    if not earlier:
        return f"The row takes something back: {words}."
    verb = "takes back" if linked else "seems to take back"
    if len(earlier) > 1:
        return f"The row {verb} what is among {plural(len(earlier), 'earlier row')}: {words}."
    place = f"line {earlier[0].line}" if earlier[0].trail == row.trail else where(earlier[0])
    return f"The row {verb} {place}, whose result was {quote(earlier[0].result)}: {words}."


def _overturns(row: Row, earlier: Row) -> bool:
    """Whether a link undoes a pass or a settled choice. Closing an open row or answering a failure does not."""
    if is_watched(row) or is_proposal(earlier):
        return False
    if earlier.outcome == "pass" and row.outcome in ("fail", "unverified", "reverted"):
        return True
    is_another_choice = "supersedes" in row.fields and row.decision != earlier.decision
    return is_another_choice and earlier.outcome in ("pass", "unknown")


def _quoted(row: Row, said: Said) -> str:
    """The decision, with the words that matched if they are in another cell."""
    # Masked before it is cut, or part of a secret could show.
    text = redacted_line(getattr(row, said.cell))
    if len(text) > _LONGEST_QUOTE and said.start > _LONGEST_QUOTE // 2:
        text = "…" + text[said.start - _LONGEST_QUOTE // 4 :].partition(" ")[2]
    words = quote(text, _LONGEST_QUOTE)
    if said.cell == "decision":
        return words
    joint = "because" if said.cell == "why" else "with the result"
    return f"{quote(row.decision)}, {joint} {words}"
