"""What reviewers and models flagged, as Markdown for the next run."""

from collections.abc import Iterable, Iterator, Sequence

from decisionlog.ledger.marks import Mark, Marks, SignOff, standing_rejections
from decisionlog.ledger.points import Point
from decisionlog.render.data.objects import row_data
from decisionlog.render.markdown.escape import code, escape_text, with_code
from decisionlog.render.points import said_by
from decisionlog.review.finding import Finding
from decisionlog.review.registry import RULES
from decisionlog.trail.row import Row, field, where
from decisionlog.trail.trailset import TrailSet


def feedback_data(trailset: TrailSet, marks: Marks, findings: Sequence[Finding] = ()) -> dict[str, object]:
    """The same for `--json`. `rejections` and `unproven` are there only if there are any."""
    flags = [_flag_data(mark, row) for mark, row in marks.flags()]
    flags += map(_model_flag_data, marks.points.open_flags())
    data: dict[str, object] = {"flags": flags}
    if rejections := _rejections(trailset, marks):
        data["rejections"] = [{"trail": each.trail, "by": each.by, "note": each.note} for each in rejections]
    if unproven := [_advice(finding) for finding in findings if finding.is_withholding_note]:
        data["unproven"] = unproven
    return data


def _rejections(trailset: TrailSet, marks: Marks) -> list[SignOff]:
    return [each for each in standing_rejections(marks.sign_offs) if trailset.covers(each.trail)]


def _flag_data(mark: Mark, row: Row | None) -> dict[str, object]:
    data = {"id": mark.target, "trail": mark.trail, "by": mark.by, "note": mark.note, "row": row and row_data(row)}
    return data | {"model": None, "path": field(mark.row, "file"), "quote": ""}


def _model_flag_data(point: Point) -> dict[str, object]:
    return {
        "id": point.row.id if point.row else point.id,
        "trail": point.trail,
        "by": point.model,
        "note": point.why,
        "row": point.row and row_data(point.row),
        "model": point.model,
        "path": point.path,
        "quote": point.quote,
    }


def feedback_markdown(trailset: TrailSet, marks: Marks, findings: Sequence[Finding] = ()) -> str:
    """Empty when nothing is flagged, rejected or unproven. Open `findings` that were sent back come with advice."""
    unproven = [f"- {with_code(_advice(finding))}" for finding in findings if finding.is_withholding_note]
    findings = [finding for finding in findings if finding.needs_attention]
    lines: list[str] = []
    for sign_off in _rejections(trailset, marks):
        note = escape_text(sign_off.note, 20_000) or "no note"
        lines.append(f"- **The run in {code(sign_off.trail)} was rejected** by {_reviewer(sign_off.by)}: {note}")
        lines += _advice_lines(each for each in findings if each.trail == sign_off.trail)
    for mark, row in marks.flags():
        lines += _flag_lines(mark, row)
        lines += _advice_lines(each for each in findings if mark.target in (each.fingerprint, *each.rows))
    if points := marks.points.open_flags():
        if lines:
            lines.append("")
        lines += ["### Second opinion", "", "A model raised these. No person has agreed to them.", ""]
        lines += [line for point in points for line in _model_flag_lines(point)]
    if lines:
        advice = "Answer each with a new row (`declog resolve ID RESULT`, or `--supersedes ID`). Never edit a row."
        lines = ["## Reviewer feedback", "", advice, "", *lines, ""]
    if unproven:
        lines += ["## Not shown to be tested", "", *unproven, ""]
    return "\n".join(lines)


def _reviewer(by: str) -> str:
    return escape_text(by) or "a reviewer"


def _advice_lines(findings: Iterable[Finding]) -> Iterator[str]:
    for finding in findings:
        yield f"  - {with_code(_advice(finding))}"


def _advice(finding: Finding) -> str:
    return f"{finding.reason} {RULES[finding.rule].advice_on(finding)}"


def _flag_lines(mark: Mark, row: Row | None) -> Iterator[str]:
    """`row` is None if the flagged row has since been edited or deleted."""
    location = code(where(row)) if row else f"since edited or deleted in {code(mark.trail)}"
    if "finding" in mark.row.fields:
        location = f"a finding in {code(mark.trail)}"
    if path := field(mark.row, "file"):
        location = f"answer it with a row that cites {code(path)}"
    yield f"- **{escape_text(mark.row.decision)}** ({code(mark.target)}, {location})"
    note = escape_text(mark.note, 20_000) or "no note"
    yield f"  - Flagged by {_reviewer(mark.by)}: {note}"
    if row is None:
        if old_result := field(mark.row, "was"):
            yield f"  - Result when flagged: {escape_text(old_result)}"
        return
    yield from _row_lines(row)


def _model_flag_lines(point: Point) -> Iterator[str]:
    if point.row:
        yield f"- **{escape_text(point.row.decision)}** ({code(point.row.id)}, {code(point.place)})"
    else:
        yield f"- **{escape_text(point.path)}** ({code(point.id)}, a changed file)"
    yield f"  - Flagged by {escape_text(said_by(point))}: {escape_text(point.why)}"
    yield f"  - Quoting: {code(point.quote)}"
    if point.row:
        yield from _row_lines(point.row)


def _row_lines(row: Row) -> Iterator[str]:
    cells = {"Why": escape_text(row.why), "Evidence": code(row.evidence), "Result": escape_text(row.result)}
    yield from (f"  - {label}: {text}" for label, text in cells.items() if text)
    yield from (f"  - Since {row.state} by {code(id)}" for id in row.superseded_by)
