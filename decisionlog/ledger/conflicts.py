"""The three conflicts: a rejection that comes back, decisions that contradict, and one action with two owners."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal, NamedTuple

from decisionlog.ledger.model import ActionItem, Decision, Ledger
from decisionlog.ledger.similarity.contradictions import find_opposites
from decisionlog.ledger.similarity.models.loader import Models
from decisionlog.ledger.similarity.repeats import find_repeats, may_agree

# For each tag, a decision is compared with only this many earlier ones, so that the cost stays linear.
_NEIGHBOURS = 50


class ResurfacedRejection(NamedTuple):
    """A text that repeats, or only resembles, a rejection."""

    text_index: int
    rejection: Decision
    how: Literal["words", "model", "similar"]
    score: float

    @property
    def blocks(self) -> bool:
        return self.how != "similar" and self.rejection.do_not_resurface


def resurfaced_rejections(ledger: Ledger, texts: Sequence[str], models: Models | None) -> list[ResurfacedRejection]:
    rejections = ledger.do_not_resurface_rejections
    found = find_repeats(texts, [decision.row.decision for decision in rejections], models)
    return [
        ResurfacedRejection(repeat.proposal, rejections[repeat.rejected], repeat.how, repeat.score) for repeat in found
    ]


def repeated_rejections(ledger: Ledger, text: str, models: Models | None) -> list[ResurfacedRejection]:
    """The rejections of either kind that a proposal brings back. A plain one is left out once a barred one blocks."""
    found = resurfaced_rejections(ledger, [text], models)
    if any(match.blocks for match in found):
        return found
    rejections = ledger.plain_rejections
    for repeat in find_repeats([text], [decision.row.decision for decision in rejections], models):
        rejection = rejections[repeat.rejected]
        if repeat.how != "similar" or not may_agree(text, rejection.row.decision):
            found.append(ResurfacedRejection(0, rejection, repeat.how, repeat.score))
    return found


def contradicted_by(
    ledger: Ledger, text: str, tags: Iterable[str], today: date, models: Models | None
) -> list[Decision]:
    """Live decisions that share a tag with a new decision and contradict it."""
    mine = set(map(str.casefold, tags))
    live = [d for d in ledger.decisions if d.is_live(today) and mine & set(map(str.casefold, d.each("tags")))]
    opposite = find_opposites([(decision.row.decision, text) for decision in live], models)
    return [decision for decision, contradicts in zip(live, opposite, strict=True) if contradicts]


def contradictions(ledger: Ledger, today: date, models: Models | None) -> list[tuple[Decision, Decision]]:
    """Pairs of live decisions that share a tag and contradict each other, the earlier one first."""
    by_tag: dict[str, list[Decision]] = {}
    pairs: dict[tuple[Decision, Decision], None] = {}
    for decision in (decision for decision in ledger.decisions if decision.is_live(today)):
        for tag in dict.fromkeys(map(str.casefold, decision.each("tags"))):
            earlier = by_tag.setdefault(tag, [])
            pairs |= {(other, decision): None for other in earlier[-_NEIGHBOURS:]}
            earlier.append(decision)
    opposite = find_opposites([(one.row.decision, other.row.decision) for one, other in pairs], models)
    return [pair for pair, contradicts in zip(pairs, opposite, strict=True) if contradicts]


def owner_conflicts(ledger: Ledger) -> list[tuple[ActionItem, ActionItem]]:
    """Pairs of action items that give one unfinished task to different owners, the earlier one first."""
    displaced = ((action, action.replaced_by) for action in ledger.actions.values() if not action.handed_over)
    return [(old, new) for old, new in displaced if new and new.is_open and new.decision.stands and not old.done]
