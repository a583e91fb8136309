"""Find what each of a model's points is about, and hold it to its quotation."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from decisionlog.actions.opinion.answer import GivenPoint
from decisionlog.actions.opinion.material import Material, cells_of
from decisionlog.grouping import group_by
from decisionlog.printable import clean
from decisionlog.readers.diff import diff_lines
from decisionlog.redaction import mask
from decisionlog.regex import Regex
from decisionlog.review.finding import Finding
from decisionlog.trail.append import MAX_ROW_BYTES
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row
from decisionlog.trail.trailset import MIN_PREFIX

_LONGEST_QUOTE = 20_000
_ID = Regex(rf"(?i)(?:(?:row|finding) )?([0-9a-f]{{{MIN_PREFIX},12}})\b")
_LINE = Regex(r"(?i)(?:(.+):|line |row |L)?(\d{1,9})")

Subject = Row | Finding | str  # a string is a changed file's path


class Dropped(StrEnum):
    """Why a point was not kept. Each value completes "Dropped 2 points ..."."""

    INCOMPLETE = "with no quotation or no reason"
    UNKNOWN = "on no row, changed file or finding of this run"
    MISQUOTED = "whose quotation is not there"
    TWICE = "given twice"
    TOO_MANY = "beyond the first ten"


class Quoted(NamedTuple):
    """A point whose quotation is in its subject. On a finding, it says that the finding is a false alarm."""

    subject: Subject
    quote: str
    why: str


def comparable(text: str) -> str:
    """The text as a packet would show it, with each stretch of white space as one space."""
    return " ".join(clean(mask(text)).split())


def _is_in(quote: str, text: str) -> bool:
    """A quotation of one word must be a whole word, since a letter or two can be found in any text."""
    if quote.isascii() and quote.isalnum():
        return re.search(rf"\b{quote}\b", text, re.ASCII) is not None
    return quote in text


class Quotations:
    """Checks points against one run's material."""

    def __init__(self, material: Material) -> None:
        self._material = material
        self._texts: dict[Subject, list[str]] = {}

    def check(self, point: GivenPoint) -> Quoted | Dropped:
        quote = comparable(point.quote[:_LONGEST_QUOTE])
        if not (re.search(r"\w|\S\S", quote) and comparable(point.why[:_LONGEST_QUOTE])):
            return Dropped.INCOMPLETE
        subjects = list(self._subjects(point))
        if not subjects:
            return Dropped.UNKNOWN
        # A line's number may fit several trails, or be the start of an id. The quotation tells which was meant.
        for subject in subjects:
            if len(point.quote) <= _LONGEST_QUOTE and self._holds(subject, quote):
                return Quoted(subject, quote, point.why)
        return Dropped.MISQUOTED

    def _subjects(self, point: GivenPoint) -> Iterator[Subject]:
        rows = self._rows_named(point.row)
        paths = self._files_named(point.file)
        findings = self._findings_named(point.finding)
        if point.file and not paths:
            rows += self._rows_named(f"{point.file}:{point.row}")
        if not point.is_false_alarm:
            yield from rows
            yield from paths
            for finding in findings:
                yield from self._material.rows_of(finding)
                yield from self._files_named(finding.path)
            return
        findings += self._findings_named(point.row)
        ids = {row.id for row in rows}
        beside = [each for each in self._material.findings if each.path in paths or ids.intersection(each.rows)]
        # Without an id, a finding may be named by its rule, or only by its row or file.
        yield from findings or [each for each in beside or self._material.findings if each.rule == point.finding]
        if not point.finding:
            yield from beside

    def _rows_named(self, name: str) -> list[Row]:
        found = []
        if id := _ID.match(name):
            found += [row for row in self._material.review.project.trailset.find(id[1]) if row in self._rows]
        if place := _LINE.fullmatch(name):
            trail, line = place.groups()
            on_line = self._rows_by_line.get(int(line), [])
            found += [row for row in on_line if not trail or slug(trail) == slug(row.trail)]
        return found

    def _files_named(self, name: str) -> list[str]:
        """The path may have a diff's prefix, or a line's number."""
        bare = re.sub(r":\d+(-\d+)?$", "", name)
        spellings = dict.fromkeys([name, bare, re.sub(r"^[.ab]/", "", bare)])
        return [path for path in spellings if path in self._material.files]

    def _findings_named(self, name: str) -> list[Finding]:
        id = _ID.match(name)
        return [finding for finding in self._material.findings if id and finding.fingerprint.startswith(id[1].lower())]

    def _holds(self, subject: Subject, quote: str) -> bool:
        if isinstance(subject, Row) and quote.rstrip(":") in dict(cells_of(subject, 1)):
            return _is_in(quote, self._texts_of(subject)[0])  # a label is the packet's word, not the row's
        return any(_is_in(quote, text) for text in self._texts_of(subject))

    def _texts_of(self, subject: Subject) -> list[str]:
        if subject not in self._texts:
            self._texts[subject] = [" ".join(clean(text).split()) for text in self._spellings(subject)]
        return self._texts[subject]

    def _spellings(self, subject: Subject) -> Iterator[str]:
        """The subject's masked text, in each form from which a model might copy."""
        if isinstance(subject, Row):
            cells = cells_of(subject, MAX_ROW_BYTES)
            yield " ".join([mask(subject.ts), *(text for _, text in cells)])
            yield " ".join(f"{label}: {text}" for label, text in cells)
        elif isinstance(subject, Finding):
            yield subject.reason
            parts: list[Subject] = [*self._material.rows_of(subject), *self._files_named(subject.path)]
            for part in parts:
                yield from self._texts_of(part)
        else:
            yield from self._file_spellings(subject)

    def _file_spellings(self, path: str) -> Iterator[str]:
        changes = self._material.masked_changes(path)
        if not changes:
            yield mask(path)  # its name is all that the model was shown
        for change in changes:
            lines = diff_lines(change)
            yield from (change.before, change.after)
            yield " ".join(line.sign + line.text for line in lines)

    @cached_property
    def _rows(self) -> set[Row]:
        return set(self._material.rows)

    @cached_property
    def _rows_by_line(self) -> dict[int, list[Row]]:
        return group_by(self._material.rows, lambda row: row.line)
