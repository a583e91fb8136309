"""Run every rule on what it judges, and apply the settings."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Literal

from decisionlog.config import LEVELS, Config, Level
from decisionlog.errors import InputError
from decisionlog.redaction import mask
from decisionlog.review.facts import Facts
from decisionlog.review.finding import Finding
from decisionlog.review.registry import RULES
from decisionlog.review.review import Review
from decisionlog.review.rule import Rule
from decisionlog.run.project import Project
from decisionlog.run.runs import Run

# Hears a rule's name, how many rules are done, and how many there are.
Progress = Callable[[str, int, int], None]
# Which runs the rules judge: every one, those in the headline, or those of the trails that await a person.
# Leaving runs out changes no verdict but theirs, and on a project with a past it saves most of the work.
Judged = Literal["all", "headline", "waiting"]


def check(
    project: Project,
    progress: Progress | None = None,
    steps: Sequence[Rule] = (),
    *,
    judged: Judged = "all",
    also: Collection[str] = (),
) -> Review:
    """Run these rules, or all of them, on the `judged` runs and on every run of the trails in `also`."""
    _refuse_unknown_rules(project.scope.config)
    facts = None if steps else Facts(project)
    if judged != "all":
        unwanted = _not_judged(Review(project, [], facts), judged)
        project.set_aside = frozenset(run for run in unwanted if run.trail not in also)
    rules = steps or list(RULES.values())
    found: list[Finding] = []
    for done, rule in enumerate(rules):
        if progress:
            progress(rule.name, done, len(rules))
        setting = project.scope.config.rules.get(rule.name, rule.level)
        if setting == "off":
            continue
        for finding in rule.findings(project):
            if _is_wanted(project, finding):
                level = _level(rule, finding, setting)
                found.append(replace(finding, level=level, reason=mask(finding.reason), withholds=rule.withholds))
    return Review(project, _without_repeats(found), facts)


def _not_judged(review: Review, judged: Judged) -> list[Run]:
    if judged == "headline":
        return review.finished_runs
    waiting = {run.trail for run in review.runs if review.awaits_person(run)}
    return review.finished_runs + [run for run in review.runs if run.trail not in waiting]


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


def _is_wanted(project: Project, finding: Finding) -> bool:
    trailset = project.trailset
    return (
        finding.concerns_every_trail(trailset.ledger_file.name) or bool(finding.path) or trailset.covers(finding.trail)
    )
