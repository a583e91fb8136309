"""What a run leaves to the person: its proposals, its own design choices and its caveats.

A row that says what it is, by a field or its phase, is always listed. Of the rows that only seem to be one, a few are.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from decisionlog.readers.english.reason_clauses import sets_a_limit
from decisionlog.readers.english.words import WORD, normalize
from decisionlog.regex import Regex
from decisionlog.run.later_rows import NEARBY, same_subject
from decisionlog.run.runs import Run
from decisionlog.trail.fields import confidence
from decisionlog.trail.outcome import read_outcome
from decisionlog.trail.row import Row, field, is_proposal, is_watched, stated_outcome
from decisionlog.trail.watched import is_from_a_copy, is_from_run

WaitingKind = Literal["proposal", "caveat", "choice"]

# Each is a phase or a `type`, in the singular.
_CAVEAT_LABELS = ("caveat", "limit", "limitation", "risk", "assumption", "gap", "known-issue", "warning")
_NOTE_LABELS = ("note",)
_CHOICE_LABELS = ("choice", "design", "architecture", "fork", "decision", "tradeoff", "trade-off")

_MOST_GUESSED = 3  # of each kind
_ROWS_READ = 500  # only so many of the newest rows have their words read
_UNSURE_BELOW = 0.6  # a medium confidence
_CONTRAST = r"(?:but|though|although|however|except)\b"
# A comma ends a clause only after a short verdict. Later ones mostly join a list.
_CLAUSE_BREAK = Regex(rf"; |\. | [-–—] | \(| (?={_CONTRAST})|^(?:[^\s;]+ ){{0,2}}[^\s;]+[,:] ")
_LABELLED_CLAUSE = Regex(rf"(?i)\b(?:{'|'.join(_CAVEAT_LABELS + _NOTE_LABELS)})s?: (.+)")
_REASSURANCE = Regex(r"(?:^|, )no [^,]*|\bno longer\b")  # as in "no new dependencies"
_SHORTEST_REMARK = 4  # words
_LONGEST_CELL = 1000


class Waiting(NamedTuple):
    """One thing for a person to decide or to know. It does not bear on the verdict."""

    kind: WaitingKind
    row: Row
    text: str  # not yet masked


def waiting_for_person(runs: Sequence[Run], proposals: Sequence[Row]) -> list[Waiting]:
    """Proposals first, then caveats, then choices. Within a kind, the most telling come first, then the newest."""
    by_age = sorted(runs, key=lambda run: run.end.timestamp() if run.end else 0)
    rows = [row for run in by_age for row in run.own_rows if row.state == "standing"]
    own = [row for row in reversed(rows) if _is_own_word(row)]
    found = [*(Waiting("proposal", row, row.decision) for row in proposals), *_caveats(own, rows), *_choices(own)]
    return list(_without_repeats(found))


def _without_repeats(found: Iterable[Waiting]) -> Iterator[Waiting]:
    """A row is listed once, and so is a wording. Each proposal needs an answer of its own."""
    seen: set[Row | str] = set()
    for each in found:
        if each.kind == "proposal" or seen.isdisjoint((each.row, each.text)):
            seen.update((each.row, each.text))
            yield each


def _is_own_word(row: Row) -> bool:
    """Whether the agent worded the row, and it is neither a proposal nor what a person told it to do."""
    is_declogs = row.fields and (is_watched(row) or is_from_run(row) or is_from_a_copy(row))
    return not (is_declogs or is_proposal(row) or "override" in row.fields)


def _caveats(own: Sequence[Row], in_order: Sequence[Row]) -> Iterator[Waiting]:
    yield from (_caveat(row) for row in own if _has_label(row, _CAVEAT_LABELS))
    yield from map(_caveat, islice(_left_unverified(own, in_order), _MOST_GUESSED))
    guessed = _without_repeats(_guessed_caveats(own[:_ROWS_READ]))
    yield from map(_with_its_subject, islice(guessed, _MOST_GUESSED))


def _with_its_subject(caveat: Waiting) -> Waiting:
    """A clause such as "and is not handled" says nothing without the words before it."""
    if not caveat.text.startswith(("and ", "which ", "so ")):
        return caveat
    row = caveat.row
    return caveat._replace(text=next(cell for cell in (row.result, row.decision, row.why) if caveat.text in cell))


def _caveat(row: Row) -> Waiting:
    """The limit may be in either cell, so the result is added if it is more than a verdict."""
    says_more = len(row.result.split()) >= _SHORTEST_REMARK
    return Waiting("caveat", row, f"{row.decision}: {row.result}" if says_more else row.decision)


def _left_unverified(own: Sequence[Row], in_order: Sequence[Row]) -> Iterator[Row]:
    """The rows that are logged as unverified, unless a watched pass on the same subject comes soon after."""
    unverified = [row for row in own if row.fields and stated_outcome(row) == "unverified"]
    index_of = {row: index for index, row in enumerate(in_order)} if unverified else {}
    for row in unverified:
        following = in_order[index_of[row] + 1 : index_of[row] + 1 + NEARBY]
        if not any(is_watched(later) and later.outcome == "pass" and same_subject(row, later) for later in following):
            yield row


def _guessed_caveats(rows: Sequence[Row]) -> Iterator[Waiting]:
    """Labelled clauses, limits that follow a verdict, notes, and last what else a row goes on to state."""
    rows = [row for row in rows if row.outcome in ("pass", "unknown", "unverified")]
    yield from (Waiting("caveat", row, clause) for row in rows for clause in _labelled_clauses(row))
    of_results = [Waiting("caveat", row, remark) for row in rows for remark in _remarks(row.result)]
    yield from (each for each in of_results if _is_a_limit(each.text))
    yield from (_caveat(row) for row in rows if _has_label(row, _NOTE_LABELS))
    yield from (each for each in of_results if each.row.outcome == "pass" and _is_a_statement(each.text))
    of_decisions = (Waiting("caveat", row, remark) for row in rows for remark in _remarks(row.decision))
    yield from (each for each in of_decisions if _is_a_limit(each.text) and _is_a_statement(each.text))


def _labelled_clauses(row: Row) -> Iterator[str]:
    for cell in (row.result, row.decision, row.why):
        if found := _LABELLED_CLAUSE.search(cell[:_LONGEST_CELL]):
            yield found[1]


def _remarks(cell: str) -> Iterator[str]:
    """The clauses after a cell's first, unless they report how a check went."""
    cell = cell[:_LONGEST_CELL]
    for found in _CLAUSE_BREAK.finditer(cell):
        remark = cell[found.end() :].partition("; ")[0]
        if found[0] == " (":
            remark = remark.rpartition(")")[0]
        if len(remark.split()) >= _SHORTEST_REMARK and read_outcome(remark) in ("unknown", "unverified"):
            yield remark


