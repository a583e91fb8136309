"""The verdict: whether to trust a run, and why."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from decisionlog.ledger.marks import Mark, SignOff
from decisionlog.ledger.points import Point
from decisionlog.review.finding import Finding
from decisionlog.review.registry import is_on_the_log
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
    concerns: tuple["Concern", ...] = ()  # all that makes it `stop` or `look`, worst first
    withholding: tuple[Finding, ...] = ()  # the notes that keep it from `confirmed`


class Concern(NamedTuple):
    """Things of one kind that need attention: a rule's findings, rejections, people's flags or models' flags."""

    title: str
    stops: bool
    items: "Sequence[Finding | Rejection | Mark | Point]"  # worst first
    reason: str  # the first one's
    is_on_the_log: bool = False
    tree: Tree | None = None  # where they are, if that is not the first tree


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
    concerns = _concerns(rejections, findings, flags, model_flags)
    reasons = [reason_of(item) for concern in concerns for item in concern.items]
    reasons += [finding.reason for finding in withholding]
    if len(reasons) > _MOST_REASONS:
        more = plural(len(reasons) - _MOST_REASONS, "more thing needs", "more things need")
        reasons[_MOST_REASONS:] = [f"{more} attention."]
    relies_on = _relies_on(own_marks) if own_marks else ""
    reasons += filter(None, [relies_on, proof.sentence, final_code.sentence])
    context = tuple(filter(None, [relies_on, proof.brief, final_code.sentence]))
    state: VerdictState = "confirmed"
    if any(concern.stops for concern in concerns):
        state = "stop"
    elif concerns:
        state = "look"
    elif withholding or own_marks or not final_code.passes:
        state = "unconfirmed"
    verdict = Verdict(state, tuple(reasons), context, len(own_marks), final_code.passes, tuple(rejections), proof)
    return verdict._replace(concerns=concerns, withholding=tuple(withholding))


def by_kind(findings: Sequence[Finding]) -> list[Concern]:
    """Fold ranked findings. Those that cause `stop` are not folded with others of their rule."""
    kinds: dict[tuple[str, bool], list[Finding]] = {}
    for finding in findings:
        kinds.setdefault((finding.title, finding.causes_stop), []).append(finding)
    return [
        Concern(title, stops, alike, alike[0].reason, is_on_the_log(alike[0]))
        for (title, stops), alike in kinds.items()
    ]


def _concerns(
    rejections: Sequence[Rejection], findings: Sequence[Finding], flags: Sequence[Mark], model_flags: Sequence[Point]
) -> tuple[Concern, ...]:
    concerns = [Concern("Rejected", not each.has_changed, [each], each.sentence) for each in rejections]
    concerns += by_kind(findings)
    if flags:
        concerns.append(Concern("Flagged by a reviewer", False, flags, reason_of(flags[0])))
    if model_flags:
        concerns.append(Concern("Flagged by a model", False, model_flags, reason_of(model_flags[0])))
    return _ranked(concerns)


def _ranked(concerns: Sequence[Concern]) -> tuple[Concern, ...]:
    return tuple(sorted(concerns, key=lambda concern: (not concern.stops, concern.is_on_the_log)))


def reason_of(item: Finding | Rejection | Mark | Point) -> str:
    if isinstance(item, Finding):
        return item.reason
    if isinstance(item, Rejection):
        return item.sentence
    return _flagged(item) if isinstance(item, Mark) else _flagged_by_model(item)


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
        concerns = tuple(each._replace(reason=f"{place}: {each.reason}", tree=tree) for each in verdict.concerns)
        verdicts.append(verdict._replace(reasons=located, concerns=concerns))
    verdicts.sort(key=lambda verdict: STATES.index(verdict.state))
    return (own or Verdict("confirmed", (), (), 0))._replace(
        state=min(states, key=STATES.index),
        reasons=tuple(reason for verdict in verdicts for reason in verdict.reasons),
        own_marks=sum(verdict.own_marks for verdict in verdicts),
        code_passes=all(verdict.code_passes for verdict in verdicts) or set(states) == {"confirmed"},
        rejections=tuple(rejection for verdict in verdicts for rejection in verdict.rejections),
        concerns=_ranked([concern for verdict in verdicts for concern in verdict.concerns]),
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
