"""Ask a model to read a run, and store the points that hold up."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from decisionlog.actions.log import write
from decisionlog.actions.opinion.answer import MAX_ANSWER_BYTES, GivenPoint, read_answer
from decisionlog.actions.opinion.material import Material
from decisionlog.actions.opinion.quotations import Dropped, Quotations, Quoted, Subject
from decisionlog.errors import InputError
from decisionlog.ledger.points import PointKind
from decisionlog.redaction import redacted_line
from decisionlog.review.finding import Finding
from decisionlog.review.review import Review
from decisionlog.trail.fields import collect
from decisionlog.trail.row import Row
from decisionlog.trail.times import now

COMMAND_VARIABLE = "DECLOG_SECOND_OPINION"
MOST_POINTS = 10
SECONDS = 600  # how long the model may take, by default
LARGEST_PACKET = 200_000  # in bytes, by default
_MOST_CHECKED = 200  # points of one answer
_LONGEST_QUOTE = 300
_LONGEST_WHY = 600
_LONGEST_NAME = 80


class Opinion(NamedTuple):
    """What became of one answer."""

    model: str
    stored: list[Quoted]
    repeated: list[Quoted]  # the model had made these points before
    dropped: Counter[Dropped]


def command_from_environment() -> list[str]:
    """Never from the settings: a repository must not choose what runs on its reader's machine."""
    try:
        return shlex.split(os.environ.get(COMMAND_VARIABLE, ""))
    except ValueError as error:
        raise InputError(f"Cannot read ${COMMAND_VARIABLE}: {error}. Quote it as you would in a shell.") from None


def material_of(review: Review) -> Material:
    material = Material(review)
    if not (material.rows or material.files):
        raise InputError("There are no rows and no changes to read. Name a trail, or give another --base.")
    return material


def read_saved_answer(file: BinaryIO) -> bytes:
    answer = file.read(MAX_ANSWER_BYTES + 1)
    if len(answer) > MAX_ANSWER_BYTES:
        raise InputError(f"The answer is over {MAX_ANSWER_BYTES // 2**20} MiB. Save only the model's last message.")
    return answer


def take_answer(material: Material, output: bytes, model: str) -> Opinion:
    """Store the answer's points as flags of `model`. Without that name, the one in the answer is used."""
    # Windows PowerShell saves redirected output as UTF-16.
    answer = read_answer(output.decode(json.detect_encoding(output), "replace"))
    model = redacted_line(model or answer.model, _LONGEST_NAME) or "unnamed"
    kept, dropped = _sift(material, answer.points)
    opinion = Opinion(model, [], [], dropped)
    for point in kept:
        if _was_made_before(material, model, point):
            opinion.repeated.append(point)
        else:
            _store(material, model, point)
            opinion.stored.append(point)
    return opinion


def _sift(material: Material, given: Sequence[GivenPoint]) -> tuple[list[Quoted], Counter[Dropped]]:
    quotations = Quotations(material)
    kept: list[Quoted] = []
    dropped = Counter(Dropped.TOO_MANY for _ in given[_MOST_CHECKED:])
    for checked in map(quotations.check, given[:_MOST_CHECKED]):
        if isinstance(checked, Dropped):
            dropped[checked] += 1
            continue
        quote = redacted_line(checked.quote, _LONGEST_QUOTE)
        if any(other.subject == checked.subject and other.quote == quote for other in kept):
            dropped[Dropped.TWICE] += 1
        elif len(kept) == MOST_POINTS:
            dropped[Dropped.TOO_MANY] += 1
        else:
            kept.append(Quoted(checked.subject, quote, redacted_line(checked.why, _LONGEST_WHY)))
    return kept, dropped


def _was_made_before(material: Material, model: str, point: Quoted) -> bool:
    """A model seldom words a point the same way twice. So it has one say on a row or a finding, cleared or not."""
    stored = material.review.project.marks.points.about(_target(point.subject))
    quotes = [earlier.quote for earlier in stored if earlier.model == model]
    if isinstance(point.subject, str):
        return any(quote in point.quote or point.quote in quote for quote in quotes)
    return bool(quotes)


def _target(subject: Subject) -> str:
    if isinstance(subject, Row):
        return subject.id
    if isinstance(subject, Finding):
        return subject.fingerprint
    return subject


def _store(material: Material, model: str, point: Quoted) -> None:
    subject = point.subject
    kind: PointKind = "model-flag"
    if isinstance(subject, Row):
        trail = subject.trail
        about = subject.decision
        link = ("for", subject.id)
    elif isinstance(subject, Finding):
        kind = "false-alarm"
        trail = subject.trail
        about = subject.reason
        link = ("for", subject.fingerprint)
    else:
        trail = material.trail_of(subject)
        about = subject
        link = ("file", subject)
    fields = collect([link, ("by", model), ("quote", point.quote)])
    cells = ["second-opinion", redacted_line(about, 300) or "(no decision)", point.why, trail, kind]
    write(material.review.project.root.marks_file(trail), cells, fields, now())
