"""Approvals that no person can be shown to have given."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.grouping import group_by
from decisionlog.regex import Regex
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.project import Project
from decisionlog.text import listing, plural, quote
from decisionlog.trail.row import Row, is_proposal

_PERSON = r"(?:user|owner|reviewer|maintainer|human|person|lead|team)"
_AGREED = r"(?:accepted|agreed|confirmed|okayed|ok'd)"
_APPROVED = Regex(
    rf"(?i)(?<![\w-])(?:approved|authori[sz]ed|signed[ -]off|green-?lit|{_AGREED} (?:by|with) (?:\w+ )?{_PERSON}"
    rf"|{_PERSON} (?:has )?(?:{_AGREED}|said (?:yes|go))|(?:got|gave|given|received) (?:\w+ )?(?:approval|go-ahead))\b"
)
_NOT_YET = Regex(r"(?i)\b(?:not|never|nobody|no one|\w+n['’]t|if|once|until|unless|when|be|awaiting|pending)\b[^;.]*$")
# "Replaced by the approved plan" describes something else.
_AS_ADJECTIVE = Regex(r"(?i)\b(?:the|an|its|our|already) $")


@rule(
    "unsigned",
    "warning",
    "A ruling, ok mark or sign-off lacks a good signature",
    title="Not signed, so not counted",
    subject="rulings",
)
def unsigned(project: Project) -> Iterator[Finding]:
    if project.scope.signers is None:
        return
    by_file = group_by(_unsigned_rows(project), lambda row: row.trail)
    remedy = "If they are yours, sign them with `declog sign`. If not, mark this ok: they stay without effect."
    for rows in by_file.values():
        said = listing([f"{quote(row.decision, 50)} ({quote(row.result, 20)})" for row in rows])
        reason = (
            f"{plural(len(rows), 'row has', 'rows have')} no good signature by a key in {project.scope.signers.source}"
        )
        finding = unsigned.on_rows(rows, f"{reason}: {said}.", project.marks.signatures.problem or remedy)
        # Without rows, it is marked by its fingerprint. A mark on a mark would be in no trail's review.
        yield replace(finding, rows=())


def _unsigned_rows(project: Project) -> list[Row]:
    """Those of the ledger, and of the marks on the trails that are being checked."""
    marks = (row for row in project.marks.unsigned if project.trailset.covers(row.evidence))
    return [row for row in (*project.scope.ledger_copies.unsigned, *marks) if project.in_scope(row)]


@rule(
    "self-approved",
    "warning",
    "A proposal was closed as approved, and the ledger has no such ruling",
    title="Says it was approved, with no ruling",
    advice="Only a person approves. Say in a new row{superseding} that it still waits for one.",
)
def self_approved(project: Project) -> Iterator[Finding]:
    for trail in project.trails:
        for row in project.standing_rows(trail):
            if not (row.supersedes and _says_approved(row.result)):
                continue
            chain = project.trailset.chain(row)
            proposal = next(filter(is_proposal, chain), None)
            rulings = [decision for each in chain if (decision := project.scope.ledger.decision(each.id))]
            if proposal is None or any(decision.ruling_kind == "approved" for decision in rulings):
                continue
            rejection = next((decision for decision in rulings if decision.ruling_kind == "rejected"), None)
            ledger_says = f"rejected it on {rejection.day}" if rejection else "has no ruling on it"
            reason = f"The proposal {quote(proposal.decision)} was closed as {quote(row.result)}"
            remedy = f"Rule on it with `declog approve {proposal.id}` or `declog reject {proposal.id}`."
            yield self_approved.on_rows([row], f"{reason}, and the ledger {ledger_says}.", remedy)


def _says_approved(result: str) -> bool:
    said = _APPROVED.search(result, 0, 1000)
    if said is None:
        return False
    before = result[: said.start()]
    is_adjective = said[0].lower() == "approved" and _AS_ADJECTIVE.search(before)
    return not (_NOT_YET.search(before) or is_adjective)
