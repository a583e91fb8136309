"""The verdict: whether to trust a run, and why."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from decisionlog.ledger.marks import Mark, SignOff
from decisionlog.ledger.points import Point
from decisionlog.review.finding import Finding
from decisionlog.run.asks import JudgedBrief
from decisionlog.run.final_code import FinalCode
from decisionlog.run.proof import Spot
from decisionlog.text import code, listing, plural, quote
from decisionlog.trail.trees import Tree

VerdictState = Literal["stop", "look", "unconfirmed", "confirmed"]
STATES: tuple[VerdictState, ...] = get_args(VerdictState)  # worst first

_MOST_REASONS = 10


class ProofSummary(NamedTuple):
    """How the changes fared. It is empty until the gate passes."""

    sentence: str = ""
    brief: str = ""  # the sentence without the changes' names, to stand beside the findings that name them
    to_read: tuple[Spot, ...] = ()  # likewise without what those findings name


class Verdict(NamedTuple):
    """A state, with its reasons as sentences, worst first. The last one says whether the final code was tested."""

    state: VerdictState
    reasons: tuple[str, ...]
    context: tuple[str, ...]  # the reasons that no finding or flag gives, on this tree's own code
    own_marks: int  # how many ok marks it relies on that were made on the branch
    code_passes: bool = False  # the gate passed on the final code
    rejections: tuple["Rejection", ...] = ()
    proof: ProofSummary = ProofSummary()
    briefs: tuple[JudgedBrief, ...] = ()  # of the runs that it is about


class Rejection(NamedTuple):
    """A person rejected the run, and has not accepted it since."""

    sign_off: SignOff
    has_changed: bool  # the code is no longer as they rejected it

    @property
    def sentence(self) -> str:
        sentence = f"{quote(self.sign_off.by or 'A reviewer', 40)} rejected this run"
        if self.sign_off.note:
            sentence += f": {quote(self.sign_off.note, 200)}"
        if self.has_changed:
            return f"{sentence}. The code has changed since, and awaits a new sign-off."
        return f"{sentence}. The code has not changed since."


def decide(
    rejections: Sequence[Rejection],
    findings: Sequence[Finding],
    flags: Sequence[Mark],
    model_flags: Sequence[Point],
    own_marks: Sequence[Mark],
    final_code: FinalCode,
    proof: ProofSummary,
) -> Verdict:
    """`findings` need attention, or are notes that withhold `confirmed`.

    `own_marks` cleared others, but were made on the branch and cannot be trusted.
    """
    withholding = [finding for finding in findings if finding.level == "note"]
    findings = [finding for finding in findings if finding.level != "note"]
    stopping = [finding for finding in findings if finding.stops or finding.level == "error"]
    reasons = [rejection.sentence for rejection in rejections]
    reasons += [finding.reason for finding in dict.fromkeys([*stopping, *findings])]
    reasons += map(_flagged, flags)
    reasons += map(_flagged_by_model, model_flags)
    reasons += [finding.reason for finding in withholding]
    if len(reasons) > _MOST_REASONS:
        more = plural(len(reasons) - _MOST_REASONS, "more thing needs", "more things need")
        reasons[_MOST_REASONS:] = [f"{more} attention."]
    relies_on = _relies_on(own_marks) if own_marks else ""
    reasons += filter(None, [relies_on, proof.sentence, final_code.sentence])
    context = tuple(filter(None, [relies_on, proof.brief, final_code.sentence]))
    state: VerdictState = "confirmed"
    if stopping or not all(rejection.has_changed for rejection in rejections):
        state = "stop"
    elif rejections or findings or flags or model_flags:
        state = "look"
    elif withholding or own_marks or not final_code.passes:
        state = "unconfirmed"
    return Verdict(state, tuple(reasons), context, len(own_marks), final_code.passes, tuple(rejections), proof)


def worst_of(own: Verdict | None, others: Sequence[tuple[Tree, Verdict]]) -> Verdict:
    """One verdict for several trees. `own` is the first tree's, or None if it holds nothing to judge."""
    states = [own.state] if own else []
    verdicts = [own] if own else []
    for tree, verdict in others:
        # A gate that passed here ran on the submodule's content too.
        is_covered = own and own.state == "confirmed" and tree.kind == "submodule" and not verdict.own_marks
        if not (is_covered and verdict.state == "unconfirmed"):
            states.append(verdict.state)
        place = f"On {code(tree.branch, 200)}" if tree.branch else f"In {code(tree.folder, 200)}"
        located = tuple(f"{place}: {reason}" for reason in verdict.reasons)
        verdicts.append(verdict._replace(reasons=located))
    verdicts.sort(key=lambda verdict: STATES.index(verdict.state))
    reasons = tuple(reason for verdict in verdicts for reason in verdict.reasons)
    own_marks = sum(verdict.own_marks for verdict in verdicts)
    rejections = tuple(rejection for verdict in verdicts for rejection in verdict.rejections)
    state = min(states, key=STATES.index)
    return (own or Verdict(state, (), (), 0))._replace(
        state=state, reasons=reasons, own_marks=own_marks, rejections=rejections
    )


def _flagged(mark: Mark) -> str:
    sentence = f"{quote(mark.row.decision)} was flagged"
    if mark.note:
        sentence += f": {quote(mark.note, 200)}"
    return f"{sentence}."


def _flagged_by_model(point: Point) -> str:
    return f"The model {code(point.model, 80)} flagged {code(point.place, 200)}: {quote(point.why, 200)}."


def _relies_on(marks: Sequence[Mark]) -> str:
    names = [f"{quote(mark.row.decision, 50)} by {quote(mark.by or 'someone', 40)}" for mark in marks]
    return (
        f"This relies on {plural(len(marks), 'ok mark')} made on this branch, which anyone can write: {listing(names)}."
    )
