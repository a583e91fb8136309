"""A repository or a trail that is there, and cannot be read."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.finding import REPOSITORY, Finding
from decisionlog.checks.project import Project
from decisionlog.checks.rule import rule
from decisionlog.trail.cells import fingerprint


@rule("unreadable", "error", "The repository or a trail cannot be read", title="It cannot be read")
def unreadable(project: Project) -> Iterator[Finding]:
    if project.git_remedy:
        reason = f"The repository cannot be read, so no change to it was checked: {project.no_git}."
        yield unreadable.on_file(REPOSITORY, reason, project.git_remedy)
    for name, problem in project.trailset.unreadable.items():
        finding = unreadable.on_file(name, problem, "None of its rows was checked.")
        stored = fingerprint("malformed", name, "The file could not be read, so none of it was checked.")
        yield replace(finding, fingerprint=stored)  # the one that stored marks hold