def _is_a_limit(remark: str) -> bool:
    text = normalize(remark)
    if read_outcome(remark) == "unverified" or re.match(_CONTRAST, text):
        return True
    return sets_a_limit(_REASSURANCE.sub("", text))


def _is_a_statement(remark: str) -> bool:
    """Whether it says how things now are, and is no tally of what was done."""
    words = WORD.findall(normalize(remark))
    return not {"is", "are"}.isdisjoint(words) and words[0] != "no" and not any(map(str.isdigit, words))


def _choices(own: Sequence[Row]) -> Iterator[Waiting]:
    """Those that the run was unsure of, then those that it declared, then those of a design phase."""
    with_fields = [row for row in own if row.fields]
    unsure = filter(_is_unsure, with_fields)
    declared = (row for row in with_fields if "alt" in row.fields or _label(field(row, "type")) in _CHOICE_LABELS)
    of_design = (row for row in own if _label(row.phase) in _CHOICE_LABELS)
    for rows in (_in_force(unsure), _in_force(declared), islice(_in_force(of_design), _MOST_GUESSED)):
        yield from map(_choice, rows)


def _choice(row: Row) -> Waiting:
    alternatives = field(row, "alt")
    return Waiting("choice", row, f"{row.decision} (not: {alternatives})" if alternatives else row.decision)


def _in_force(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if row.outcome not in ("fail", "reverted"))


def _is_unsure(row: Row) -> bool:
    stated = confidence(field(row, "confidence"))
    return stated is not None and stated < _UNSURE_BELOW


def _has_label(row: Row, labels: Sequence[str]) -> bool:
    return _label(row.phase) in labels or ("type" in row.fields and _label(field(row, "type")) in labels)


@lru_cache(maxsize=1024)
def _label(text: str) -> str:
    return text.lower().removesuffix("s")
