"""Tests that were not shown to be able to fail."""

from collections.abc import Iterator

from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.project import Project
from decisionlog.text import quote


@rule(
    "empty-test",
    "warning",
    "A command that was expected to fail passed",
    title="A test was not seen to fail",
    advice="Make the test fail without the change, and run the same command with `declog exec --expect-fail`.",
    answered_by="writer",
)
def empty_test(project: Project) -> Iterator[Finding]:
    checked = {trail.name for trail in project.trails}
    runs = [run for run in project.executions.all if run.expected_to_fail and run.row.trail in checked]
    # Running it again, until it is red, is the remedy.
    last_runs = {(run.row.trail, run.command, run.folder): run for run in runs if run.outcome in ("pass", "fail")}
    for run in last_runs.values():
        if run.outcome == "pass" and project.in_scope(run.row):
            reason = f"{quote(run.row.decision)} was expected to fail, but {run.label} passed."
            yield empty_test.on_rows([run.row], reason, "Check that the test fails without the change.")
