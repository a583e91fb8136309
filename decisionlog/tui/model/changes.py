"""What the Changes screen lists: the run's whole diff, one row's commits, or what is new since the last review."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.changes.model import FileChange
from decisionlog.checks.change_rows import changes_in, commits_of
from decisionlog.checks.facts import ChangedFile, Facts, changed_file, reading_order
from decisionlog.checks.run_changes import Diff
from decisionlog.errors import InputError
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.tui.model.trail_view import ListItem, UnloggedCommits


class ListedFile(NamedTuple):
    """One file's change, and the run's changes that it is part of."""

    facts: ChangedFile
    change: FileChange
    run: Diff


class ChangeList(NamedTuple):
    """Files in the order to read them."""

    title: str
    files: list[ListedFile]


def whole_run(facts: Facts, trail: str) -> ChangeList:
    return _listed("the whole run", _files_of(*facts.content_of(trail).changes))


def since_review(facts: Facts, trail: str, changes: Sequence[FileChange]) -> ChangeList:
    runs = facts.content_of(trail).changes
    return _listed("since your last review", [(runs[-1], change) for change in changes])


def of_item(facts: Facts, item: ListItem) -> ChangeList:
    """All that the item's commits changed."""
    resolver = facts.project.resolver
    if isinstance(item, UnloggedCommits) and item.finding.commits:
        shas = [commit.sha for commit in item.finding.commits]
        run = changes_in(resolver, [], shas)
        return _listed(f"{plural(len(shas), 'commit')} with no row", _files_of(run))
    if not (isinstance(item, Row) and (shas := commits_of(resolver, item))):
        raise InputError("No commit belongs to this. c shows all that the run changed.")
    title = f"{plural(len(shas), 'commit')} of “{item.decision[:80]}”"
    files = _listed(title, _files_of(changes_in(resolver, [item], shas))).files
    # The row accounts for all of its commits' files, even those that it does not cite.
    return ChangeList(title, [file._replace(facts=file.facts._replace(rows=(item.id,))) for file in files])


def _files_of(*runs: Diff) -> list[tuple[Diff, FileChange]]:
    return [(run, change) for run in runs for change in run.files.values()]


def _listed(title: str, changes: Sequence[tuple[Diff, FileChange]]) -> ChangeList:
    files = [ListedFile(changed_file(run, change), change, run) for run, change in changes]
    return ChangeList(title, sorted(files, key=lambda file: reading_order(file.facts)))
