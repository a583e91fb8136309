"""What a front end may ask about evidence. Nothing is read until it asks."""

from collections.abc import Iterable

from decisionlog.run.evidence.preview import Preview, preview, since_then
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.run.project import Project
from decisionlog.trail.row import Row


class Previews:
    """The rows' evidence, as their own branch has it. Each call may ask git, so a screen calls from a worker."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def prefetch(self, rows: Iterable[Row]) -> None:
        """Ask git about these rows together, which is quicker than one by one."""
        self._project.resolver.prefetch(rows)

    def evidence(self, row: Row) -> list[Evidence]:
        return self._project.resolver.evidence(row)

    def content(self, evidence: Evidence) -> Preview:
        """The commit, folder or file, as of its row."""
        return preview(self._project.resolver, evidence)

    def since_then(self, row: Row, evidence: Evidence) -> Preview:
        """How the cited file has changed since the row."""
        return since_then(self._project.resolver, row, evidence)
