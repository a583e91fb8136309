"""Run every rule, then apply the settings and the reviewers' marks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from decisionlog.checks.claims import Claim
from decisionlog.checks.context import CheckContext
from decisionlog.checks.facts import Facts
from decisionlog.checks.final_code import FinalCode
from decisionlog.checks.finding import Finding
from decisionlog.checks.model_flags import ModelFlags
from decisionlog.checks.registry import RULES
from decisionlog.checks.rule import Rule
from decisionlog.checks.rules.unreadable import REPOSITORY
from decisionlog.checks.verdict import STATES, Verdict, decide, worst_of
from decisionlog.config import LEVELS, Config, Level
from decisionlog.errors import InputError
from decisionlog.redaction import mask
from decisionlog.trail.row import Row
from decisionlog.trailset.marks import Mark
from decisionlog.trailset.points import Point
from decisionlog.trailset.runs import Run, split_runs

# Hears a rule's name, how many rules are done, and how many there are.
Progress = Callable[[str, int, int], None]

_OWN_MARKS = (
    "A mark made on this branch clears no error unless it is signed or the base sets `trust_branch_marks`; "
    "without that, a maintainer merges it knowingly and marks it afterwards."
)
_OTHERS_SINCE = FinalCode(False, "Later runs have worked on the code, and nothing shows that it passes now.")
_RULE_ORDER = {name: index for index, name in enumerate(RULES)}


class CheckResult:
    """The findings of one check, worst first, with marks applied.

    `found` holds them before marks. After a new mark, a front end passes `found` and `facts` with a newer context,
    and so need not run the rules again.

    `others` are the results in other trees. The verdict and the counts cover them; all else is this tree's alone.
    """

    def __init__(self, context: CheckContext, found: Sequence[Finding], facts: Facts | None = None) -> None:
        self.context = context
        self._facts = facts
        self._own_marks: dict[str, Mark] = {}  # by fingerprint: marks that the branch made, and that cleared a warning
        self.found = found
        self.others: list[CheckResult] = []
        clearing = context.marks.clearing()
        marked = [self._apply_marks(finding, clearing.get(finding.fingerprint, [])) for finding in found]
        self.all = sorted(marked, key=_worst_first)
        self.open = [finding for finding in self.all if not finding.cleared]

    @property
    def facts(self) -> Facts:
        return self.load_facts()

    def load_facts(self) -> Facts:
        self._facts = self._facts or Facts(self.context)
        return self._facts

    @property
    def has_facts(self) -> bool:
        """Whether the facts are at hand. A screen must not wait for them."""
        return self._facts is not None

    @property
    def trees(self) -> list["CheckResult"]:
        """This result, then the others."""
        return [self, *self.others]

    @property
    def verdict(self) -> Verdict:
        """The worst of the trees' verdicts."""
        own = self.own_verdict
        if not self.others:
            return own
        has_work = self.runs or self.facts.has_changes or own.state != "unconfirmed"
        others = [(other.context.tree, other.own_verdict) for other in self.others]
        return worst_of(own if has_work else None, others)

    @cached_property
    def own_verdict(self) -> Verdict:
        """The worst of the runs' verdicts, and of what was found outside any run."""
        return self._decide(self.all, self.flags, self.model_flags.all, self.facts.final_code)

    def verdict_of(self, run: Run) -> Verdict:
        trail = run.last.trail
        ids = {row.id for row in run.rows}
        findings = [finding for finding in self._by_trail.get(trail, []) if self._is_about(finding, ids)]
        findings += self._by_trail.get(REPOSITORY, [])
        # A branch's diff is every one of its runs' to answer for.
        if ids & self._current_rows:
            findings = list(dict.fromkeys(findings + self._on_current_diff))
        on_trail = (mark for mark in self.flags if mark.trail == trail)
        flags = [mark for mark in on_trail if mark.target in ids or "about" in mark.row.fields]
        final_code = self.facts.final_code
        if self._current_rows and ids.isdisjoint(self._current_rows) and not final_code.passes:
            # Otherwise a later run's failure would read as this one's.
            final_code = _OTHERS_SINCE
        return self._decide(sorted(findings, key=_worst_first), flags, self.model_flags.of_rows(ids), final_code)

    def verdict_of_runs(self, runs: Sequence[Run]) -> Verdict:
        """The worst of theirs, or the tree's own if there are none."""
        if not runs:
            return self.own_verdict
        return min(map(self.verdict_of, reversed(runs)), key=lambda verdict: STATES.index(verdict.state))

    @cached_property
    def model_flags(self) -> ModelFlags:
        return ModelFlags(self.context, self.facts.run_changes)

    def false_alarms(self, finding: Finding) -> list[Point]:
        """What models said against the finding. It changes nothing."""
        return self.context.marks.points.false_alarms(finding.fingerprint)

    def claim(self, row: Row) -> Claim | None:
        """How the row's result is known. None if it reports neither a pass nor a failure."""
        return self.facts.claims.get((row.trail, row.id))

    def explanation(self, finding: Finding) -> Row | None:
        """For a finding on the diff, the row that says why the file changed."""
        if not (finding.path and finding.rows) or finding.level == "note":
            return None
        return next(iter(self.context.trailset.find(finding.rows[0])), None)

    def on(self, row: Row) -> list[Finding]:
        """The findings that name this row, cleared ones too."""
        return self._by_row.get((row.trail, row.id), [])

    def located(self, finding: Finding) -> Finding:
        """The finding, with its files named from where the command ran."""
        tree = self.context.tree
        if not tree.folder:
            return finding
        return replace(finding, trail=tree.name(finding.trail), path=tree.name(finding.path))

    def everywhere(self, *, cleared: bool = False) -> list[Finding]:
        """The open findings of every tree, located and worst first. `cleared` adds those that a mark cleared."""
        findings = [result.located(finding) for result in self.trees for finding in result.all]
        return sorted((finding for finding in findings if cleared or not finding.cleared), key=_worst_first)

    def count(self, level: str) -> int:
        return sum(finding.level == level for result in self.trees for finding in result.open)

    def fails(self, fail_on: str, require: str | None = None) -> bool:
        """Whether an open finding has this level or a worse one, or the verdict is not the one required."""
        if require and self.verdict.state != require:
            return True
        if fail_on not in LEVELS:
            return False
        return any(self.count(level) for level in LEVELS[: LEVELS.index(fail_on) + 1])

    @cached_property
    def runs(self) -> list[tuple[str, Run]]:
        """Each run that is being checked, with a name for it."""
        named = []
        for trail in self.context.trails:
            runs = split_runs(trail.rows)
            for number, run in enumerate(runs, 1):
                name = self.context.tree.name(trail.name)
                if len(runs) > 1:
                    name += f", run {number}"
                if any(map(self.context.in_scope, run.rows)):
                    named.append((name, run))
        return named

    def _decide(
        self, findings: list[Finding], flags: list[Mark], model_flags: list[Point], final_code: FinalCode
    ) -> Verdict:
        attention = [finding for finding in findings if finding.needs_attention]
        own_marks = [self._own_marks[each.fingerprint] for each in findings if each.fingerprint in self._own_marks]
        own_marks += [point.cleared_by[0] for point in model_flags if self._are_all_own(point.cleared_by)]
        open_flags = [point for point in model_flags if not point.cleared_by]
        return decide(attention, flags, open_flags, list(dict.fromkeys(own_marks)), final_code)

    def _are_all_own(self, marks: Sequence[Mark]) -> bool:
        """Whether there are marks, and the branch made them all with no leave to."""
        context = self.context
        if not marks or context.trusts_branch_marks:
            return False
        return all(context.in_scope(mark.row) for mark in marks)

    def _is_about(self, finding: Finding, ids: set[str]) -> bool:
        if ids.intersection(finding.rows):
            return True
        # A finding on the trail's file, or on rows that are gone, is about each of its runs.
        return not any(map(self.context.trailset.find, finding.rows))

    @cached_property
    def flags(self) -> list[Mark]:
        """People's open flags. Under a base, the branch added the flag or its row."""
        in_scope = self.context.in_scope
        return [mark for mark, row in self.context.marks.flags() if in_scope(mark.row) or (row and in_scope(row))]

    @cached_property
    def _by_trail(self) -> dict[str, list[Finding]]:
        by_trail: dict[str, list[Finding]] = {}
        for finding in self.all:
            by_trail.setdefault(finding.trail, []).append(finding)
        return by_trail

    @cached_property
    def _current_rows(self) -> set[str]:
        return {row.id for changes in self.facts.run_changes[-1:] for row in changes.rows}

    @cached_property
    def _on_current_diff(self) -> list[Finding]:
        paths = {path for changes in self.facts.run_changes[-1:] for path in changes.files}
        return [finding for finding in self.all if finding.path in paths]

    def _apply_marks(self, finding: Finding, marks: list[Mark]) -> Finding:
        context = self.context
        if not context.trusts_branch_marks:
            from_base = [mark for mark in marks if not context.in_scope(mark.row)]
            if finding.level == "error":
                marks = from_base
                finding = replace(finding, remedy=f"{finding.remedy} {_OWN_MARKS}")
            elif finding.level == "warning" and marks and not from_base:
                self._own_marks[finding.fingerprint] = marks[0]
        if not marks:
            return finding
        return replace(finding, cleared=f"marked ok by {marks[0].by or 'a reviewer'}")

    @cached_property
    def _by_row(self) -> dict[tuple[str, str], list[Finding]]:
        by_row: dict[tuple[str, str], list[Finding]] = {}
        for finding in self.all:
            for id in dict.fromkeys(finding.rows):
                by_row.setdefault((finding.trail, id), []).append(finding)
        return by_row


