"""Run every rule, then apply settings and marks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding
from decisionlog.checks.rules import evidence as support
from decisionlog.checks.rules import failed_or_unfinished as endings
from decisionlog.checks.rules import file_format as damage
from decisionlog.checks.rules import ledger as decided
from decisionlog.checks.rules import rewritten as rewrites
from decisionlog.checks.rules import timestamps as timing
from decisionlog.checks.rules import unlogged_commits as commits
from decisionlog.config import LEVELS, RULES
from decisionlog.redaction import mask
from decisionlog.trail.row import Row

Rule = Callable[[CheckContext], Iterable[Finding]]

CONFLICTS: list[tuple[str, Rule]] = [
    ("rejections", decided.resurfaced),
    ("the ledger", decided.contradicted),
    ("the ledger", decided.two_owners),
]
STEPS: list[tuple[str, Rule]] = [
    ("history", rewrites.rewritten),
    ("history", rewrites.removed),
    ("kept output", support.output_altered),
    ("outcomes", endings.loose_ends),
    ("evidence", support.evidence_missing),
    ("evidence", support.unsupported),
    ("commits", commits.unlogged),
    ("times", timing.impossible_times),
    ("times", timing.disorder),
    ("damage", damage.malformed),
    ("damage", damage.dangling_links),
    ("damage", damage.duplicates),
    ("damage", damage.github_table),
    ("secrets", damage.secrets),
    *CONFLICTS,
    ("the ledger", decided.late),
    ("limits", damage.not_checked),
]
_OWN_MARKS = (
    "A mark made on this branch clears no error unless the base sets `trust_branch_marks`; "
    "without that, a maintainer merges it knowingly and marks it afterwards."
)
_ORDER = {rule: at for at, rule in enumerate(RULES)}


class CheckResult:
    """A review's findings, worst first. `found` is as the rules gave them; marks are applied here, so a
    front end can pass the same list with a newer review and need not run the rules again."""

    def __init__(self, context: CheckContext, found: Sequence[Finding]) -> None:
        self.context, self.found = context, found
        clearing = context.marks.clearing()
        self.all: list[Finding] = []
        for finding in found:
            marks = clearing.get(finding.fingerprint, [])
            if finding.level == "error" and context.base_ref and not context.config.trust_branch_marks:
                marks = [mark for mark in marks if not context.in_scope(mark.row)]
                finding = replace(finding, remedy=f"{finding.remedy} {_OWN_MARKS}")
            cleared = f"marked ok by {marks[0].by or 'a reviewer'}" if marks else None
            self.all.append(replace(finding, cleared=cleared) if cleared else finding)
        self.all.sort(key=lambda f: (LEVELS.index(f.level), _ORDER[f.rule], f.trail, f.lines[:1]))
        self.open = [finding for finding in self.all if not finding.cleared]

    def on(self, row: Row) -> list[Finding]:
        """Cleared ones too."""
        return self._by_row.get((row.trail, row.id), [])

    def count(self, level: str) -> int:
        return sum(finding.level == level for finding in self.open)

    def fails(self, level: str) -> bool:
        return level in LEVELS and any(map(self.count, LEVELS[: LEVELS.index(level) + 1]))

    @cached_property
    def _by_row(self) -> dict[tuple[str, str], list[Finding]]:
        found: dict[tuple[str, str], list[Finding]] = {}
        for finding in self.all:
            for id in dict.fromkeys(finding.rows):
                found.setdefault((finding.trail, id), []).append(finding)
        return found


def check(
    context: CheckContext,
    progress: Callable[[str, int, int], None] | None = None,
    steps: Sequence[tuple[str, Rule]] = STEPS,
) -> CheckResult:
    """`progress` hears each step's name, how many are done and how many there are."""
    levels = context.config.rules
    found: list[Finding] = []
    for done, (name, rule) in enumerate(steps):
        if progress:
            progress(name, done, len(steps))
        for finding in rule(context):
            level = levels.get(finding.rule, finding.level)
            # A rule that lowered its own finding had a reason, which a stricter setting does not undo.
            if level != "off" and LEVELS.index(finding.level) > LEVELS.index(RULES[finding.rule]):
                level = max(level, finding.level, key=LEVELS.index)
            # Whatever trail was asked for, a ledger that was tampered with must be heard of.
            tampered = finding.trail == context.trailset.ledger_file.name and finding.level == "error"
            if level != "off" and (tampered or context.trailset.covers(finding.trail)):
                found.append(replace(finding, level=level, reason=mask(finding.reason)))
    return CheckResult(context, found)
