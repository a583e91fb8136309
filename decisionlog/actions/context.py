"""Read what a run should start with. It must start fast, so this imports little."""

import re
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.git.base import open_base
from decisionlog.git.layout import worktrees
from decisionlog.ledger.signing.signers import Signers
from decisionlog.ledger.sources import gather_ledger
from decisionlog.printable import clean
from decisionlog.redaction import mask
from decisionlog.render.agent_context import (
    Section,
    flag_sections,
    ledger_sections,
    model_flags_section,
    rejected_runs,
    task_sections,
)
from decisionlog.trail.journal import Journal
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import Row, brief_of, field, is_agents_brief

if TYPE_CHECKING:
    from decisionlog.ledger.flags import OpenFlag
    from decisionlog.ledger.marks import SignOff
    from decisionlog.trail.trailset import TrailSet


def gather(
    root: ProjectPaths, task: str | None, last: int | None, now: datetime, visible: Callable[[Row], bool] | None = None
) -> list[Section]:
    """The ledger's sections and the open flags always, and a trail's rows only when a task is named."""
    with open_base(root.path) as base:
        copies = gather_ledger(root, base)
    signers = copies.signatures.signers
    sections = ledger_sections(copies.ledger(), now)
    sections[:0] = _briefs(root, task, now)
    if problem := copies.signatures.problem:
        sections.append(Section("Signed rulings are missing from this list", [problem], str, ""))
    path = root.to_read(task) if task else None
    # A task's first run has no trail yet, and its start hook must not fail for that.
    if not (task and path and (path.exists() or _is_in_journal(root, path))):
        flags, rejections = _sent_back(root, signers)
        sections += [rejected_runs(rejections), *flag_sections(flags, visible)]
        if task:
            sections.append(Section("This task", ["It has no trail yet, or its name is misspelt."], str, ""))
        return sections
    from decisionlog.config import read_config
    from decisionlog.ledger.marks import Marks
    from decisionlog.trail.load import load_trailset

    trailset = load_trailset(root, [path])
    rows = list(filter(visible, trailset.rows))
    ids = {row.id for row in rows}
    model_flags = Marks(trailset, signers).points.open_flags()
    points = [point for point in model_flags if visible is None or point.target in ids]
    if last is None:
        last = read_config(root.config).last
    flags, rejections = _sent_back(root, signers, trailset)
    own_flags = [flag for flag in flags if trailset.covers(flag.mark.trail)]
    other_flags = [flag for flag in flags if not trailset.covers(flag.mark.trail)]
    sections.append(rejected_runs(rejections))
    sections += flag_sections(own_flags, visible, task)
    sections += flag_sections(other_flags, visible)
    goal = next((run.goal for trail in trailset.trails for run in trailset.runs_of(trail)[-1:]), None)
    sections += task_sections(task, rows, None if goal and brief_of(goal.row) else goal, last, now)
    if points:
        sections.append(model_flags_section(points))
    return sections


def _briefs(root: ProjectPaths, task: str | None, now: datetime) -> list[Section]:
    """The task's brief or, with no task, those of this branch's open runs."""
    journal = Journal.of(root.path)
    if not (root.briefs.is_dir() or (journal and journal.copy_of(root.name(root.briefs)).is_dir())):
        return []
    from decisionlog.render.brief import brief_lines
    from decisionlog.run.project import Project
    from decisionlog.trail.trees import Tree, load_tree

    with closing(Project(load_tree(Tree(root)), now)) as project:
        if task:
            runs = [run for run in project.runs.checked if run.trail == root.name(root.to_read(task))][-1:]
        else:
            accepted = {field(each.row, "upto") for each in project.marks.sign_offs if each.kind == "accepted"}
            runs = [run for run in project.asks.in_force if run.rows[-1].id not in accepted]
        sections = []
        for run in runs:
            if run.brief_row and (brief := project.asks.brief_of(run)):
                whose = "your own" if is_agents_brief(run.brief_row) else "a person's"
                title = f"The brief of {clean(slug(run.trail))}, {whose}: answer each ask with `--ask N`"
                # A check's lines are indented, and stay with their ask.
                items = re.split(r"\n(?! )", "\n".join(brief_lines(brief)))
                lines = [f"The whole brief is in {clean(run.brief_row.evidence)}", *items]
                sections.append(Section(title, lines, mask, f"cat {clean(run.brief_row.evidence)}"))
        return sections


def _sent_back(
    root: ProjectPaths, signers: Signers | None, loaded: "TrailSet | None" = None
) -> "tuple[list[OpenFlag], list[SignOff]]":
    """Marks are seldom committed, so a new worktree has none, and the other worktrees are read too."""
    roots = [root]
    if root.audit == root.path / ".audit":
        roots += [ProjectPaths(folder, folder / ".audit") for folder in worktrees(root.path) if folder != root.path]
    if loaded is None and not any(each.marks_dir.is_dir() for each in roots):
        return [], []
    from decisionlog.ledger.flags import load_for_flags, sent_back

    # Another tree that has no marks is passed over. This one may hold an answer all the same.
    others = [other for other in roots[1:] if other.marks_dir.is_dir()]
    trailsets = load_for_flags([root, *others]) if loaded is None else {root: loaded, **load_for_flags(others)}
    flags, rejections = sent_back(list(trailsets.values()), signers)
    if not (flags or rejections):
        return [], []
    from decisionlog.run.finished_marks import finished_marks

    finished = finished_marks(trailsets, [*(flag.mark for flag in flags), *rejections])
    return [flag for flag in flags if flag.mark not in finished], [each for each in rejections if each not in finished]


def _is_in_journal(root: ProjectPaths, path: Path) -> bool:
    from decisionlog.trail.journalled import gone_trails

    return root.name(path) in gone_trails(root, [path])
