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
from decisionlog.run.project import Project
from decisionlog.text import code, plural
from decisionlog.trail.fields import Fields
from decisionlog.trail.kept_files import hash_fields
from decisionlog.trail.load import load_trailset
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import BRIEF, Row, field, is_agents_brief, output_hashes
from decisionlog.trail.times import now
from decisionlog.trail.trees import LoadedTree, Tree

_LONGEST_GOAL = 300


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
    if earlier := _brief_of_open_run(root, path):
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
    written = write(path, cells, hashes | facts | stamped_fields(root, {}), now())
    return RecordedBrief(brief, written, written.row(root))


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


def _brief_of_open_run(root: ProjectPaths, path: Path) -> Row | None:
    """The brief of the trail's last run, if that is of this branch and nobody has signed it off."""
    if not path.exists():
        return None
    loaded = LoadedTree(Tree(root, [path]), load_trailset(root, [path]))
    with closing(Project(loaded, now())) as project:
        run = next((run for run in reversed(project.runs.all) if run.trail == root.name(path)), None)
        if run is None or run.branch_status != "open" or not run.is_on_head:
            return None
        if project.repo and run.branch and run.branch != project.repo.branch:
            return None
        signed_off = {field(sign_off.row, "upto") for sign_off in project.marks.sign_offs}
        return None if run.rows[-1].id in signed_off else run.brief_row
