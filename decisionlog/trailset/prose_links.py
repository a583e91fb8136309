"""Rows that say in words which row they supersede. Such a link is a guess, and never changes a state."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from decisionlog.trail.row import Row
from decisionlog.trail.times import parse_time

_STEMS = ("supersed", "superced", "replac", "correct", "retract", "amend", "overrid", "rever", "revis", "undo", "undid")
_MOST_CANDIDATES = 50
_REFERENCE = (
    r"(?P<stamp>\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)"
    r"|\b(?P<clock>\d\d?:\d\d(?::\d\d)?)z?\b"
    r"|\b(?:rows?|entry|entries) #?(?P<numbers>\d{1,7}(?:(?:, ?| and |-)\d{1,7}){0,9})\b(?![-:]\d)"
    r"|\b(?P<previous>(?:previous|prior|preceding|last|earlier|above) (?:[\w-]{1,30} ){0,2}?"
    r"(?:row|entry|decision)|(?:row|entry) above)\b"
    r"|\b(?P<id>[0-9a-f]{7,12})\b"
)


def maybe_links(rows: Sequence[Row]) -> Iterator[tuple[Row, list[Row]]]:
    """Each row that seems to supersede earlier ones, with those rows."""
    finder = _RowFinder(rows)
    for index, row in enumerate(rows):
        text = f"{row.phase}\t{row.decision}\t{row.why}\t{row.evidence}\t{row.result}".lower()
        if index == 0 or not any(map(text.__contains__, _STEMS)):
            continue
        says_supersedes = "supersed" in text or "superced" in text
        found: dict[Row, None] = {}
        for match in re.finditer(_REFERENCE, text[:4000]):
            # "Replaced the 02:00 cron job" is about the work; weaker verbs must speak of a row.
            nearby = text[max(match.start() - 12, 0) : match.end() + 24]
            if says_supersedes or match["stamp"] or re.search(r"\b(rows?|entry|entries)\b", nearby):
                found |= {other: None for other in finder.named(match, index) if other.line < row.line}
        if found:
            yield row, sorted(found, key=lambda other: other.line)


class _RowFinder:
    """Finds the rows that a time, a row number or an id in prose could mean."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    @cached_property
    def _by_key(self) -> dict[object, list[Row]]:
        keys: dict[object, list[Row]] = {}
        for row in self.rows:
            moment = row.time
            clocks = {row.ts[11:16], row.ts[11:19]}
            if moment:
                clocks |= {moment.isoformat()[11:16], moment.isoformat()[11:19]}
            for key in (moment, row.line, row.id[:7], *clocks):
                keys.setdefault(key, []).append(row)
        return keys

    def named(self, match: re.Match[str], index: int) -> Sequence[Row]:
        if match["previous"]:
            return self.rows[index - 1 : index]
        if match["numbers"]:
            # People count rows with and without the header.
            numbers = [int(number) for number in re.findall(r"\d+", match["numbers"])]
            return [row for n in numbers for row in (*self.rows[n - 1 : n], *self._get(n))]
        if match["id"]:
            return [row for row in self._get(match["id"][:7]) if row.id.startswith(match["id"])]
        if match["clock"]:
            return self._get(match["clock"].zfill(5 if len(match["clock"]) < 6 else 8))
        moment = parse_time(match["stamp"].upper())
        return self._get(moment) if moment else []

    def _get(self, key: object) -> list[Row]:
        return self._by_key.get(key, [])[:_MOST_CANDIDATES]
