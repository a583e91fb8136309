"""The signs and phrases that every screen and report shares. Colour never carries meaning alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.trail.outcome import Outcome
from decisionlog.trail.row import Row, brief_of, field, is_watched, where

if TYPE_CHECKING:
    from decisionlog.ledger.recall import Recalled
    from decisionlog.review.claims import Basis
    from decisionlog.review.finding import Finding
    from decisionlog.review.review import Review
    from decisionlog.review.verdict import Verdict, VerdictState
    from decisionlog.trail.logged_runs import LoggedRun

# A sign and a terminal colour.
OUTCOME_STYLES: dict[Outcome, tuple[str, str]] = {
    "pass": ("✓", "green"),
    "fail": ("✗", "red"),
    "open": ("◌", "yellow"),
    "unverified": ("?", "yellow"),
    "reverted": ("↶", "magenta"),
    "unknown": ("·", "default"),
}
# A pass looks different for each way of knowing it.
PASS_STYLES: dict["Basis", tuple[str, str]] = {
    "watched": ("✓", "green"),
    "recorded": ("◉", "green"),
    "claimed": ("≈", "default"),
}
VERDICT_STYLES: dict["VerdictState", tuple[str, str]] = {
    "stop": ("✗", "red"),
    "look": ("!", "yellow"),
    "unconfirmed": ("?", "cyan"),
    "confirmed": ("✓", "green"),
}
LEVEL_STYLES = {"error": ("‼", "red"), "warning": ("!", "yellow"), "note": ("i", "cyan")}
STATUS_STYLES = {
    "found": ("●", "green"),
    "changed": ("◐", "yellow"),
    "local": ("⌂", "cyan"),
    "missing": ("✗", "red"),
    "unchecked": ("○", "default"),
}
HUNK_COLOURS = {"+": "green", "-": "red"}
_HASHES = ("sha256", "trimmed", "content", "manifest", "branch", "check-of", "began-at", "began-with")
REPLACED = "↳"
HOW_TO_START = (
    "No trail here yet. Start one:\n\n"
    '  declog log my-task plan "what you decided" "why" src/file.py:40 "how it went"\n\n'
    "That appends a row to .audit/my-task.tsv. A script can do the same with log.sh."
)


def sign(row: Row, review: "Review | None" = None) -> tuple[str, str]:
    if row.state != "standing":
        return REPLACED, "default"
    return outcome_sign(row, review)


def outcome_sign(row: Row, review: "Review | None" = None) -> tuple[str, str]:
    """A pass shows how it is known, and never gets a tick while a finding on it is open."""
    outcome = row.outcome
    if outcome != "pass":
        return OUTCOME_STYLES[outcome]
    if row.fields.get("expect") == "fail":
        return LEVEL_STYLES["warning"]  # its words tell of a failure that was not seen
    if review and any(finding.needs_attention for finding in review.on(row)):
        return LEVEL_STYLES["warning"]
    return PASS_STYLES[basis(row, review)]


def basis(row: Row, review: "Review | None" = None) -> "Basis":
    if review and (claim := review.claim(row)):
        return claim.basis
    return "watched" if is_watched(row) else "claimed"


def ending(run: "LoggedRun", review: "Review | None" = None) -> str:
    """How the run ended, such as "ended on a claimed pass"."""
    return run.ending(basis(run.last, review))


def run_summary(run: "LoggedRun", review: "Review | None" = None) -> str:
    return run.summary(basis(run.last, review))


PROOF_STYLES = {"proven": ("✓", "green"), "covered": ("~", "blue"), "to read": ("!", "yellow")}


def verdict_title(verdict: "Verdict") -> str:
    """The verdict's state, and any marks that it would be wrong to leave out of a headline."""
    title = verdict.state.capitalize()
    if verdict.own_marks:
        marks = "an ok mark" if verdict.own_marks == 1 else f"{verdict.own_marks:,} ok marks"
        title += f", relying on {marks} made on this branch"
    return title


def finding_sign(finding: "Finding") -> tuple[str, str]:
    """Whatever causes `stop` has an error's sign."""
    return LEVEL_STYLES["error" if finding.causes_stop else finding.level]


def place_of(finding: "Finding") -> tuple[str, int]:
    """The file that a finding points to, and the line. The line is 0 if it is about the whole file."""
    if finding.spots:
        return finding.path, finding.spots[0].first
    if finding.path:
        return finding.path, finding.hunks[0].line if finding.hunks else 0
    if finding.subject == "transcript":
        return finding.trail or "transcript", 0
    return finding.trail, finding.lines[0] if finding.lines else 0


def final_outcome_line(row: "Recalled") -> str:
    result = row.resolution or row.result
    if row.outcome != "unknown":
        result = f"{row.outcome}: {result}"
    facts = [result or "no result"]
    if row.reverted_because:
        facts.append(f"reverted because: {row.reverted_because}")
    if row.rating:
        facts.append(f"rated {row.rating}")
    if row.state == "superseded":
        facts.append("superseded")
    if row.ruling:
        facts.append(row.ruling)
    return " · ".join(facts)


def details(row: Row) -> Iterator[tuple[str, str]]:
    """A row's unknown columns and its fields, as labels and text.

    A `supersedes` or `resolves` field whose row was found is left out, so that the caller can name that row.
    """
    yield from ((name, value) for name, value in row.extra.items() if value)
    for name in row.fields:
        if name not in ("supersedes", "resolves") or not row.supersedes:
            yield name, field(row, name)


def facts_for_people(row: Row) -> Iterator[tuple[str, str]]:
    """`details`, without the hashes that only declog reads."""
    return ((name, text) for name, text in details(row) if not (name in _HASHES and (is_watched(row) or brief_of(row))))


def location(row: Row, seen_from: Row) -> str:
    """Where `row` is. The trail is named only if `seen_from` is in another."""
    return f"line {row.line}" if row.trail == seen_from.trail else where(row)


def line_ranges(lines: tuple[int, ...], most: int = 8) -> str:
    """Such as "2-4, 9"."""
    ranges: list[list[int]] = []
    for line in sorted(set(lines)):
        if ranges and ranges[-1][-1] == line - 1:
            ranges[-1][1:] = [line]
        else:
            ranges.append([line])
    texts = ["-".join(map(str, ends)) for ends in ranges[:most]]
    if len(ranges) > most:
        texts.append("…")
    return ", ".join(texts)
