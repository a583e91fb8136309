"""Rows that say in words which row they supersede. Such a link is a guess, and never changes a state."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from decisionlog.readers.english.words import FUNCTION_WORDS, stem, vocabulary
from decisionlog.sieve import Sieve
from decisionlog.trail.row import Row
from decisionlog.trail.times import parse_time

_STEMS = (
    *("supersed", "superced", "replac", "correct", "retract", "withdr"),
    *("amend", "overrid", "rever", "revis", "undo", "undid"),
)
_STEM_SIEVE = Sieve(_STEMS)
_MOST_CANDIDATES = 50
_LOOK_BACK = 100  # how many earlier rows are compared with a description
_LONGEST_TEXT = 4000
_ID_COLUMNS = vocabulary("id # no n seq row key")

_EXACT = (
    r"(?P<stamp>\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)"
    r"|\b(?P<clock>\d\d?:\d\d(?::\d\d)?)z?\b"
    r"|\b(?:rows?|entry|entries) #?"
    r"(?P<numbers>\d{1,7}(?:(?:,? and |, ?| to | through |[- ])#?\d{1,7}){0,9})\b(?![-:]\d)"
    r"|\b(?P<id>[0-9a-f]{7,12})\b"
    r"|\b(?P<label>[a-z]{1,8}[-_]?\d{1,7})\b"
)
# "The last row of the table" is about the work.
_ROW_NOUN = (
    r"\b(?P<noun>rows?|entry|entries|decisions?)\b(?![./]\w)(?P<above> above)?"
    r"(?! (?:of|in|from) (?!(?:the|this) (?:trail|log)))"
)
_TOPIC = r" (?:about|on|for|that|which|saying|claiming) ([^\t;:.,]{1,80})"
_ADJACENT = vocabulary("previous prior preceding last above")
_POSITIONS = _ADJACENT | vocabulary("earlier first opening original")
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5}
_SILENT_WORDS = FUNCTION_WORDS | _POSITIONS | vocabulary("row rows entry entries both")


def maybe_links(rows: Sequence[Row]) -> Iterator[tuple[Row, list[Row]]]:
    """Each row that seems to supersede earlier ones, with those rows."""
    finder = _RowFinder(rows)
    for index, row in enumerate(rows):
        text = f"{row.phase}\t{row.decision}\t{row.why}\t{row.evidence}\t{row.result}".lower()
        if index == 0 or not (_STEM_SIEVE.candidates(text) and any(map(text.__contains__, _STEMS))):
            continue
        text = text[:_LONGEST_TEXT]
        # Beside a time or a number, "the earlier row" is that same row.
        found = set(finder.named(text, index)) or set(_described(rows, text, index))
        if found:
            yield row, sorted(found, key=lambda other: other.line)


def _says_supersedes(text: str) -> bool:
    return "supersed" in text or "superced" in text or "retract" in text


class _RowFinder:
    """Finds the rows that a time, a row number or an id in prose could mean."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    def named(self, text: str, index: int) -> Iterator[Row]:
        """The rows before the one at `index` that its text names."""
        says_supersedes = _says_supersedes(text)
        for match in re.finditer(_EXACT, text):
            # "Replaced the 02:00 cron job" is about the work; weaker verbs must speak of a row.
            nearby = text[max(match.start() - 12, 0) : match.end() + 24]
            is_own_label = match["label"] and any(map(nearby.__contains__, _STEMS))
            if says_supersedes or match["stamp"] or is_own_label or re.search(r"\b(rows?|entry|entries)\b", nearby):
                yield from (row for row in self._matching(match, index) if row.line < self.rows[index].line)

    def _matching(self, match: re.Match[str], index: int) -> Sequence[Row]:
        if match["numbers"]:
            return self._numbered(_numbers(match["numbers"]), index)
        if match["id"]:
            return [row for row in self._get(match["id"][:7]) if row.id.startswith(match["id"])]
        if match["label"]:
            return self._get(("label", match["label"]))
        if match["clock"]:
            return self._get(match["clock"].zfill(5 if len(match["clock"]) < 6 else 8))
        moment = parse_time(match["stamp"].upper())
        return self._get(moment) if moment else []

    def _numbered(self, numbers: list[int], index: int) -> list[Row]:
        """People count rows with or without the header. A way of counting holds if every number fits it."""
        if labelled := [row for number in numbers for row in self._get(("label", str(number)))]:
            return labelled
        by_position = [self.rows[number - 1] for number in numbers if 0 < number <= index]
        by_line = [row for number in numbers for row in self._get(number) if row.line < self.rows[index].line]
        best = max(len(by_position), len(by_line))
        return [row for rows in (by_position, by_line) if len(rows) == best for row in rows]

    def _get(self, key: object) -> list[Row]:
        return self._by_key.get(key, [])[:_MOST_CANDIDATES]

    @cached_property
    def _by_key(self) -> dict[object, list[Row]]:
        keys: dict[object, list[Row]] = {}
        for row in self.rows:
            moment = row.time
            clocks = {row.ts[11:16], row.ts[11:19]}
            if moment:
                clocks |= {moment.isoformat()[11:16], moment.isoformat()[11:19]}
            labels = {("label", cell.lower()) for name, cell in row.extra.items() if name.lower() in _ID_COLUMNS}
            for key in (moment, row.line, row.id[:7], *clocks, *labels):
                keys.setdefault(key, []).append(row)
        return keys


