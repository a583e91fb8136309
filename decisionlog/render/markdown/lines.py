"""One line of the Markdown report for each run, finding, sign-off and row."""

from collections.abc import Iterator
from itertools import islice

from decisionlog.checks.finding import Finding
from decisionlog.evidence.resolver import Evidence
from decisionlog.render.markdown.escape import code, escape_text, link, with_code
from decisionlog.render.report import Report, SignOff, says_more
from decisionlog.render.symbols import OUTCOME_STYLES, details, place, sign
from decisionlog.render.terminal.findings import line_ranges
from decisionlog.trail.row import Row, where
from decisionlog.trailset.marks import Mark
from decisionlog.trailset.runs import Run

_CELL, _POINTERS, _DETAILS = 600, 8, 6
_SHOWN_ELSEWHERE = ("command", "sha256", "transcript")


def run(report: Report, name: str, run: Run) -> str:
    last = run.last
    result = f" → {escape_text(last.result, 200)}" if last.result else ""
    ending = f"{link(f'Line {last.line}', report.links.row(last))}: {escape_text(last.decision, 200)}{result}"
    return f"- {OUTCOME_STYLES[last.outcome][0]} {code(name)} · {run.summary}<br>{ending}"


def finding(report: Report, finding: Finding) -> str:
    line = finding.lines[0] if finding.lines else 0
    label = code(finding.trail + (f":{line_ranges(finding.lines)}" if line else ""))
    head = f"- **{finding.level.capitalize()}** {code(finding.rule)} at "
    head += link(label, report.links.line(finding.trail, line))
    if finding.cleared:
        return f"{head}, {escape_text(finding.cleared, 200)}<br>{with_code(finding.reason, 1500)}"
    # Commits with no row are only placed beside a row, whose evidence is not theirs.
    first = islice(report.rows_of(finding), 0 if finding.commits else 1)
    cited = [found for row in first for found in report.context.resolver.evidence(row)]
    proof = [_pointer(report, found) for found in cited if report.links.evidence(found)][:3]
    shas = {*(edit.commit for edit in finding.edits), *(commit.sha for commit in finding.commits[:3])}
    proof += [link(code(sha[:7]), url) for sha in sorted(filter(None, shas))[:3] if (url := report.links.commit(sha))]
    see = f" See {', '.join(proof)}." if proof else ""
    return f"{head}<br>{with_code(finding.reason, 1500)}{see}<br><sub>{with_code(finding.remedy, 600)}</sub>"


def flag(report: Report, mark: Mark, row: Row) -> str:
    by = escape_text(mark.by, 80) or "a reviewer"
    head = f"- **Flagged** by {by} at {link(code(where(row)), report.links.row(row))}"
    return f"{head}<br>{escape_text(row.decision, 200)}" + (f" → {escape_text(mark.note, _CELL)}" if mark.note else "")


def sign_off(report: Report, item: SignOff) -> str:
    source, commit = "not committed", item.commit
    if commit:
        sha = link(code(commit.sha[:7]), report.links.commit(commit.sha))
        source = f"committed by {escape_text(commit.author, 80)} {code(commit.email, 80)} in {sha}"
    claimed = f"signed {escape_text(item.by, 80)}" if item.by else "unsigned"
    act = link(f"**{item.act.capitalize()}**", report.links.row(item.row))
    return f"- {act}: {escape_text(item.row.decision, 200)} · {claimed}, {source}"


def row(report: Report, row: Row) -> str:
    time = f"<br><sub>{row.time:%H:%M}</sub>" if row.time else ""
    number = f"{sign(row)[0]}&nbsp;{link(str(row.line), report.links.row(row))}{time}"
    cited = report.context.resolver.evidence(row)
    evidence = [_pointer(report, found) for found in cited[:_POINTERS]]
    evidence += [f"and {len(cited) - _POINTERS} more"] if len(cited) > _POINTERS else []
    evidence += [f"<sub>{escape_text(row.evidence, _CELL)}</sub>"] if says_more(row, cited) else []
    cells = (_decision(row), evidence, _result(report, row))
    return "| " + " | ".join([number, *("<br>".join(filter(None, cell)) for cell in cells)]) + " |"


def _decision(row: Row) -> Iterator[str]:
    decision = escape_text(row.decision, _CELL)
    phase = f"<b>{escape_text(row.phase, 60)}</b> · " if row.phase else ""
    yield phase + (f"<del>{decision}</del>" if row.state == "superseded" else decision)
    facts = [(name, text) for name, text in details(row) if name not in _SHOWN_ELSEWHERE]
    small = [
        escape_text(row.why, _CELL),
        *(f"{escape_text(name, 40)}: {escape_text(text, 150)}" for name, text in facts[:_DETAILS]),
    ]
    small += ["…"] if len(facts) > _DETAILS else []
    yield f"<sub>{' · '.join(filter(None, [*small, code(row.id)]))}</sub>"


def _result(report: Report, row: Row) -> Iterator[str]:
    yield escape_text(row.result, _CELL)
    for words, other in report.links_of(row):
        yield f"↳ {words} {link(escape_text(place(other, row), 120), report.links.row(other))}"
    rules = dict.fromkeys(finding.rule for finding in report.check_result.on(row) if finding.needs_attention)
    yield "⚠️ " + ", ".join(map(code, rules)) if rules else ""
    if mark := report.context.marks.on(row):
        note = f": {escape_text(mark.note, 200)}" if mark.note else ""
        act = "Marked ok" if mark.kind == "ok" else "Flagged"
        yield f"**{act}** by {escape_text(mark.by, 80) or 'a reviewer'}{note}"


def _pointer(report: Report, found: Evidence) -> str:
    if found.pointer.kind == "text":
        return escape_text(found.pointer.text, 200)
    status = {"missing": " **missing**", "changed": " changed since", "local": " local only"}.get(found.status, "")
    if found.status == "unchecked" and found.pointer.kind in ("path", "commit"):
        status = " not checked"
    return link(code(found.pointer.text, 120), report.links.evidence(found)) + status
