"""Gather `declog context`: the ledger always, and a trail only when a task is named."""

from collections.abc import Callable
from datetime import datetime

from decisionlog.ledger.model import Ledger
from decisionlog.render.agent_context import Section, ledger_sections, task_sections
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import read_ledger
from decisionlog.trail.row import Row


def gather(
    root: ProjectPaths, task: str | None, last: int | None, now: datetime, visible: Callable[[Row], bool] | None = None
) -> list[Section]:
    sections = ledger_sections(Ledger(read_ledger(root).rows), now)
    if not task:
        return sections
    # A task's first run has no trail yet, and its start hook must not fail for that.
    if not (path := root.to_read(task)).exists():
        return [*sections, Section("This task", ["It has no trail yet, or its name is misspelt."], str, "")]
    from decisionlog.config import read_config
    from decisionlog.render.markdown.feedback import flags
    from decisionlog.trailset.load import load_trailset
    from decisionlog.trailset.marks import Marks

    trailset = load_trailset(root, [path])
    rows = list(filter(visible, trailset.rows))
    ids = {row.id for row in rows}
    flagged = [mark for mark, _ in flags(trailset, Marks(trailset)) if visible is None or mark.target in ids]
    return sections + task_sections(task, rows, flagged, read_config(root.config).last if last is None else last, now)
