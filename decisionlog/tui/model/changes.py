"""What the Changes screen lists: the run's whole diff, one row's commits, or what is new since the last review."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.changes.hunks import count_lines
from decisionlog.changes.kinds import kind_of_change
from decisionlog.changes.model import FileChange
from decisionlog.checks.change_rows import changes_in, commits_of
from decisionlog.checks.facts import ChangedFile, Facts, reading_order
from decisionlog.checks.run_changes import RunChanges
from decisionlog.errors import InputError
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.tui.model.trail_view import ListItem, UnloggedCommits


class ListedFile(NamedTuple):
    """One file's change, and the run's changes that it is part of."""

    facts: ChangedFile
    change: FileChange
    run: RunChanges


class ChangeList(NamedTuple):
    """Files in the order to read them."""

    title: str
    files: list[ListedFile]


def whole_run(facts: Facts, trail: str) -> ChangeList:
    runs = facts.content_of(trail).changes
    return _listed("the whole run", [(run, change) for run in runs for change in run.files.values()])


def since_review(facts: Facts, trail: str, changes: Sequence[FileChange]) -> ChangeList:
    runs = facts.content_of(trail).changes
    return _listed("since your last review", [(runs[-1], change) for change in changes])


def of_item(facts: Facts, item: ListItem) -> ChangeList:
    """All that the item's commits changed."""
    context = facts.context
    if isinstance(item, UnloggedCommits):
        shas = [commit.sha for commit in item.finding.commits]
    elif isinstance(item, Row):
        shas = commits_of(context, item)
    else:
        shas = []
    if not shas:
        raise InputError("No commit belongs to this. c shows all that the run changed.")
    run = changes_in(context, [item] if isinstance(item, Row) else [], shas)
    title = f"{plural(len(shas), 'commit')} " + (
        f"of “{item.decision[:80]}”" if isinstance(item, Row) else "with no row"
    )
    listed = _listed(title, [(run, change) for change in run.files.values()])
    if isinstance(item, Row):
        listed.files[:] = [file._replace(facts=file.facts._replace(rows=(item.id,))) for file in listed.files]
    return listed


def _listed(title: str, changes: Sequence[tuple[RunChanges, FileChange]]) -> ChangeList:
    files = []
    for run, change in changes:
        rows = tuple(row.id for row in run.rows_for(change.path))
        facts = ChangedFile(change.path, *count_lines(change), kind_of_change(change), rows)
        files.append(ListedFile(facts, change, run))
    return ChangeList(title, sorted(files, key=lambda file: reading_order(file.facts)))
