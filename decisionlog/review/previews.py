"""What a front end may ask about evidence. Nothing is read until it asks."""

from collections.abc import Iterable

from decisionlog.run.evidence.preview import Preview, preview, since_then
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.run.project import Project
from decisionlog.run.proof import Trials
from decisionlog.trail.kept_files import read_kept
from decisionlog.trail.row import Row, output_hashes
from decisionlog.trail.watched import PROOF_OF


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

    def proof(self, row: Row, evidence: Evidence) -> Preview | None:
        """What `verify` kept as JSON, as a list. None for any other evidence."""
        if PROOF_OF not in row.fields or evidence.path != self._project.kept_output(row):
            return None
        data = read_kept(self._project.root, evidence.path, output_hashes(row))
        trials = Trials.decode(data) if data else None
        return trials and Preview("listing", trials.as_lines())

    def since_then(self, row: Row, evidence: Evidence) -> Preview:
        """How the cited file has changed since the row."""
        return since_then(self._project.resolver, row, evidence)
