"""What reviewers and models flagged, as Markdown for the next run."""

from collections.abc import Iterator

from decisionlog.redaction import mask_data
from decisionlog.render.data.objects import row_data
from decisionlog.render.markdown.escape import code, escape_text
from decisionlog.render.points import said_by
from decisionlog.trail.row import Row, field, where
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.marks import Mark, Marks
from decisionlog.trailset.points import Point


def flags_data(trailset: TrailSet, marks: Marks) -> object:
    """The same flags for `--json`, with secrets masked."""
    flags = [_flag_data(mark, row) for mark, row in marks.flags()]
    flags += map(_model_flag_data, marks.points.open_flags())
    return mask_data(flags)


def _flag_data(mark: Mark, row: Row | None) -> dict[str, object]:
    data = {"id": mark.target, "trail": mark.trail, "by": mark.by, "note": mark.note, "row": row and row_data(row)}
    return data | {"model": None, "path": "", "quote": ""}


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


def feedback_markdown(trailset: TrailSet, marks: Marks) -> str:
    """Empty when nothing is flagged."""
    lines = [line for mark, row in marks.flags() for line in _flag_lines(mark, row)]
    if points := marks.points.open_flags():
        if lines:
            lines.append("")
        lines += ["### Second opinion", "", "A model raised these. No person has agreed to them.", ""]
        lines += [line for point in points for line in _model_flag_lines(point)]
    if not lines:
        return ""
    advice = "Answer each with a new row (`declog resolve ID RESULT`, or `--supersedes ID`). Never edit a row."
    return "\n".join(["## Reviewer feedback", "", advice, "", *lines, ""])


def _flag_lines(mark: Mark, row: Row | None) -> Iterator[str]:
    """`row` is None if the flagged row has since been edited or deleted."""
    location = code(where(row)) if row else f"since edited or deleted in {code(mark.trail)}"
    if "finding" in mark.row.fields:
        location = f"a finding in {code(mark.trail)}"
    yield f"- **{escape_text(mark.row.decision)}** ({code(mark.target)}, {location})"
    reviewer = escape_text(mark.by) or "a reviewer"
    note = escape_text(mark.note, 20_000) or "no note"
    yield f"  - Flagged by {reviewer}: {note}"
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