def check(context: CheckContext, progress: Progress | None = None, steps: Sequence[Rule] = ()) -> CheckResult:
    """Run these rules, or all of them."""
    _refuse_unknown_rules(context.config)
    rules = steps or list(RULES.values())
    found: list[Finding] = []
    for done, rule in enumerate(rules):
        if progress:
            progress(rule.name, done, len(rules))
        setting = context.config.rules.get(rule.name, rule.level)
        if setting == "off":
            continue
        for finding in rule.find(context):
            if _is_wanted(context, finding):
                found.append(replace(finding, level=_level(rule, finding, setting), reason=mask(finding.reason)))
    return CheckResult(context, _without_repeats(found))


def _without_repeats(found: list[Finding]) -> list[Finding]:
    """Two runs on the default branch may share a commit, and so a finding on its diff."""
    on_diff = {finding.fingerprint: finding for finding in found if finding.path}
    return [finding for finding in found if not finding.path] + list(on_diff.values())


def _refuse_unknown_rules(config: Config) -> None:
    for name in config.rules:
        if name not in RULES:
            raise InputError(f"{config.source}: [rules] has no {name!r}. Use one of: {', '.join(RULES)}.")


def _level(rule: Rule, finding: Finding, setting: Level) -> Level:
    """The level once the user's setting for the rule is applied."""
    if finding.level == rule.level:
        return setting
    # The rule had a reason to lower or raise this finding, and a setting does not undo that.
    if LEVELS.index(finding.level) > LEVELS.index(rule.level):
        return max(finding.level, setting, key=LEVELS.index)
    return min(finding.level, setting, key=LEVELS.index)


def _is_wanted(context: CheckContext, finding: Finding) -> bool:
    if finding.trail == REPOSITORY:
        return True
    # Whatever trail was asked for, the user must hear of a ledger that was tampered with.
    tampered = finding.trail == context.trailset.ledger_file.name and finding.level == "error"
    return tampered or finding.subject == "rulings" or bool(finding.path) or context.trailset.covers(finding.trail)


def _worst_first(finding: Finding) -> tuple[int, int, str, tuple[int, ...]]:
    return LEVELS.index(finding.level), _RULE_ORDER[finding.rule], finding.trail, finding.lines[:1]
