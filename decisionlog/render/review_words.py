"""Sentences on a review and on what a run changed, which every front end shares."""

from collections import Counter
from collections.abc import Sequence

from decisionlog.checks.engine import CheckResult
from decisionlog.checks.facts import MARKED_KINDS, ChangedFile
from decisionlog.checks.review_state import FlagState, ReviewState
from decisionlog.text import code, listing, plural, quote


def sign_off_sentence(review: ReviewState) -> str:
    """Empty if the trail was never signed off."""
    sign_off = review.sign_off
    if sign_off is None:
        return ""
    sentence = f"{sign_off.kind.capitalize()} by {quote(sign_off.by or 'a reviewer', 40)}"
    if sign_off.note:
        sentence += f": {quote(sign_off.note, 300)}"
    if review.since_sign_off:
        return f"{sentence}. Since then {review.since_sign_off}, so it awaits a person again."
    return f"{sentence}."


def signed_off(check_result: CheckResult) -> list[tuple[str, str]]:
    """Each of the checked trails that a person has signed off, with a sentence on that."""
    context = check_result.context
    signed = {sign_off.trail for sign_off in context.marks.sign_offs}
    names = [trail.name for trail in context.trails if trail.name in signed]
    return [(name, sign_off_sentence(ReviewState(check_result, name))) for name in names]


def answer_sentence(flag: FlagState) -> str:
    """What has become of a flag."""
    if flag.answer is None:
        return "The code has changed since, and no row answers it." if flag.code_changed else "Not answered yet."
    said = quote(flag.answer.result or flag.answer.decision, 200)
    if flag.answer.result and flag.answer.decision != flag.mark.row.decision:
        said = f"{quote(flag.answer.decision, 120)}, with the result {said}"
    if flag.code_changed is False:
        return f"Answered {said}, with no change to the code."
    return f"Answered {said}."


def changes_sentence(files: Sequence[ChangedFile]) -> str:
    """Empty if nothing changed."""
    if not files:
        return ""
    added = sum(file.added for file in files)
    removed = sum(file.removed for file in files)
    sentence = f"{plural(len(files), 'file')} changed (+{added:,} −{removed:,})"
    kinds = Counter(file.kind for file in files)
    if marked := [plural(kinds[kind], f"{kind} file") for kind in MARKED_KINDS if kinds[kind]]:
        sentence += f", including {', '.join(marked)}"
    if unexplained := [code(file.path, 60) for file in files if not file.rows]:
        return f"{sentence}. No row accounts for {listing(unexplained)}."
    return f"{sentence}."
