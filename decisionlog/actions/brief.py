"""Keep what a person asked for, and open a run with it."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions.exec import keep_output
from decisionlog.actions.log import Written, stamped_fields, trail_path, write
from decisionlog.caller import starting_agent
from decisionlog.errors import InputError
from decisionlog.ledger.guard_patterns import BadPattern, GuardPattern
from decisionlog.readers.brief import Brief, read_brief_bytes
from decisionlog.redaction import redacted_line
from decisionlog.run.diff import Diff, file_key
from decisionlog.run.project import Project
from decisionlog.text import code, plural
from decisionlog.trail.fields import Fields, collect
from decisionlog.trail.kept_files import hash_fields
from decisionlog.trail.load import load_trailset
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import BEGAN_AT, BEGAN_WITH, BRIEF, Row, field, is_agents_brief, output_hashes
from decisionlog.trail.times import now
from decisionlog.trail.trees import LoadedTree, Tree

_LONGEST_GOAL = 300
_MOST_FILES = 2000  # keeps the row within its size


class RecordedBrief(NamedTuple):
    """A brief that is in force, and the `start` row that holds its hash."""

    brief: Brief
    written: Written | None  # None if the open run had this brief already
    row: Row


def record_brief(root: ProjectPaths, trail: str, data: bytes) -> RecordedBrief:
    """Runs nothing. A brief that cannot be used raises `InputError`, and nothing is written."""
    brief = usable_brief(data)
    path = trail_path(root, trail)
    is_agents = bool(starting_agent())
    with closing(_project_of_trail(root, path)) as project:
        earlier = _brief_of_open_run(project, root.name(path))
        before = _before_the_run(project)
    if earlier:
        is_same = output_hashes(earlier).match(data)
        if is_same and (is_agents or not is_agents_brief(earlier)):
            return RecordedBrief(brief, None, earlier)
        if is_agents and not is_agents_brief(earlier):
            raise InputError(
                f"The open run in {root.name(path)} has a person's brief, which an agent cannot replace. "
                "Read it with `declog context`, or use another trail."
            )
    hashes = hash_fields(data)
    kept = keep_output(root.briefs / slug(path.name), data, hashes["sha256"], ".md")
    # The person's words stay out of the cells, where rules would read them as the run's claims.
    facts: Fields = {
        BRIEF: "agent" if is_agents else "person",
        "goal": redacted_line(brief.goal, _LONGEST_GOAL),
        "outcome": "unknown",
    }
    cells = ["start", "recorded the brief", "the run is held to it", root.name(kept), plural(len(brief.asks), "ask")]
    written = write(path, cells, hashes | facts | before | stamped_fields(root, {}), now())
    return RecordedBrief(brief, written, written.row(root))


def count_asks(root: ProjectPaths, written: Written) -> int:
    """How many asks the row's run has."""
    with closing(_project_of_trail(root, written.path)) as project:
        run = project.runs.of_row(root.name(written.path), written.id)
        brief = project.asks.brief_of(run) if run else None
    return len(brief.asks) if brief else 0


def _project_of_trail(root: ProjectPaths, path: Path) -> Project:
    return Project(LoadedTree(Tree(root, [path]), load_trailset(root, [path] if path.exists() else [])), now())


def usable_brief(data: bytes) -> Brief:
    brief = read_brief_bytes(data)
    for pattern in brief.only:
        _refuse_bad_pattern(pattern)
    return brief


def _refuse_bad_pattern(pattern: str) -> None:
    try:
        if GuardPattern(pattern).forbids:
            raise BadPattern("it takes no `:REGEX`")
    except BadPattern as cause:
        raise InputError(
            f"Cannot use {code(pattern)} in the brief's `Only:`: {cause}. Write it like `Only: shop.py, tests/`."
        ) from None


def _brief_of_open_run(project: Project, trail: str) -> Row | None:
    """The brief of the trail's last run, if that is of this branch and nobody has signed it off."""
    run = next((run for run in reversed(project.runs.all) if run.trail == trail), None)
    if run is None or run.branch_status != "open" or not run.is_on_head:
        return None
    if project.repo and run.branch and run.branch != project.repo.branch:
        return None
    signed_off = {field(sign_off.row, "upto") for sign_off in project.marks.sign_offs}
    return None if run.rows[-1].id in signed_off else run.brief_row


def _before_the_run(project: Project) -> Fields:
    """What is here already, such as the brief's own file, is not the run's to answer for."""
    if not (project.repo and project.repo.head):
        return {}
    uncommitted = list(Diff(project.resolver, (), ()).files.values())[:_MOST_FILES]
    return collect([(BEGAN_AT, project.repo.head), *((BEGAN_WITH, file_key(file)) for file in uncommitted)])
