"""Failures and unfinished work that a trail never settles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from decisionlog.grouping import group_by
from decisionlog.review.finding import MOST_QUOTED, Finding, mark_flag_hint, mark_ok_hint, with_row_parts
from decisionlog.review.rule import Rule, rule
from decisionlog.run.later_rows import LaterRows, same_subject
from decisionlog.run.project import Project
from decisionlog.run.stories import Story
from decisionlog.text import code, code_listing, listing, quote
from decisionlog.trail.row import Row, is_watched, stated_outcome

_MOST_APART = 3  # a run with more separate failures than this gets one finding for them all
_MOST_TRIES_QUOTED = 6

Group = Sequence[Story]


@rule(
    "failed",
    "warning",
    "A failure that no later row answers",
    subject="last-row",
    title="A failure still stands",
    advice="Fix the cause, and run the same check or a wider one with `declog exec`.",
    answered_by="run",
)
def failed(project: Project) -> Iterator[Finding]:
    yield from _watched_failures(project)
    standing = project.failures.recorded
    recorded = {row.id for row, match in project.recorded_claims.of_rows.items() if match.run in standing}
    for of_trail in project.stories.values():
        stories = _ByStanding(project, [story for story in of_trail.all if story.failed])
        for finding in stories.findings(failed, _group_failures(stories.standing), of_trail.later):
            is_recorded = not recorded.isdisjoint(finding.rows)
            yield replace(finding, stops=True, is_doubtful=False) if is_recorded else finding


@rule(
    "unfinished",
    "warning",
    "An open or unverified row that the trail never comes back to",
    subject="last-row",
    title="Work was left unfinished",
    advice='If you know how it turned out, record that with `declog resolve {row} "RESULT"`.',
    answered_by="writer",
)
def unfinished(project: Project) -> Iterator[Finding]:
    for of_trail in project.stories.values():
        stories = _ByStanding(project, [story for story in of_trail.all if not story.failed])
        groups = _group_unfinished(stories.standing, len(of_trail.trail.rows))
        yield from stories.findings(unfinished, groups, of_trail.later)


class _ByStanding:
    """A trail's stories, apart by whether they stand, were moved past, or were accepted by a reviewer."""

    def __init__(self, project: Project, stories: Sequence[Story]) -> None:
        self.standing: list[Story] = []
        self._moved_past: list[Story] = []
        self._accepted: dict[str, list[Story]] = {}  # by the stored fingerprint
        marked = project.marked_rows
        for story in stories:
            if story.last in marked:
                # To accept how a story ended is to accept the tries that led there.
                self._accepted.setdefault(marked[story.last], []).append(story)
                continue
            unmarked = replace(story, rows=[row for row in story.rows if row not in marked])
            if story.moved_past:
                self._moved_past.append(unmarked)
            else:
                self.standing.append(unmarked)

    def findings(self, own_rule: Rule, standing: Sequence[Group], later: LaterRows) -> Iterator[Finding]:
        for group in standing:
            yield _finding(own_rule, group, later)
        if self._moved_past:
            yield _finding(own_rule, self._moved_past, later)
        for stored, group in self._accepted.items():
            yield replace(_finding(own_rule, group, later), fingerprint=stored)


def _group_failures(stories: Sequence[Story]) -> list[Group]:
    by_run = group_by(stories, lambda story: story.run.rows[0].line)
    groups: list[Group] = []
    for of_run in by_run.values():
        if len(of_run) > _MOST_APART:
            groups.append(of_run)
        else:
            groups += [[story] for story in of_run]
    return groups


