"""What reviewers flagged, as Markdown for the next run."""

from decisionlog.redaction import mask_data
from decisionlog.render.data.objects import row_data
from decisionlog.render.markdown.escape import code, escape_text
from decisionlog.trail.row import Row, field, where
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.marks import Mark, Marks


def flags(trailset: TrailSet, marks: Marks) -> list[tuple[Mark, Row | None]]:
    """The standing flags on the book's trails, each with its row unless that is gone."""
    found = [mark for mark in marks.standing() if mark.kind == "flag" and trailset.covers(mark.trail)]
    return [(m, next((row for row in trailset.find(m.target) if row.trail == m.trail), None)) for m in found]


def flags_data(trailset: TrailSet, marks: Marks) -> object:
    return mask_data(
        [
            {"id": m.target, "trail": m.trail, "by": m.by, "note": m.note, "row": row_data(row) if row else None}
            for m, row in flags(trailset, marks)
        ]
    )


def feedback_markdown(trailset: TrailSet, marks: Marks) -> str:
    """Empty when nothing is flagged."""
    lines = []
    for mark, row in flags(trailset, marks):
        place = code(where(row)) if row else f"since edited or deleted in {code(mark.trail)}"
        lines.append(f"- **{escape_text(mark.row.decision)}** ({code(mark.target)}, {place})")
        lines.append(
            f"  - Flagged by {escape_text(mark.by) or 'a reviewer'}: {escape_text(mark.note, 20_000) or 'no note'}"
        )
        if not row and (was := field(mark.row, "was")):
            lines.append(f"  - Result when flagged: {escape_text(was)}")
        if row:
            cells = (
                ("Why", escape_text(row.why)),
                ("Evidence", code(row.evidence)),
                ("Result", escape_text(row.result)),
            )
            lines += [f"  - {label}: {text}" for label, text in cells if text]
            lines += [f"  - Since {row.state} by {code(id)}" for id in row.superseded_by]
    if not lines:
        return ""
    advice = "Answer each with a new row (`declog resolve ID RESULT`, or `--supersedes ID`). Never edit a row."
    return "\n".join(["## Reviewer feedback", "", advice, "", *lines, ""])
