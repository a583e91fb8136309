"""Sentences on a review and on what a run changed, which every front end shares."""

from collections import Counter
from collections.abc import Sequence

from decisionlog.ledger.marks import Mark
from decisionlog.ledger.points import Point
from decisionlog.readers.diff_facts import DiffFact, FactKind
from decisionlog.render.symbols import verdict_title
from decisionlog.review.facts import MARKED_KINDS, ChangedFile
from decisionlog.review.finding import Finding
from decisionlog.review.report import Report
from decisionlog.review.review import Review
from decisionlog.review.review_state import FlagState, ReviewState
from decisionlog.review.verdict import Rejection, Verdict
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
_NOUNS = ("rejection", "error", "warning", "flag", "model flag")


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
    if _is_blank(report):
        return f"{verdict_title(report.verdict)}: {headline(report).lower()}"
    return verdict_sentence(report.verdict, report.lacks_history)


def verdict_sentence(verdict: Verdict, lacks_history: bool = False) -> str:
    """The verdict, in a few words what it rests on, and whether the final code passes."""
    sentence = f"{verdict_title(verdict)}: {_grounds(verdict, lacks_history)}"
    if verdict.code_passes:
        return f"{sentence}, though the tests pass" if verdict.concerns else sentence
    return f"{sentence}, {'and' if verdict.concerns else 'but'} the code is not known to pass"


def headline(report: Report) -> str:
    if not _is_blank(report):
        return _grounds(report.verdict, report.lacks_history).capitalize()
    if any(tree.finished_runs for tree in report.review.trees):
        return "No open run"
    return "No trail on this branch" if report.project.scope.has_base else "No rows yet"


def _is_blank(report: Report) -> bool:
    return report.empty and not report.attention


def _grounds(verdict: Verdict, lacks_history: bool) -> str:
    counts = Counter(_noun(item) for concern in verdict.concerns for item in concern.items)
    parts = [plural(counts[noun], noun) for noun in _NOUNS if counts[noun]]
    if lacks_history:
        parts.append("history not checked")
    if parts:
        return ", ".join(parts)
    if verdict.withholding:
        return "not all of it is shown to be tested"
    return "nothing else needs attention" if verdict.own_marks else "nothing needs attention"


def _noun(item: Finding | Rejection | Mark | Point) -> str:
    if isinstance(item, Finding):
        return item.level
    if isinstance(item, Rejection):
        return "rejection"
    return "flag" if isinstance(item, Mark) else "model flag"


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


def facts_counted(facts: Sequence[DiffFact]) -> str:
    counts = Counter(fact.kind for fact in facts)
    return " ".join(f"{label}: {counts[kind]:,}." for kind, label in _FACT_LABELS.items() if counts[kind])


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
