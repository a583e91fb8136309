"""Changes that the tests would not miss, and tests that were not shown to be able to fail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from decisionlog.readers.code.changes import CodeChange
from decisionlog.readers.diff import Observation
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.review.rules.reported_work import reports_a_refactoring, reports_new_behaviour
from decisionlog.run.project import Project
from decisionlog.run.proof import Proof, named
from decisionlog.text import code, listing, plural, quote
from decisionlog.trail.cells import fingerprint

_READ_IT = "Read it, or ask for a test that fails without it."
RUN_VERIFY = "Run `declog verify TRAIL`, which tries each change against the tests."
_MOST_NAMED = 3


@rule(
    "unproven",
    "note",
    "The gate passes, and no test was seen to need a change. This withholds `confirmed`",
    title="Not shown to be tested",
    advice="Add a test that fails without the change, and run `declog verify` again.",
    answered_by="run",
    withholds=True,
)
def unproven(project: Project) -> Iterator[Finding]:
    accepted = set(project.marks.clearing())
    for proof in project.proofs_in_force:
        yield from _unnoticed(proof)
        yield from _untried(proof, accepted)
        yield from _like_the_old_code(proof)
        for path in proof.trials.unused_modules:
            reason = f"Only tests use the new {code(path)}, so the program may behave as before."
            yield _on_file(proof, path, reason, "Check that it is wired in, or is meant as a new entry point.")
        for path in proof.trials.unrun_test_files:
            reason = f"The gate skips or never runs every test in the new {code(path)}."
            yield _on_file(proof, path, reason, "Find out why, or run those tests yourself.")


def _unnoticed(proof: Proof) -> Iterator[Finding]:
    """What merely serves an unproven change is read with it, and has no finding of its own."""
    changes = proof.unnoticed
    with_code = {change.path for change in changes if not change.is_declaration}
    for change in changes:
        if not (change.is_declaration and change.path in with_code):
            yield _on_changes(proof, [change], f"{named(change)} is unproven: {proof.changes[change].why}.", _READ_IT)


def _untried(proof: Proof, accepted: set[str]) -> Iterator[Finding]:
    """One finding for each cause, and one apart for each change that a person has read."""
    groups: dict[tuple[str, str], list[CodeChange]] = {}
    for change in proof.with_state("not-tried"):
        own = change.key if _fingerprint(change) in accepted else ""
        groups.setdefault((proof.changes[change].why, own), []).append(change)
    for (why, _), changes in groups.items():
        reason = f"{plural(len(changes), 'change was', 'changes were')} not tried, because {why}: {_names(changes)}."
        finding = _on_changes(proof, changes, reason, "Run `declog verify`, or read the changes.")
        yield replace(finding, advice=RUN_VERIFY)


def _like_the_old_code(proof: Proof) -> Iterator[Finding]:
    """No test tells a refactoring from the old code, and rightly. A fix or a feature needs one that does."""
    proven = proof.with_state("proven")
    if proven and not proof.trials.passes_on_old_code:
        return
    written = [*proven, *proof.with_state("covered")]
    changes = written or _shortened_functions(proof)
    rows = [row for path in dict.fromkeys(change.path for change in changes) for row in proof.diff.rows_for(path)]
    claim = next(filter(reports_new_behaviour, rows), None)
    if claim is None and (not written or any(map(reports_a_refactoring, rows))):
        return
    said = f"though a row says {quote(claim.decision)}" if claim else "and no row says that it is a refactoring"
    yield _on_changes(proof, changes, f"No test tells {_names(changes)} from the old code, {said}.", _READ_IT)


def _shortened_functions(proof: Proof) -> list[CodeChange]:
    """Removing code needs no test, unless that is all there is of what a row calls a fix."""
    if proof.unnoticed or proof.with_state("not-tried"):
        return []
    removals = [change for change in proof.with_state("unproven") if change.only_removes]
    return [change for change in removals if change.kind == "edited" and change.unit == "function"]


def _on_changes(proof: Proof, changes: Sequence[CodeChange], reason: str, remedy: str) -> Finding:
    first = changes[0]
    seen = [Observation(first.path, "", min(first.changed_lines or first.lines))]
    finding = unproven.on_change(proof.diff, first.path, reason, remedy, key="", seen=seen)
    # An ok stands in for the proof of each change until that change is edited.
    parts = tuple(map(_fingerprint, changes))
    spots = tuple(map(proof.spot_of, changes[:_MOST_NAMED]))
    return replace(finding, fingerprint=parts[0] if len(parts) == 1 else fingerprint(*parts), parts=parts, spots=spots)


def _on_file(proof: Proof, path: str, reason: str, remedy: str) -> Finding:
    file = proof.diff.files.get(path)
    finding = unproven.on_change(proof.diff, path, reason, remedy, key=fingerprint(file.after if file else ""))
    return replace(finding, advice=remedy)


def _fingerprint(change: CodeChange) -> str:
    return fingerprint(unproven.name, change.key)


def _names(changes: Sequence[CodeChange]) -> str:
    return listing(list(map(named, changes)), _MOST_NAMED)


@rule(
    "empty-test",
    "warning",
    "A new test cannot fail, or replaces the code that it tests; or a command that was expected to fail passed",
    title="A test was not seen to fail",
    advice="Make the test fail without the change, and run the same command or `declog verify` again.",
    answered_by="run",
)
def empty_test(project: Project) -> Iterator[Finding]:
    remedy = "Check that the test fails without the change."
    checked = {trail.name for trail in project.trails}
    runs = [run for run in project.executions.all if run.expected_to_fail and run.row.trail in checked]
    # Running it again, until it is red, is the remedy.
    last_runs = {(run.row.trail, run.command, run.folder): run for run in runs if run.outcome in ("pass", "fail")}
    for run in last_runs.values():
        if run.outcome == "pass" and project.in_scope(run.row):
            reason = f"{quote(run.row.decision)} was expected to fail, but {run.label} passed."
            yield empty_test.on_rows([run.row], reason, remedy)
    for proof in project.proofs_in_force:
        for path, line, _, why in proof.trials.empty_tests:
            seen = [Observation(path, why, line)]
            yield empty_test.on_change(proof.diff, path, f"In {code(path)}, {why}.", remedy, key=why, seen=seen)
