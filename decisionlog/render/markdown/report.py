"""The report in Markdown: a summary, then everything else in folds, within a size that GitHub accepts."""

from collections.abc import Iterator
from itertools import groupby, islice

from decisionlog.ledger.marks import Mark
from decisionlog.ledger.points import Point
from decisionlog.readers.diff import hunk_lines
from decisionlog.redaction import mask
from decisionlog.render.markdown.escape import code, code_block, code_in_html, escape_text, link, with_code
from decisionlog.render.markdown.summary import summary_lines
from decisionlog.render.points import clearing_hint, false_alarm_sentence, said_by
from decisionlog.render.review_words import answer_sentence, fact_sentences, report_title, run_place
from decisionlog.render.room import Room
from decisionlog.render.symbols import basis, facts_for_people, line_ranges, location, place_of, run_summary, sign
from decisionlog.review.finding import Finding
from decisionlog.review.report import BranchAct, Report, says_more
from decisionlog.review.review_state import FlagState
from decisionlog.review.verdict import STATES, VerdictState
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.run.proof import Spot
from decisionlog.run.runs import Run
from decisionlog.text import plural
from decisionlog.trail.row import Row, where

COMMENT_BYTES = 60_000
SMALLEST = 5_000
TITLE = "Decision trail"
_SIGNS: dict[VerdictState, str] = {"stop": "❌", "look": "⚠️", "unconfirmed": "❔", "confirmed": "✅"}
_HUNK_LINES = 14
_FRAME_BYTES = 1_000  # set aside for headings and the sentence on what was left out
_TABLE_BYTES = 220  # what a trail's table takes besides its name and its rows
_BATCH = 200  # rows whose evidence is looked up together
_LONGEST_CELL = 600
_MOST_POINTERS = 8
_MOST_DETAILS = 6
_MOST_LINKS = 3  # to evidence, and to commits, in one finding
_SHOWN_ELSEWHERE = ("command", "transcript")
_STATUS_NOTES = {"missing": " **missing**", "changed": " changed since", "local": " local only"}