def _group_unfinished(stories: Sequence[Story], rows_in_trail: int) -> list[Group]:
    neighbours: list[list[Story]] = []
    for story in stories:
        if not neighbours or neighbours[-1][-1].index != story.index - 1:
            neighbours.append([])
        neighbours[-1].append(story)
    at_an_end = [group for group in neighbours if any(story.ends_run for story in group)]
    scattered = [group for group in neighbours if not any(story.ends_run for story in group)]
    scattered = _join_repeats(scattered)
    # A habit of leaving rows open is one finding.
    if len(scattered) > max(1, rows_in_trail // 10):
        scattered = [[story for group in scattered for story in group]]
    return [*at_an_end, *scattered]


def _join_repeats(groups: list[list[Story]]) -> list[list[Story]]:
    """One thing that is left open again and again is one finding."""
    joined: list[list[Story]] = []
    for group in groups:
        if joined and same_subject(joined[-1][-1].last, group[0].last):
            joined[-1] += group
        else:
            joined.append(group)
    return joined


def _watched_failures(project: Project) -> Iterator[Finding]:
    """One finding for each command that still fails, on its last run."""
    checked = {trail.name for trail in project.trails}
    failures = [run for run in project.failures.watched() if run.row.trail in checked]
    by_command = group_by(failures, lambda run: (run.row.trail, run.command, run.folder))
    for runs in by_command.values():
        last = runs[-1]
        reason = f"{quote(last.row.decision)} failed: {code(last.command)} gave {quote(last.row.result)}."
        if last.summary and last.summary.text not in last.row.result:
            reason += f" Its output shows {last.summary.text}."
        if last.summary and last.summary.failing:
            reason += f" It failed in {code_listing(last.summary.failing)}."
        if later := project.trailset.later(last.row):
            reason += f" A later row says {quote(later[-1].result)}, but no pass was seen."
        remedy = "Send the run back, or accept the failure knowingly. Otherwise only a pass of this check clears it."
        finding = failed.on_rows([last.row], reason, remedy)
        stored = project.marked_rows.get(last.row)
        yield replace(finding, stops=True, fingerprint=stored or finding.fingerprint)


def _finding(own_rule: Rule, group: Group, later: LaterRows) -> Finding:
    sentences = [_sentence(story) for story in group[-MOST_QUOTED:]]
    if len(group) > 1:
        sentences.insert(0, _count(group))
    sentences.append(_afterwards(group, later))
    last = group[-1].last
    remedy = f"Accept that with {mark_ok_hint(last)}, or send it back with {mark_flag_hint(last)}."
    rows = sorted((row for story in group for row in story.rows), key=lambda row: row.line)
    finding = own_rule.on_rows(rows, " ".join(sentences), remedy)
    if all(story.moved_past for story in group):
        finding = replace(finding, level="note")
    is_doubtful = all(_outcome_is_a_guess(story.last) for story in group)
    return with_row_parts(replace(finding, is_doubtful=is_doubtful))


def _outcome_is_a_guess(row: Row) -> bool:
    return not is_watched(row) and stated_outcome(row) is None


def _count(group: Group) -> str:
    what = "things failed" if group[0].failed else "rows were left open or unverified"
    if len(group) > MOST_QUOTED:
        what += f", of which these are the last {MOST_QUOTED}"
    return f"{len(group):,} {what}."


def _sentence(story: Story) -> str:
    last = story.last
    if story.failed:
        what = "failed"
    elif last.outcome in ("open", "unverified"):
        what = f"was left {last.outcome}"
    else:
        what = "leaves the goal unmet"
    # What is left over often comes at the end of a result.
    sentence = f"{quote(last.decision)} {what}: {quote(last.result, 200)}."
    if len(story.rows) > 1:
        earlier = [quote(row.decision, 50) for row in story.rows[:-1]]
        sentence += f" It was the last of {len(story.rows):,} tries, after {listing(earlier, _MOST_TRIES_QUOTED)}."
    return sentence


def _afterwards(group: Group, later: LaterRows) -> str:
    story = group[-1]
    if all(each.moved_past for each in group):
        return "Later rows moved on."
    if story.ends_run:
        return "The run ended there."
    if len(group) == 1 and (row := later.come_back_to(story.index)):
        return f"Line {row.line} comes back to it, and says {quote(row.result)}."
    what = "them" if len(group) > 1 else "it"
    if any(later.may_mention(each.index) for each in group):
        return f"No later row plainly settles {what}."
    return f"No later row comes back to {what}."
