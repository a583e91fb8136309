"""Tests of the base that the branch's code fails."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import rule
from decisionlog.review.rules.not_checked import not_checked
from decisionlog.run.executions import in_time_order
from decisionlog.run.project import Project
from decisionlog.text import code, code_listing
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row
from decisionlog.trail.watched import BaseTests, base_tests_of

_MOST_COMPARED = 20  # later runs, newest first; this keeps a long trail linear


@rule(
    "base-tests-fail",
    "warning",
    "`verify --base-tests` found tests of the base that the branch's code fails",
    title="The base's tests fail on this code",
    advice="Fix the code so that those tests pass.",
    answered_by="writer",
)
def base_tests_fail(project: Project) -> Iterator[Finding]:
    runs = _runs(project)
    checked = {trail.name for trail in project.trails}
    answers = [(index, row, tests) for index, (row, tests) in enumerate(runs) if tests.state != "not-checked"]
    trusted = [(index, tests) for index, row, tests in answers if project.scope.trusts(row)][-_MOST_COMPARED:]
    for index, row, tests in answers:
        if tests.state != "fail" or row.trail not in checked:
            continue
        if not any(later > index and _replaces(project, newer, tests) for later, newer in trusted):
            yield _finding(row, tests)
    for row, tests in runs[-1:]:
        if tests.state == "not-checked" and row.trail in checked:
            reason = f"The base's tests were not checked: {tests.detail}."
            yield not_checked.on_rows([row], reason, "Fix the cause, and run `declog verify --base-tests` again.")


def _runs(project: Project) -> list[tuple[Row, BaseTests]]:
    """The runs of the base's tests, oldest first. A row's state is ignored, since words resolve nothing here."""
    trails = (filter(project.in_scope, filter(base_tests_of, trail.rows)) for trail in project.trailset.work)
    return [(row, tests) for row in in_time_order(trails) if (tests := base_tests_of(row))]


def _replaces(project: Project, later: BaseTests, earlier: BaseTests) -> bool:
    """Whether the later run used the same tests, or those of a newer base. `--base HEAD` must clear nothing."""
    if later.commit == earlier.commit:
        return True
    repo = project.repo
    old = repo and repo.commit(earlier.commit)
    new = repo and repo.commit(later.commit)
    if not (repo and old and new) or repo.merge_base(old, new) != old:
        return False
    return not any(commit.sha == new for changes in project.runs.diffs for commit in changes.commits)


def _finding(row: Row, tests: BaseTests) -> Finding:
    reason = f"With the tests and test settings of {code(tests.commit[:7])}, {tests.detail}."
    if tests.failing:
        reason = f"This code fails the base's {code_listing(tests.failing, 10)}. {reason}"
    remedy = f"Send the run back. If the behaviour was meant to change, accept it with {mark_ok_hint(row)}."
    # A mark holds for these tests, so it outlives the row when CI verifies again.
    key = sorted(tests.failing) or [tests.commit]
    finding = base_tests_fail.on_rows([row], reason, remedy)
    return replace(finding, fingerprint=fingerprint(base_tests_fail.name, *key))
