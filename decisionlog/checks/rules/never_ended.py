"""Commands that `declog exec` began, and that have no row because declog itself was killed."""

from collections.abc import Iterator

from decisionlog.checks.finding import Finding
from decisionlog.checks.project import Project
from decisionlog.checks.rule import rule
from decisionlog.printable import clean
from decisionlog.text import code, quote
from decisionlog.trail.running import abandoned


@rule(
    "never-ended",
    "warning",
    "`exec` or `verify` began a command, and was killed before it could log the ending",
    title="A command never finished",
    advice="Run the same command again with `declog exec`.",
)
def never_ended(project: Project) -> Iterator[Finding]:
    branch = project.repo.branch if project.repo else ""
    killed = abandoned(project.root).values()
    last_of_each = {(begun.trail, begun.command, begun.folder, begun.branch): begun for begun in killed}
    for begun in last_of_each.values():
        if begun.branch and branch and begun.branch != branch:
            continue
        reason = (
            f"{quote(begun.decision)} began {code(begun.command)} at {clean(begun.ts[:40])}, "
            "and declog was killed before it could log how that ended."
        )
        yield never_ended.on_file(clean(begun.trail), reason, "Its result is unknown. Run it again to find out.")
