"""The verdict: whether to trust a run, and why."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from decisionlog.checks.final_code import FinalCode
from decisionlog.checks.finding import Finding
from decisionlog.text import listing, plural, quote
from decisionlog.trailset.marks import Mark

VerdictState = Literal["stop", "look", "unconfirmed", "confirmed"]
STATES: tuple[VerdictState, ...] = get_args(VerdictState)  # worst first

_MOST_REASONS = 10


class Verdict(NamedTuple):
    """A state, with its reasons as sentences, worst first. The last one says whether the final code was tested."""

    state: VerdictState
    reasons: tuple[str, ...]
    context: tuple[str, ...]  # the reasons that no finding or flag gives
    own_marks: int  # how many ok marks it relies on that were made on the branch


def decide(
    findings: Sequence[Finding], flags: Sequence[Mark], own_marks: Sequence[Mark], final_code: FinalCode
) -> Verdict:
    """`findings` need attention. `own_marks` cleared others, but were made on the branch and cannot be trusted."""
    stopping = [finding for finding in findings if finding.stops or finding.level == "error"]
    reasons = [finding.reason for finding in dict.fromkeys([*stopping, *findings])]
    reasons += map(_flagged, flags)
    if len(reasons) > _MOST_REASONS:
        more = plural(len(reasons) - _MOST_REASONS, "more thing needs", "more things need")
        reasons[_MOST_REASONS:] = [f"{more} attention."]
    context = [final_code.sentence]
    if own_marks:
        context.insert(0, _relies_on(own_marks))
    state: VerdictState = "confirmed"
    if stopping:
        state = "stop"
    elif findings or flags:
        state = "look"
    elif own_marks or not final_code.passes:
        state = "unconfirmed"
    return Verdict(state, (*reasons, *context), tuple(context), len(own_marks))


def _flagged(mark: Mark) -> str:
    sentence = f"{quote(mark.row.decision)} was flagged"
    if mark.note:
        sentence += f": {quote(mark.note, 200)}"
    return f"{sentence}."


def _relies_on(marks: Sequence[Mark]) -> str:
    names = [f"{quote(mark.row.decision, 50)} by {quote(mark.by or 'someone', 40)}" for mark in marks]
    return (
        f"This relies on {plural(len(marks), 'ok mark')} made on this branch, which anyone can write: {listing(names)}."
    )
