"""The report in Markdown: the verdict first, then the rows, within a size that GitHub accepts."""

from collections.abc import Iterable
from itertools import groupby, islice

from decisionlog.render.markdown import lines
from decisionlog.render.markdown.escape import code, code_in_html, link
from decisionlog.render.report import Report
from decisionlog.text import plural
from decisionlog.trail.row import Row

COMMENT_BYTES = 60_000
SMALLEST = 5_000
TITLE = "Decision trail"
_SIGNS = {"error": "❌", "warning": "⚠️", "clear": "✅"}
# Headings and the sentence on what was left out, and what one trail's table adds to its name.
_FRAME_BYTES, _TABLE_BYTES = 1_000, 220
_BATCH = 200


class _Room:
    """The bytes that are left."""

    def __init__(self, size: float) -> None:
        self.left = size

    def fits(self, text: str, keep: float = 0) -> bool:
        size = len(text.encode()) + 1
        if size > self.left - keep:
            return False
        self.left -= size
        return True

    def take(self, texts: Iterable[str], share: float = 1) -> list[str]:
        """The leading texts that fit in this share of what is left. Later ones are never built."""
        keep, taken = self.left * (1 - share) if share < 1 else 0, []
        for text in texts:
            if not self.fits(text, keep):
                break
            taken.append(text)
        return taken


def markdown_report(report: Report, limit: int | None = COMMENT_BYTES, page_url: str = "") -> str:
    """At most `limit` bytes, which is SMALLEST or more. `page_url` is where the HTML report can be had."""
    head = [f"## {_SIGNS[report.level]} {TITLE}: {report.headline[0].lower()}{report.headline[1:]}", ""]
    foot = _footer(report, page_url)
    room = _Room((limit or 2**60) - _FRAME_BYTES - len("".join(head + foot).encode()))
    runs = room.take((lines.run(report, *run) for run in reversed(report.runs)), 0.15)[::-1]
    sign_offs = room.take((lines.sign_off(report, item) for item in report.sign_offs), 0.2)
    flags = room.take((lines.flag(report, *flag) for flag in report.flags), 0.2)
    findings = room.take((lines.finding(report, finding) for finding in report.attention), 0.7)
    rows: dict[Row, str] = {}
    _add_rows(report, room, report.urgent_rows(), rows)
    findings += room.take(lines.finding(report, finding) for finding in report.attention[len(findings) :])
    notes = room.take((lines.finding(report, finding) for finding in report.notes), 0.3)
    _add_rows(report, room, report.by_importance(), rows)

    missing = {
        ("finding", ""): len(report.attention) - len(findings),
        ("flag", ""): len(report.flags) - len(flags),
        ("mark or approval", "marks or approvals"): len(report.sign_offs) - len(sign_offs),
        ("earlier run", ""): len(report.runs) - len(runs),
        ("note", ""): len(report.notes) - len(notes),
        ("row", ""): len(report.rows) - len(rows),
    }
    text = head + ([*runs, ""] if runs else [])
    text += _section("Needs attention", findings + flags)
    text += _section("Marks and approvals that this branch adds", sign_offs)
    if left_out := ", ".join(plural(number, *nouns) for nouns, number in missing.items() if number):
        text += [f"**Left out to fit:** {left_out}. `declog review` and `declog report --max-bytes 0` show all.", ""]
    text += _tables(report, rows)
    text += _folded(f"Notes and cleared findings ({len(notes):,})", notes) if notes else []
    return "\n".join(text + foot).rstrip() + "\n"


def _add_rows(report: Report, room: _Room, wanted: list[Row], rows: dict[Row, str]) -> None:
    trails = {row.trail for row in rows}
    waiting = (row for row in wanted if row not in rows)
    while batch := list(islice(waiting, _BATCH)):
        report.context.resolver.prefetch(batch)
        for row in batch:
            line = lines.row(report, row)
            table = "" if row.trail in trails else code_in_html(row.trail) + " " * _TABLE_BYTES
            if not room.fits(line + table):
                return
            rows[row] = line
            trails.add(row.trail)


def _tables(report: Report, rows: dict[Row, str]) -> list[str]:
    text = []
    for trail, group in groupby(report.rows, key=lambda row: row.trail):
        every = list(group)
        if shown := [rows[row] for row in every if row in rows]:
            part = f"{len(shown):,} of " if len(shown) < len(every) else ""
            title = f"{code_in_html(trail)}: {part}{plural(len(every), 'row')}"
            text += _folded(title, ["| Row | Decision | Evidence | Result |", "|---|---|---|---|", *shown])
    return text


def _section(title: str, items: list[str]) -> list[str]:
    return [f"### {title}", "", *items, ""] if items else []


def _folded(title: str, body: list[str]) -> list[str]:
    return [f"<details><summary>{title}</summary>", "", *body, "", "</details>", ""]


def _footer(report: Report, page_url: str) -> list[str]:
    repo, parts = report.context.repo, []
    if page_url:
        parts.append(link("Full report, with excerpts", page_url))
    if repo and repo.head:
        since = f", counting what was added since {code(report.base, 80)}" if report.base else ""
        parts.append(f"Checked at {link(code(repo.head[:7]), report.links.commit(repo.head))}{since}")
    if report.rows:
        parts.append("Evidence is checked to exist, not to be true")
    return [f"<sub>{' · '.join(parts)}</sub>"] if parts else []