def markdown_report(report: Report, limit: int | None = COMMENT_BYTES, page_url: str = "") -> str:
    """At most `limit` bytes, which is SMALLEST or more. `page_url` is where the HTML report can be had."""
    size = limit or 2**60
    text = [f"## {_SIGNS[report.verdict.state]} {TITLE} · {report_title(report)}", ""]
    text += summary_lines(report, size // 2)
    foot = _footer(report, page_url)
    others = _other_trees(report, (size - _bytes(text + foot)) // 2)
    text += _body(report, size - _bytes(text + others + foot))
    return "\n".join(text + others + foot).rstrip() + "\n"


def _bytes(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _other_trees(report: Report, size: int) -> list[str]:
    """A part for each other tree, the worst first. They share `size` equally, as far as that leaves each enough."""
    worst_first = sorted(report.others, key=lambda other: STATES.index(other.verdict.state))
    shown = worst_first[: size // SMALLEST]
    text = []
    for other in shown:
        tree = other.project.tree
        head = [f"## {_SIGNS[other.verdict.state]} {tree.heading} {code(tree.label)} · {report_title(other)}", ""]
        head += summary_lines(other, size // len(shown) // 2)
        text += head + _body(other, size // len(shown) - _bytes(head))
    if left_out := len(worst_first) - len(shown):
        text += [f"**Left out to fit:** {plural(left_out, 'other tree')}. `declog check` shows all.", ""]
    return text


def _body(report: Report, size: int) -> list[str]:
    """One tree's runs, findings and rows."""
    room = Room(size - _FRAME_BYTES)
    # The most important parts go first, each limited to a share, so that none can take all the room.
    runs = room.take(
        (_run_line(report, report.project.tree.name(run.name), run) for run in reversed(report.runs)), 0.15
    )[::-1]
    sign_offs = room.take((_sign_off_line(report, item) for item in report.sign_offs), 0.2)
    flags = room.take((_flag_line(report, flag) for flag in report.flags), 0.2)
    findings = room.take((_finding_line(report, finding) for finding in report.problems), 0.7)
    model_flags = room.take((_model_flag_line(report, point) for point in report.model_flags), 0.4)
    unproven = room.take((_finding_line(report, finding) for finding in report.unproven), 0.4)
    spots = room.take((_spot_line(report, spot) for spot in report.to_read), 0.2)
    to_read = room.take((_finding_line(report, finding) for finding in report.worth_reading.findings), 0.4)
    risky = room.take((f"- {with_code(text, 300)}" for text in report.worth_reading.commands), 0.2)
    facts = room.take((f"- {with_code(fact, 1000)}" for fact in fact_sentences(report.first_screen.diff_facts)), 0.2)
    rows: dict[Row, str] = {}
    _add_rows(report, room, report.urgent_rows(), rows)
    findings += room.take(_finding_line(report, finding) for finding in report.problems[len(findings) :])
    notes = room.take((_finding_line(report, finding) for finding in report.notes), 0.3)
    _add_rows(report, room, report.by_importance(), rows)

    missing = {
        ("finding", ""): len(report.problems) - len(findings),
        ("row worth reading", "rows worth reading"): len(report.worth_reading.findings) - len(to_read),
        ("place to read", "places to read"): len(report.unproven) + len(report.to_read) - len(unproven + spots),
        ("flag", ""): len(report.flags) - len(flags),
        ("model flag", ""): len(report.model_flags) - len(model_flags),
        ("mark or approval", "marks or approvals"): len(report.sign_offs) - len(sign_offs),
        ("earlier run", ""): len(report.runs) - len(runs),
        ("note", ""): len(report.notes) - len(notes),
        ("row", ""): len(report.rows) - len(rows),
    }
    text = _fold("Needs attention, with hunks and remedies", findings + flags + model_flags)
    text += _fold("To read, in full", unproven + spots)
    text += _fold("Worth reading, in full", to_read + risky)
    text += _fold("What the diff did", facts)
    text += _fold("How each run ended", runs)
    text += _fold("Marks and approvals that this branch adds", sign_offs)
    if left_out := ", ".join(plural(number, *nouns) for nouns, number in missing.items() if number):
        text += [f"**Left out to fit:** {left_out}. `declog review` and `declog report --max-bytes 0` show all.", ""]
    text += _tables(report, rows)
    return text + _fold("Notes and cleared findings", notes)


def _add_rows(report: Report, room: Room, wanted: list[Row], rows: dict[Row, str]) -> None:
    """Add the line of each wanted row to `rows`, in order, until one does not fit."""
    trails = {row.trail for row in rows}
    waiting = (row for row in wanted if row not in rows)
    while batch := list(islice(waiting, _BATCH)):
        report.review.previews.prefetch(batch)
        for row in batch:
            line = _row_line(report, row)
            table = "" if row.trail in trails else code_in_html(row.trail) + " " * _TABLE_BYTES
            if not room.reserve(line + table):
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
            text += _collapsible(title, ["| Row | Decision | Evidence | Result |", "|---|---|---|---|", *shown])
    return text


def _fold(title: str, items: list[str]) -> list[str]:
    return _collapsible(f"{title} ({len(items):,})", items) if items else []


def _collapsible(title: str, body: list[str]) -> list[str]:
    return [f"<details><summary>{title}</summary>", "", *body, "", "</details>", ""]


def _footer(report: Report, page_url: str) -> list[str]:
    parts = []
    if page_url:
        parts.append(link("Full report, with excerpts", page_url))
    if head := report.links.head:
        since = f", counting what was added since {code(report.base, 80)}" if report.base else ""
        parts.append(f"Checked at {link(code(head[:7]), report.links.commit(head))}{since}")
    if report.rows:
        parts.append("Evidence is checked to exist, not to be true")
    return [f"<sub>{' · '.join(parts)}</sub>"] if parts else []


def _run_line(report: Report, name: str, run: Run) -> str:
    last = run.last
    state = report.review.verdict_of(run).state
    ending = f"{link(f'Line {last.line}', report.links.row(last))}: {escape_text(last.decision, 200)}"
    if last.result:
        ending += f" → {escape_text(last.result, 200)}"
    if goal := run.goal:
        ending = f"{link('Goal', report.links.row(goal.row))}: {escape_text(goal.wording, 400)}<br>{ending}"
    place = escape_text(run_place(report.review, run), 200)
    facts = " · ".join(filter(None, [run_summary(run, report.review), place]))
    return f"- {code(name)} · **{state}** · {facts}<br>{ending}"


def _spot_line(report: Report, spot: Spot) -> str:
    return f"- {link(code(spot.place), report.links.line(spot.path, spot.first))}: {with_code(spot.why, 180)}"


def _place_link(report: Report, finding: Finding) -> str:
    path, first_line = place_of(finding)
    label = path
    if first_line:
        label += f":{first_line if finding.path else line_ranges(finding.lines)}"
    return link(code(label), report.links.line(path, first_line))


def _finding_line(report: Report, finding: Finding) -> str:
    head = f"- **{finding.title}** · {finding.level} {code(finding.rule)} at {_place_link(report, finding)}"
    reason = with_code(finding.reason, 1500)
    if finding.cleared:
        return f"{head}, {escape_text(finding.cleared, 200)}<br>{reason}"
    if links := _evidence_links(report, finding) + _commit_links(report, finding):
        reason += f" See {', '.join(links)}."
    if row := report.review.explanation(finding):
        source = link(code(where(row)), report.links.row(row))
        reason += f"<br>{source} says: {escape_text(row.decision, 200)} · {escape_text(row.why, 200)}"
    for point in report.review.false_alarms(finding)[:_MOST_LINKS]:
        reason += f"<br><i>{escape_text(false_alarm_sentence(point), 1000)}</i>"
    line = f"{head}<br>{reason}<br><sub>{with_code(finding.remedy, 600)}</sub>"
    if finding.hunks:
        line += "".join(f"\n  {text}" for text in code_block(hunk_lines(finding.hunks[:1], _HUNK_LINES), "diff"))
    return line


def _evidence_links(report: Report, finding: Finding) -> list[str]:
    """Links to the evidence of the finding's first row."""
    row = next(report.rows_of(finding), None)
    # A finding about commits is only placed beside a row. That row's evidence has nothing to do with it.
    if row is None or finding.commits or finding.path:
        return []
    linked = [evidence for evidence in report.review.previews.evidence(row) if report.links.evidence(evidence)]
    return [_pointer(report, evidence) for evidence in linked[:_MOST_LINKS]]


def _commit_links(report: Report, finding: Finding) -> list[str]:
    shas = {edit.commit for edit in finding.edits if edit.commit}
    shas.update(commit.sha for commit in finding.commits[:_MOST_LINKS])
    urls = {sha: report.links.commit(sha) for sha in sorted(shas)[:_MOST_LINKS]}
    return [link(code(sha[:7]), url) for sha, url in urls.items() if url]


def _flag_line(report: Report, flag: FlagState) -> str:
    mark = flag.mark
    source = link(code(where(flag.row)), report.links.row(flag.row)) if flag.row else code(mark.trail)
    line = f"- **Flagged** by {_reviewer(mark)} at {source}<br>{escape_text(mark.row.decision, 200)}"
    if mark.note:
        line += f" → {escape_text(mark.note, _LONGEST_CELL)}"
    return f"{line}<br><sub>{escape_text(answer_sentence(flag))}</sub>"


def _model_flag_line(report: Report, point: Point) -> str:
    url = report.links.row(point.row) if point.row else report.links.line(point.path, 0)
    head = f"- **Flagged** by {escape_text(said_by(point), 100)} at {link(code(point.place), url)}"
    said = f"{code(point.quote)} → {escape_text(point.why, _LONGEST_CELL)}"
    return f"{head}<br>{said}<br><sub>{with_code(clearing_hint(point))}</sub>"


def _reviewer(mark: Mark) -> str:
    return escape_text(mark.by, 80) or "a reviewer"


def _sign_off_line(report: Report, sign_off: BranchAct) -> str:
    source = "not committed"
    if commit := sign_off.commit:
        sha = link(code(commit.sha[:7]), report.links.commit(commit.sha))
        source = f"committed by {escape_text(commit.author, 80)} {code(commit.email, 80)} in {sha}"
    signature = f"{'signed by' if sign_off.is_signed else 'by'} {escape_text(sign_off.by, 80) or 'no name'}"
    act = link(f"**{sign_off.act.capitalize()}**", report.links.row(sign_off.row))
    return f"- {act}: {escape_text(sign_off.row.decision, 200)} · {signature}, {source}"


def _row_line(report: Report, row: Row) -> str:
    cells = (_number_cell(report, row), _decision_cell(row), _evidence_cell(report, row), _result_cell(report, row))
    texts = ("<br>".join(filter(None, lines)) for lines in cells)
    return f"| {' | '.join(texts)} |"


def _number_cell(report: Report, row: Row) -> Iterator[str]:
    symbol, _ = sign(row, report.review)
    yield f"{symbol}&nbsp;{link(str(row.line), report.links.row(row))}"
    if row.time:
        yield f"<sub>{row.time:%H:%M}</sub>"


def _decision_cell(row: Row) -> Iterator[str]:
    decision = escape_text(row.decision, _LONGEST_CELL)
    if row.state == "superseded":
        decision = f"<del>{decision}</del>"
    if row.phase:
        decision = f"<b>{escape_text(row.phase, 60)}</b> · {decision}"
    yield decision
    facts = [(name, text) for name, text in mask(dict(facts_for_people(row))).items() if name not in _SHOWN_ELSEWHERE]
    small = [escape_text(row.why, _LONGEST_CELL)]
    small += [f"{escape_text(name, 40)}: {escape_text(text, 150)}" for name, text in facts[:_MOST_DETAILS]]
    if len(facts) > _MOST_DETAILS:
        small.append("…")
    small.append(code(row.id))
    yield f"<sub>{' · '.join(filter(None, small))}</sub>"


def _evidence_cell(report: Report, row: Row) -> Iterator[str]:
    cited = report.review.previews.evidence(row)
    for evidence in cited[:_MOST_POINTERS]:
        yield _pointer(report, evidence)
    if len(cited) > _MOST_POINTERS:
        yield f"and {len(cited) - _MOST_POINTERS} more"
    if says_more(row, cited):
        yield f"<sub>{escape_text(row.evidence, _LONGEST_CELL)}</sub>"


def _result_cell(report: Report, row: Row) -> Iterator[str]:
    yield escape_text(row.result, _LONGEST_CELL)
    if report.review.claim(row):
        yield f"<sub>{basis(row, report.review)}</sub>"
    for relation, other in report.related_rows(row):
        yield f"↳ {relation} {link(escape_text(location(other, row), 120), report.links.row(other))}"
    if rules := dict.fromkeys(finding.rule for finding in report.review.on(row) if finding.needs_attention):
        yield "⚠️ " + ", ".join(map(code, rules))
    if mark := report.project.marks.on(row):
        act = "Marked ok" if mark.kind == "ok" else "Flagged"
        line = f"**{act}** by {_reviewer(mark)}"
        if mark.note:
            line += f": {escape_text(mark.note, 200)}"
        yield line
    for point in report.project.marks.points.on(row)[:_MOST_LINKS]:
        yield f"**Flagged** by {escape_text(said_by(point), 100)}"


def _pointer(report: Report, evidence: Evidence) -> str:
    pointer = evidence.pointer
    if pointer.kind == "text":
        return escape_text(pointer.text, 200)
    note = _STATUS_NOTES.get(evidence.status, "")
    if evidence.status == "unchecked" and pointer.kind in ("path", "commit"):
        note = " not checked"
    return link(code(pointer.text, 120), report.links.evidence(evidence)) + note
