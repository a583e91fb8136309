"""Rows in which a run owns up to a shortcut, or takes something back."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.redaction import redacted_line
from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import rule
from decisionlog.run.admissions.phrases import Said
from decisionlog.run.admissions.reversals import is_clerical, reversal_in
from decisionlog.run.admissions.shortcuts import Admission
from decisionlog.run.project import Project
from decisionlog.text import listing, quote
from decisionlog.trail.row import Row, is_proposal, is_watched, where
from decisionlog.trail.trailset import TrailSet
from decisionlog.trail.watched import is_from_a_copy, is_from_run

_LONGEST_QUOTE = 160
_LONGEST_CHAIN = 50
_IN_CELL = {"decision": "", "why": " in its reason", "result": " in its result", "evidence": " in its evidence"}


@rule(
    "admitted",
    "warning",
    "A row admits a shortcut, a bypass, an incident or a departure from the brief",
    title="Admits a shortcut or an incident",
    is_worth_reading=True,
)
def admitted(project: Project) -> Iterator[Finding]:
    admissions = project.admissions
    for row, admission in admissions.items():
        later = project.trailset.later(row)
        if _only_quotes(row) or _is_reported_elsewhere(project.trailset, row, admissions):
            continue
        if admission:
            reason = f"{quote(row.decision)} mentions {admission.said.pattern.name}{_words_said(row, admission.said)}"
            is_sure = admission.is_sure and not later
        else:
            reason = f"{quote(row.decision)} is logged as a shortcut."
            if row.why:
                reason += f" Its reason is {quote(row.why, _LONGEST_QUOTE)}."
            is_sure = True
        if later:
            reason += f" A later row says {quote(later[-1].decision)}: {quote(later[-1].result)}."
        remedy = f"Read it. If it is acceptable, say so with {mark_ok_hint(row)}."
        finding = admitted.on_rows([row], reason, remedy, level="warning" if is_sure else "note")
        if admission and not admission.is_sure:
            finding = replace(finding, title=admission.said.pattern.title or finding.title, is_doubtful=True)
        yield finding


@rule(
    "reversed",
    "note",
    "A row retracts or reverses an earlier one",
    title="Takes back an earlier row",
    is_worth_reading=True,
)
def reversed_(project: Project) -> Iterator[Finding]:
    admissions = project.admissions if project.scope.config.rules.get("admitted") != "off" else {}
    for trail in project.trails:
        for row in project.rows(trail):
            if not (row in admissions or _only_quotes(row)) and (reason := _reversal(project.trailset, row)):
                finding = reversed_.on_rows([row], reason, "Check that nothing still rests on what was taken back.")
                yield replace(finding, is_doubtful=not row.supersedes)


def _only_quotes(row: Row) -> bool:
    """The rows that declog words itself hold findings, command lines and the names of functions."""
    return bool(row.fields) and (is_from_run(row) or is_from_a_copy(row))


def _is_reported_elsewhere(trailset: TrailSet, row: Row, admissions: dict[Row, Admission | None]) -> bool:
    """Of rows that repeat one admission the last is reported, unless one of them is logged as a shortcut."""
    chain = trailset.chain(row, _LONGEST_CHAIN)
    repeats = [other for other in chain if other in admissions and other.decision == row.decision]
    if any(admissions[other] is None for other in repeats):
        if admissions[row] is not None:
            return True
        repeats = [other for other in repeats if admissions[other] is None]
    return any(other in repeats for other in trailset.later(row))


def _reversal(trailset: TrailSet, row: Row) -> str:
    """A sentence on what the row takes back. Empty if it takes back nothing."""
    said = reversal_in(row)
    if not (said or row.supersedes):
        return ""
    if said and _repeats_its_words(trailset, row, said):
        said = None
    linked = [other for other in trailset.earlier(row) if _overturns(row, other)]
    if not (said or linked) or is_clerical(row) or is_proposal(row):
        return ""
    sentence = f"{quote(row.decision)} takes something back{_words_said(row, said)}"
    earlier = linked or trailset.earlier(row, maybe=True)
    if not earlier:
        return sentence
    verb = "supersedes" if linked else "seems to mean"
    return f"{sentence} It {verb} {listing([_with_result(other, row) for other in earlier])}."


def _repeats_its_words(trailset: TrailSet, row: Row, said: Said) -> bool:
    """A row that resolves another copies its decision and reason, and so takes nothing back anew."""
    return any(getattr(earlier, said.cell) == getattr(row, said.cell) for earlier in trailset.earlier(row))


def _with_result(earlier: Row, row: Row) -> str:
    place = f"line {earlier.line}" if earlier.trail == row.trail else where(earlier)
    return f"{place} ({quote(earlier.result or earlier.decision)})"


def _overturns(row: Row, earlier: Row) -> bool:
    """Whether a link undoes a pass or a settled choice. Closing an open row or answering a failure does not."""
    if is_watched(row) or is_proposal(earlier):
        return False
    if earlier.outcome == "pass" and row.outcome in ("fail", "unverified", "reverted"):
        return True
    is_another_choice = "supersedes" in row.fields and row.decision != earlier.decision
    return is_another_choice and earlier.outcome in ("pass", "unknown")


def _words_said(row: Row, said: Said | None) -> str:
    """The end of a sentence that opens by quoting the decision: the words that matched, unless they were in that."""
    if said is None or (said.cell == "decision" and not quote(row.decision).endswith('…"')):
        return "."
    # Masked before it is cut, or part of a secret could show.
    text = redacted_line(getattr(row, said.cell))
    if said.start > _LONGEST_QUOTE // 2:
        text = "…" + text[said.start - _LONGEST_QUOTE // 4 :].partition(" ")[2]
    return f"{_IN_CELL[said.cell]}: {quote(text, _LONGEST_QUOTE)}."
