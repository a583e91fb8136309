"""A repository or a trail that is there, and cannot be read."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, fingerprint
from decisionlog.checks.rule import rule

REPOSITORY = ".git"  # what a finding on the whole repository has in place of a trail


@rule("unreadable", "error", "The repository or a trail cannot be read", title="It cannot be read")
def unreadable(context: CheckContext) -> Iterator[Finding]:
    if context.git_remedy:
        reason = f"The repository cannot be read, so no change to it was checked: {context.no_git}."
        yield unreadable.on_file(REPOSITORY, reason, context.git_remedy)
    for name, problem in context.trailset.unreadable.items():
        finding = unreadable.on_file(name, problem, "None of its rows was checked.")
        stored = fingerprint("malformed", name, "The file could not be read, so none of it was checked.")
        yield replace(finding, fingerprint=stored)  # the one that stored marks hold
