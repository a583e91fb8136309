"""An entry in full: the whole row, its findings, its mark and its chain."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.history.row_edits import Edit, differences
from decisionlog.render.symbols import LEVEL_STYLES, OUTCOME_STYLES, details, sign
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row
from decisionlog.trailset.links import TrailSet
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import DeletedRow, ListItem, TrailView, UnloggedCommits
from decisionlog.tui.widgets.row_list import MARK_LOOKS, gap_title
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, Part, clock, fit, rule, styled, wrap

if TYPE_CHECKING:
    from decisionlog.checks.finding import Finding

_MOST = 20


def card(
    snapshot: Snapshot, trail_view: TrailView, entry: Row | UnloggedCommits | DeletedRow, width: int, *, roomy: bool
) -> Iterator[Line]:
    space = [BLANK] * roomy
    row = entry if isinstance(entry, Row) else entry.row
    if isinstance(entry, UnloggedCommits):
        yield from wrap(width, (gap_title(entry), "bold"), lead=("┊ ", "yellow"))
        yield from wrap(width, (f"after {clock(row)} {row.decision[:200]}", MUTED), lead="  ", target=row)
    else:
        yield from _title(row, width, deleted=row is not entry)
        yield from space
        yield from _cells(row, width)
        if row is entry and (damage := trail_view.trail.damage.get(row.line)):
            yield from _fact(width, "raw line", (damage.raw.replace("\t", " ⇥ "), MUTED))
    for finding in trail_view.on.get(entry, [])[:_MOST]:
        yield from space
        yield from _finding(finding, entry, width, remedy=roomy)
    if mark := snapshot.mark_on(entry):
        word, colour = MARK_LOOKS[mark.kind]
        said = f"{'marked' if mark.kind == 'ok' else 'flagged'} by {mark.by or 'a reviewer'}"
        yield from space
        yield from wrap(width, (said, colour), f": {mark.note}" if mark.note else "", lead=(f"{word} ", colour))
    if row is entry and (chain := list(_chain(snapshot.trailset, row, width))):
        yield from space
        yield from chain


def _title(row: Row, width: int, *, deleted: bool) -> Iterator[Line]:
    mark, colour = ("⌫", "red") if deleted else sign(row)
    yield from wrap(width, (row.decision or "(no decision)", "bold"), lead=(f"{mark} ", f"bold {colour}"))
    when = f"{row.time:%b %d %H:%M}" if row.time and ":" in row.ts and width < 70 else row.ts
    state = "deleted" if deleted else "" if row.state == "standing" else row.state
    place = f"line {row.line}" if width >= 70 else ""
    facts = " · ".join(filter(None, (when, row.id[: 12 if width >= 70 else 7], place, state)))
    yield from wrap(width, (row.phase, "cyan"), (" · " * bool(row.phase) + facts, MUTED), lead="  ")


def _cells(row: Row, width: int) -> Iterator[Line]:
    outcome = row.outcome
    read_as = f" ({outcome})" if outcome != "unknown" and outcome not in row.result.lower() else ""
    if row.why:
        yield from _fact(width, "why", row.why)
    if row.result:
        yield from _fact(width, "result", (row.result, OUTCOME_STYLES[outcome][1]), (read_as, MUTED))
    if row.evidence:
        yield from _fact(width, "evidence", row.evidence)
    for label, value in details(row):
        yield from _fact(width, label, value[:16] + "…" if label == "sha256" and width < 76 else value)


def _fact(width: int, label: str, *parts: Part) -> list[Line]:
    if len(label) > 12:
        return wrap(width, (f"{label} ", MUTED), *parts)
    return wrap(width, *parts, lead=(f"{label:<{10 if width >= 70 else 8}} ", MUTED))


def _finding(
    finding: "Finding", entry: Row | UnloggedCommits | DeletedRow, width: int, *, remedy: bool
) -> Iterator[Line]:
    row = entry if isinstance(entry, Row) else entry.row
    mark, colour = LEVEL_STYLES[finding.level]
    if finding.cleared:
        yield from wrap(width, (f"{finding.rule}, {finding.cleared}", MUTED), lead=(f"{mark} ", MUTED))
    else:
        lead = (f"{mark} ", f"bold {colour}")
        yield from wrap(width, (finding.rule, f"bold {colour}"), f" {reason_beside(finding, entry)}", lead=lead)
    own = (edit for edit in finding.edits if edit.new and row.id in (edit.old.id, edit.new.id))
    for edit in own:
        yield from _edit(edit, width)
    if remedy and not finding.cleared:
        yield from wrap(width, (finding.remedy, MUTED), lead="  ")


def reason_beside(finding: "Finding", entry: ListItem) -> str:
    """The reason, without the words that the entry beside it has just said."""
    from decisionlog.text import quote

    if isinstance(entry, UnloggedCommits):
        return "No row cites or accounts for this work."
    subject = f"{quote(entry.decision)} " if isinstance(entry, Row) else None
    return (
        f"It {finding.reason.removeprefix(subject)}"
        if subject and finding.reason.startswith(subject)
        else finding.reason
    )


def _edit(edit: Edit, width: int) -> Iterator[Line]:
    for name, old, new in differences(edit.old, edit.new or edit.old):
        yield from wrap(width, (old or "(empty)", "red"), lead=(f"  − {name[:12]} was ", MUTED))
        yield from wrap(width, (new or "(empty)", "green"), lead=(f"  + {name[:12]} now ", MUTED))


def _chain(trailset: TrailSet, row: Row, width: int) -> Iterator[Line]:
    chain = trailset.chain(row)
    maybe = [("maybe replaces ", other) for other in trailset.earlier(row, maybe=True)[:_MOST]]
    maybe += [("maybe replaced by ", other) for other in trailset.later(row, maybe=True)[:_MOST]]
    if len(chain) == 1 and not maybe:
        return
    yield rule(width, ("chain", "bold"), ("  s earlier · S later", MUTED))
    for label, other in [("", link) for link in chain] + maybe:
        elsewhere = f"{slug(other.trail)}: " if other.trail != row.trail else ""
        text = styled(
            ("▸ " if other is row else "  ", "bold blue"),
            OUTCOME_STYLES[other.outcome],
            (f" {label}{elsewhere}{clock(other)} ", MUTED),
            (other.decision[:width], "bold" if other is row else ""),
            (f" → {other.result[:width]}" if other.result else "", MUTED),
        )
        yield Line(fit(text, width), other)
