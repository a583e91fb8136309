"""What `declog second-opinion` prints about an answer."""

from collections.abc import Iterator

from decisionlog.actions.second_opinion import Opinion
from decisionlog.checks.finding import Finding
from decisionlog.opinion.quotations import Quoted
from decisionlog.render.points import MODEL_COLOUR, MODEL_FLAG_SIGN
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.text import plural
from decisionlog.trail.row import Row, where


def opinion_lines(writer: TerminalWriter, opinion: Opinion) -> Iterator[str]:
    for point in (*opinion.stored, *opinion.repeated):
        subject = point.subject
        if isinstance(subject, Finding):
            head = f"[{subject.rule}] {subject.fingerprint} looks like a false alarm. It stays open."
            yield from writer.lines((head, "bold"), lead=("? ", MODEL_COLOUR))
        else:
            place = where(subject) if isinstance(subject, Row) else subject
            yield from writer.lines((place, "bold"), lead=(f"{MODEL_FLAG_SIGN} ", MODEL_COLOUR))
        yield from writer.lines(f'"{point.quote}"', lead="  ")
        yield from writer.lines(point.why, lead=("  → ", "dim"))
        yield ""
    sentences = [f"Stored {plural(len(opinion.stored), 'point')} from the model {opinion.model}."]
    if opinion.repeated:
        sentences.append(f"It had made {plural(len(opinion.repeated), 'point')} before.")
    sentences += [f"Dropped {plural(number, 'point')} {reason}." for reason, number in opinion.dropped.items()]
    yield from writer.lines(" ".join(sentences))


def opinion_data(opinion: Opinion) -> dict[str, object]:
    points = [_point_data(point, is_new=True) for point in opinion.stored]
    points += [_point_data(point, is_new=False) for point in opinion.repeated]
    return {"model": opinion.model, "points": points, "dropped": opinion.dropped.total()}


def _point_data(point: Quoted, *, is_new: bool) -> dict[str, object]:
    subject = point.subject
    return {
        "row": subject.id if isinstance(subject, Row) else None,
        "path": subject if isinstance(subject, str) else None,
        "false_alarm": subject.fingerprint if isinstance(subject, Finding) else None,
        "quote": point.quote,
        "why": point.why,
        "new": is_new,
    }