def _numbers(text: str) -> list[int]:
    """The numbers in "1, 3 and 5-7", with ranges filled in."""
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?:(?:-| to | through )#?(\d+))?", text):
        numbers += range(int(first), int(last or first) + 1)[:_MOST_CANDIDATES]
    return numbers


def _described(rows: Sequence[Row], text: str, index: int) -> Iterator[Row]:
    """The rows that the text gives by position or by subject, as in "the previous row" or "the timezone row"."""
    earlier = rows[max(index - _LOOK_BACK, 0) : index]
    for match in re.finditer(_ROW_NOUN, text):
        words = _words_before(text, match.start())
        positions = _POSITIONS.intersection([*words, (match["above"] or "").strip()])
        is_plural = match["noun"].endswith("s")
        # "Replaced the header row" and "corrected the first row" are about the work.
        if not (positions - {"first", "opening", "original"} or _says_supersedes(text)):
            continue
        subjects = [" ".join(words)]
        if is_plural:
            subjects = re.split(r",|\band\b", subjects[0])
        if topic := re.match(_TOPIC, text[match.end() : match.end() + 100]):
            subjects[-1] += f" {topic[1]}"
        found = [row for subject in subjects if (row := _best_match(earlier, subject, text))]
        count = next((_COUNTS[word] for word in words if word in _COUNTS), 1)
        if found:
            yield from found
        elif positions & {"first", "opening"}:
            yield from rows[: min(count, index)]
        elif positions & _ADJACENT or words[-1:] == ["earlier"]:
            yield from earlier[-count:]


def _words_before(text: str, end: int) -> list[str]:
    """The words that describe the noun at `end`: those since its article, or since the verb."""
    clause = re.split(r"[\t;:(]|\. ", text[max(end - 100, 0) : end])[-1]
    words: list[str] = []
    for word in reversed(re.findall(r"[\w-]+|,", clause)[-8:]):
        if word in ("this", "a", "an", "each", "every"):
            return []
        if word in ("the", "my", "our", "that") or word.startswith(_STEMS):
            break
        words.insert(0, word)
    return words


def _best_match(earlier: Sequence[Row], subject: str, text: str) -> Row | None:
    """The row that has most of the subject's words, if that is over half. The rest of the text settles a tie."""
    wanted = _stems(subject) - _COUNTS.keys()
    if not wanted:
        return None

    def fit(row: Row) -> tuple[int, int, bool, int]:
        own = _stems(f"{row.phase} {row.decision[:300]}")
        return len(wanted & own), len(_stems(text) & own), wanted == _stems(row.phase), row.line

    best = max(earlier, key=fit)
    return best if 2 * fit(best)[0] > len(wanted) else None


@lru_cache(maxsize=4 * _LOOK_BACK)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in _SILENT_WORDS)
