"""Faults in the files themselves, and the checks that could not be made."""

from collections.abc import Iterator
from itertools import groupby

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, about, about_file, accept
from decisionlog.redaction import find_secret
from decisionlog.text import listing, plural, quote
from decisionlog.trail.fields import LINKS
from decisionlog.trail.reader import Trail, read_bytes
from decisionlog.trail.row import Row, all_text, field_items

_DAMAGE = {
    "short": "too few cells (a line break in a cell does this too); the last is read as the result",
    "long": "too many cells; the rest are shown as extra columns",
    "literal-tabs": "a literal \\t where tabs belong",
    "encoding": "bytes that are not UTF-8, shown as \ufffd",
}
_GITHUB_LIMIT = 512 * 1024


def _files(context: CheckContext) -> list[Trail]:
    return [*context.trails, context.trailset.ledger_file]


def malformed(context: CheckContext) -> Iterator[Finding]:
    for name, problem in context.trailset.unreadable.items():
        yield about_file("malformed", name, "The file could not be read, so none of it was checked.", problem)
    for trail in _files(context):
        damaged = [row for row in context.rows(trail) if row.line in trail.damage and row.state == "standing"]
        damaged.sort(key=lambda row: trail.damage[row.line].kind)
        for kind, group in groupby(damaged, key=lambda row: trail.damage[row.line].kind):
            rows = list(group)
            reason = f"{plural(len(rows), 'row has', 'rows have')} {_DAMAGE[kind]}."
            habit = "Save and write it as UTF-8" if kind == "encoding" else "Write rows with log.sh or `declog log`"
            remedy = f"{habit}; supersede any that reads wrongly, or accept them with {accept(rows[0])}."
            yield about("malformed", rows, reason, remedy, key=kind)
        if markers := [line for line, damage in trail.damage.items() if damage.kind == "conflict"]:
            reason = "The file holds merge conflict markers; the rows of both sides are read."
            yield about_file("malformed", trail.name, reason, "Delete the marker lines and keep every row.", markers)


def dangling_links(context: CheckContext) -> Iterator[Finding]:
    for trail in _files(context):
        # The ledger copies what it needs, so it may name rows of trails that are gone.
        names = ("resolves", "for", "reopens") if trail is context.trailset.ledger_file else LINKS
        for row in context.rows(trail):
            if not row.fields or row.state != "standing":
                continue
            loose = [f"{n} {quote(v)}" for n in names for v in field_items(row, n) if not context.trailset.linked(v)]
            if loose:
                reason = f"The link {listing(loose)} names no single row here."
                remedy = f"Bring in the trail that holds it, or log the right id with `--supersedes {row.id}`."
                yield about("dangling-link", [row], reason, remedy)


def duplicates(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        first: dict[str, Row] = {}
        if again := [row for row in context.rows(trail) if first.setdefault(row.id, row) is not row]:
            reason = f"{plural(len(again), 'row repeats', 'rows repeat')} an earlier one exactly, as merges can cause."
            yield about("duplicate", again, reason, "Leave them: identical rows share an id and count once.")


def github_table(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        if not context.repo or trail.name not in context.repo.tracked:
            continue
        data = read_bytes(context.root.path / trail.name, trail.name, _GITHUB_LIMIT + 1)
        lines = [line.split(b"\t") for line in data.splitlines() if line]
        quoted = (cell for cells in lines for cell in cells if b'"' in cell)
        if len(data) > _GITHUB_LIMIT:
            cause = "it is over 512 KB"
        elif len({len(cells) for cells in lines}) > 1:
            cause = "its lines have different numbers of cells"
        elif any(cell[:1] + cell[-1:] != b'""' or b'"' in cell[1:-1].replace(b'""', b"") for cell in quoted):
            cause = "it has a bare double quote"
        else:
            continue
        reason = f"GitHub will not show this file as a table: {cause}."
        yield about_file("github-table", trail.name, reason, "Share it with `declog report` instead.")


def secrets(context: CheckContext) -> Iterator[Finding]:
    for trail in _files(context):
        for row in context.rows(trail):
            if kind := find_secret(all_text(row)):
                reason = f"The row holds what looks like a credential ({kind})."
                remedy = f"Revoke it, since superseding the row does not hide it, then {accept(row)}."
                yield about("secret", [row], reason, remedy)


def not_checked(context: CheckContext) -> Iterator[Finding]:
    repo, skipped = context.repo, "History, commits and missing evidence were not"
    if not context.trailset.trails:
        return
    first = context.trailset.trails[0].name
    if repo is None or not repo.head:
        reason = f"{skipped} checked: {context.no_git or 'the repository has no commits'}."
        yield about_file("not-checked", first, reason, "Run this in a git repository with commits to check them.")
    elif repo.shallow:
        lost = context.base_ref and not (context.base and context.base.exact)
        base = ", and the merge base is not in it" if lost else ""
        reason = f"{skipped} fully checked: the clone is shallow{base}."
        yield about_file("not-checked", first, reason, "Run `git fetch --unshallow`, or set `fetch-depth: 0`.")
    elif fresh := [t.name for t in context.trails if t.rows and t.rows[0].id not in context.history.added]:
        reason = f"Edits to unmarked rows were not checked in {listing(fresh)}: git has no history of them."
        yield about_file("not-checked", fresh[0], reason, "`declog track` stages a trail, if you want it guarded.")
