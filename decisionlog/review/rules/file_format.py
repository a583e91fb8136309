"""Faults in the trails' files themselves."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.grouping import group_by
from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import rule
from decisionlog.run.evidence.preview import read_final
from decisionlog.run.project import Project
from decisionlog.text import listing, plural, quote
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.fields import LINKS
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import field_items

_DAMAGE = {
    "short": "too few cells (a line break in a cell does this too); the last is read as the result",
    "long": "too many cells; the rest are shown as extra columns",
    "literal-tabs": "a literal \\t where tabs belong",
    "encoding": "bytes that are not UTF-8, shown as \ufffd",
}
_GITHUB_LIMIT = 512 * 1024
# The ledger copies the rows that it rules on, so its other links may name rows of trails that are gone.
_LEDGER_LINKS = ("resolves", "for", "reopens")


@rule(
    "malformed",
    "warning",
    "Too few or too many cells, a literal `\\t`, bytes that are not UTF-8, a conflict marker",
    title="The trail's file is damaged",
    advice="Write rows with log.sh or `declog log`, and supersede any that reads wrongly.",
)
def malformed(project: Project) -> Iterator[Finding]:
    for trail in project.trails_and_ledger:
        yield from _damaged_rows(project, trail)
        markers = [line for line, damage in trail.damage.items() if damage.kind == "conflict"]
        if markers:
            reason = "The file holds merge conflict markers; the rows of both sides are read."
            yield malformed.on_file(trail.name, reason, "Delete the marker lines and keep every row.", markers)


def _damaged_rows(project: Project, trail: Trail) -> Iterator[Finding]:
    damaged = [row for row in project.standing_rows(trail) if row.line in trail.damage]
    by_kind = group_by(damaged, lambda row: trail.damage[row.line].kind)
    for kind, rows in sorted(by_kind.items()):
        reason = f"{plural(len(rows), 'row has', 'rows have')} {_DAMAGE[kind]}."
        advice = "Save and write it as UTF-8" if kind == "encoding" else "Write rows with log.sh or `declog log`"
        remedy = f"{advice}. If these read rightly, accept them with {mark_ok_hint(rows[0])}."
        finding = malformed.on_rows(rows, reason, remedy, key=kind)
        if kind == "long" and trail.quoted_tabs:
            # Stored marks count the rows that have a quoted tab among the long ones.
            lines = trail.quoted_tabs.union(finding.lines)
            ids = [row.id for row in project.standing_rows(trail) if row.line in lines]
            finding = replace(finding, fingerprint=fingerprint(malformed.name, kind, *ids))
        yield finding


@rule(
    "dangling-link",
    "warning",
    "A link to no row",
    title="Links to a row that is not there",
    advice="Log the right id in a new row{superseding}.",
)
def dangling_link(project: Project) -> Iterator[Finding]:
    for trail in project.trails_and_ledger:
        names = _LEDGER_LINKS if trail is project.trailset.ledger_file else LINKS
        for row in project.standing_rows(trail):
            if not row.fields:
                continue
            links = [(name, target) for name in names for target in field_items(row, name)]
            broken = [f"{name} {quote(target)}" for name, target in links if not _leads_somewhere(project, target)]
            if broken:
                reason = f"The link {listing(broken)} names no single row here."
                remedy = f"Bring in the trail that holds it, or accept the gap with {mark_ok_hint(row)}."
                yield dangling_link.on_rows([row], reason, remedy)


def _leads_somewhere(project: Project, target: str) -> bool:
    return bool(project.trailset.linked(target)) or target in project.scope.ledger_rows_elsewhere


@rule("duplicate", "note", "Identical rows", title="A row is repeated")
def duplicate(project: Project) -> Iterator[Finding]:
    for trail in project.trails:
        seen: set[str] = set()
        repeats = []
        for row in project.rows(trail):
            if row.id in seen:
                repeats.append(row)
            seen.add(row.id)
        if repeats:
            reason = (
                f"{plural(len(repeats), 'row repeats', 'rows repeat')} an earlier one exactly, as merges can cause."
            )
            yield duplicate.on_rows(repeats, reason, "Leave them: identical rows share an id and count once.")


@rule(
    "github-table", "note", "GitHub will not draw the file as a table", title="GitHub cannot show the trail as a table"
)
def github_table(project: Project) -> Iterator[Finding]:
    for trail in project.trails:
        if (
            not project.repo
            or trail.name not in project.repo.tracked
            or project.root.path.joinpath(trail.name).is_symlink()
        ):
            continue
        if cause := _why_no_table(read_final(project.resolver, trail.name, _GITHUB_LIMIT)):
            reason = f"GitHub will not show this file as a table: {cause}."
            yield github_table.on_file(trail.name, reason, "Share it with `declog report` instead.")


def _why_no_table(data: bytes | None) -> str:
    if data is None:
        return "it is over 512 KB"
    lines = [line.split(b"\t") for line in data.splitlines() if line]
    if len({len(cells) for cells in lines}) > 1:
        return "its lines have different numbers of cells"
    if any(_has_bare_quote(cell) for cells in lines for cell in cells if b'"' in cell):
        return "it has a bare double quote"
    return ""


def _has_bare_quote(cell: bytes) -> bool:
    wrapped = cell.startswith(b'"') and cell.endswith(b'"')
    return not wrapped or b'"' in cell[1:-1].replace(b'""', b"")
