"""Rows whose evidence is missing, and passes that cite none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

from decisionlog.review.finding import MOST_QUOTED, Finding, group_if_many, mark_flag_hint, with_row_parts
from decisionlog.review.rule import rule
from decisionlog.run.evidence.pointers import find_pointers
from decisionlog.run.evidence.resolver import Evidence, pointers_of
from decisionlog.run.marked_rows import split_by_mark
from decisionlog.run.project import Project
from decisionlog.text import listing, quote
from decisionlog.trail.row import Row, brief_of

# A name from code: in backticks, or with an underscore, an inner capital, a call or a folder.
_NAME = r"`[^`]+`|\w_\w|\b(?:[a-z]{2,}|Test)[A-Z][a-z]|\w\(\)|\w\w/\w+[-_./]\w"
# A figure, a file's name, a label with its reading, or quoted output.
_READING = r"\d|\w\w\.[a-z]{2,4}\b|\w[:=] ?\w|\"[^\"]+\""
# "All 40 tests" and "3 times" are part of the claim.
_COUNT_IN_CLAIM = r"(?i)\b\d+ (?:\w+ )?(?:tests?|specs?|checks?|pass\w*|green|times)\b"
_OPINION = r"(?i)\b(?:i|me|my|we|trust|should|believe|think|obvious\w*|eyeball\w*|(?:look|seem|appear)(?:s|ed)?)\b"
_EMPTY_WORDS = frozenset(
    """the and all was were are has have had with for that this they them now then again after when everything nothing
    none yes see above below same ran run reran test tests tested testing suite check checks checked verified confirmed
    tried pass passes passed passing green works worked working fine good right correct correctly expected done
    manual manually hand local locally output result results evidence successfully without any errors issues
    problems""".split()  # noqa: SIM905
)
_WORDS_TO_NAME_A_PLACE = 3  # as in "chrome extension details pane"


def reports_an_observation(row: Row) -> bool:
    """Whether the row tells a reviewer where to look or what was seen, though it has no pointer."""
    if re.search(_NAME, f"{row.evidence}\n{row.result}"):
        return True
    evidence = re.sub(_COUNT_IN_CLAIM, "", row.evidence)
    if re.search(_READING, evidence):
        return True
    if re.search(_OPINION, evidence):
        return False
    words = set(re.findall(r"\w{3,}", evidence.lower()))
    return len(words - _EMPTY_WORDS) >= _WORDS_TO_NAME_A_PLACE


class _Missing(NamedTuple):
    """A pointer that leads nowhere, and the row that cites it."""

    evidence: Evidence
    row: Row


@rule(
    "evidence-missing",
    "warning",
    "A pointer to nothing, then or now",
    title="Cites evidence that is not there",
    advice="Cite what exists in a new row{superseding}.",
    answered_by="writer",
)
def evidence_missing(project: Project) -> Iterator[Finding]:
    project.resolver.prefetch(row for trail in project.trails for row in project.standing_rows(trail))
    for trail in project.trails:
        rows = project.standing_rows(trail)
        missing: dict[str, list[_Missing]] = {}  # by the pointer's text
        for row in filterfalse(brief_of, rows):
            for evidence in project.resolver.missing(row):
                missing.setdefault(evidence.pointer.text, []).append(_Missing(evidence, row))
        together = _with_one_cause(missing, len(rows))
        yield from _unless_excused([item for text in together for item in missing[text]])
        for text in sorted(missing.keys() - together):
            yield from _unless_excused(missing[text])


def _with_one_cause(missing: dict[str, list[_Missing]], row_count: int) -> list[str]:
    """The pointers that are best reported as one finding."""
    # A trail in the wrong repository loses everything.
    many = min(max(3, row_count // 8), 20)
    if len(missing) > many:
        return list(missing)
    # A squash loses every commit at once.
    commits = [text for text, items in missing.items() if items[0].evidence.pointer.kind == "commit"]
    return commits if len(commits) > 1 else []


def _unless_excused(group: list[_Missing]) -> Iterator[Finding]:
    reported = [item for item in group if not item.evidence.is_excused]
    if reported:
        # Stored marks count the excused paths among the missing ones.
        yield replace(_missing_finding(reported), fingerprint=_missing_finding(group).fingerprint)


def _missing_finding(group: list[_Missing]) -> Finding:
    rows = sorted({item.row for item in group}, key=lambda row: row.line)
    texts = list(dict.fromkeys(item.evidence.pointer.text for item in group))
    causes = list(dict.fromkeys(item.evidence.detail for item in group))
    verb = "is" if len(texts) == 1 else "are"
    reason = f"{listing([quote(text) for text in texts])} {verb} cited but missing: {listing(causes)}."
    remedy = f"Check the claim another way, or ask for the evidence with {mark_flag_hint(rows[0])}."
    return evidence_missing.on_rows(rows, reason, remedy, key=" ".join(texts))


@rule(
    "unsupported",
    "warning",
    "A pass with no pointer, command or observation",
    title="Claims a pass with nothing to show",
    advice="Run the check with `declog exec`, or cite the evidence in a new row{superseding}.",
    answered_by="writer",
)
def unsupported(project: Project) -> Iterator[Finding]:
    for trail in project.trails:
        if not trail.has_column("evidence"):
            continue
        passes = [row for row in project.standing_rows(trail) if row.outcome == "pass"]
        bare = [row for row in passes if row.line not in trail.damage and not _is_supported(project, row)]
        unmarked, accepted = split_by_mark(project.marked_rows, bare)
        yield from map(_unsupported, group_if_many(unmarked, 2))
        for stored, rows in accepted.items():
            yield replace(_unsupported(rows), fingerprint=stored)


def _unsupported(rows: Sequence[Row]) -> Finding:
    claims = listing([f"{quote(row.decision)} claims {quote(row.result)}" for row in rows], MOST_QUOTED)
    reason = f"{claims} with no file, commit, link or command to show for it."
    if len(rows) > 1:
        reason = f"{len(rows):,} rows claim a pass with no file, commit, link or command to show for it: {claims}."
    remedy = f"Test it yourself with `declog verify`, or ask for evidence with {mark_flag_hint(rows[0])}."
    return with_row_parts(unsupported.on_rows(rows, reason, remedy))


def _is_supported(project: Project, row: Row) -> bool:
    if any(pointer.kind != "text" for pointer in pointers_of(row)):
        return True
    if any(pointer.kind != "text" for pointer in find_pointers(row.result)):
        return True
    if reports_an_observation(row):
        return True
    match = project.recorded_claims.of_rows.get(row)
    if match and match.finding == "agrees":
        return True
    # A row that closes another may rely on what that one cited.
    chain = project.trailset.chain(row, 10) if "resolves" in row.fields else [row]
    cited = (evidence for other in chain for evidence in project.resolver.evidence(other))
    return any(evidence.pointer.kind != "text" and evidence.status != "missing" for evidence in cited)
