"""Sentences on a review and on what a run changed, which every front end shares."""

from collections import Counter
from collections.abc import Sequence

from decisionlog.readers.diff_facts import DiffFact, FactKind
from decisionlog.render.symbols import verdict_title
from decisionlog.review.facts import MARKED_KINDS, ChangedFile
from decisionlog.review.report import Report
from decisionlog.review.review import Review
from decisionlog.review.review_state import FlagState, ReviewState
from decisionlog.run.runs import Run
from decisionlog.text import code, listing, plural, quote
from decisionlog.trail.paths import slug

_FACT_LABELS: dict[FactKind, str] = {
    "dependency-added": "Dependencies added",
    "dependency-removed": "Dependencies removed",
    "dependency-major": "Dependencies at another major version",
    "file-deleted": "Files deleted",
    "migration": "Migrations",
    "name-removed": "Public names removed",
    "test-removed": "Tests removed",
    "test-skipped": "Tests newly skipped",
}
_MOST_FACTS = 5  # of each kind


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


def report_title(report: Report) -> str:
    """The verdict, and in a few words what it rests on."""
    return f"{verdict_title(report.verdict)}: {headline(report).lower()}"


def headline(report: Report) -> str:
    if report.empty and not report.attention:
        if any(tree.finished_runs for tree in report.review.trees):
            return "No open run"
        return "No trail on this branch" if report.project.scope.has_base else "No rows yet"
    parts = [plural(number, noun) for noun, number in report.counts.items() if number]
    if report.lacks_history:
        parts.append("history not checked")
    if not parts and any(tree.unproven for tree in (report, *report.others)):
        return "Not all of it is shown to be tested"
    if not parts and report.verdict.own_marks:
        return "Nothing else needs attention"
    return ", ".join(parts).capitalize() or "Nothing needs attention"


def elsewhere_sentence(other: Report) -> str:
    """The verdict of another branch or tree."""
    tree = other.project.tree
    return f"{tree.heading} {code(tree.label, 200)} the verdict is {other.verdict.state}."


def run_place(review: Review, run: Run) -> str:
    """Such as "on fix-tax, merged". Empty for an open run whose branch is not known."""
    status = review.status_of(run)
    parts = [f"on {run.branch}" if run.branch else "", "" if status == "open" else status]
    return ", ".join(filter(None, parts))


def finished_sentence(review: Review) -> str:
    """Empty if no run has left the headline."""
    finished = [run for tree in review.trees for run in tree.finished_runs]
    if not finished:
        return ""
    trails = listing([code(slug(trail), 60) for trail in dict.fromkeys(run.trail for run in reversed(finished))])
    return f"{plural(len(finished), 'finished run is', 'finished runs are')} left out, in {trails}."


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


def fact_sentences(facts: Sequence[DiffFact]) -> list[str]:
    """What the diff did, with a sentence for each kind of fact."""
    sentences = []
    for kind, label in _FACT_LABELS.items():
        named = [_fact_in_words(fact) for fact in facts if fact.kind == kind]
        if kind == "name-removed":
            named = list(dict.fromkeys(named))  # a package loses the name along with the module that defined it
        if named:
            sentences.append(f"{label}: {listing(named, _MOST_FACTS)}.")
    return sentences


def _fact_in_words(fact: DiffFact) -> str:
    aside = fact.detail
    if fact.kind.startswith("dependency") and "/" in fact.path:
        aside = " ".join(filter(None, [aside, f"in {code(fact.path, 60)}"]))
    return f"{code(fact.name, 80)} ({aside})" if aside else code(fact.name, 80)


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
