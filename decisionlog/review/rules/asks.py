"""What the brief asked for and did not get, and what it did not allow."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from decisionlog.ledger.guard_patterns import BadPattern, GuardPattern
from decisionlog.review.finding import Finding
from decisionlog.review.rule import Rule, rule
from decisionlog.review.rules.proof import RUN_VERIFY
from decisionlog.run.asks import JudgedAsk, JudgedBrief
from decisionlog.run.briefs import changed_under_brief
from decisionlog.run.diff import file_key
from decisionlog.run.project import Project
from decisionlog.run.runs import Run
from decisionlog.text import code, code_listing, quote
from decisionlog.trail.row import is_agents_brief


@rule(
    "ask-unmet",
    "warning",
    "An ask's check failed on the final code, or it has no check and no row answers it",
    title="An ask is not met",
    advice="Do it, and log a row with `--ask N` that cites its test. If it cannot be done, say why in such a row.",
    answered_by="run",
    withholds=True,
)
def ask_unmet(project: Project) -> Iterator[Finding]:
    for brief in project.asks.of(project.judged_runs):
        for ask in brief.asks:
            if ask.state == "missing":
                finding = _on_ask(ask_unmet, brief, ask, "is missing", "Send the run back, or do without it")
                yield replace(finding, advice=ask_unmet.advice.replace("--ask N", f"--ask {ask.number}"))
            elif ask.state == "failed":
                finding = _on_ask(ask_unmet, brief, ask, "failed", "Send the run back, or accept the failure")
                yield replace(finding, stops=True, advice="Make the check pass, and run `declog verify` again.")


@rule(
    "ask-unproven",
    "note",
    "Only a row's word answers an ask, or its check has not run on the final code. This withholds `confirmed`",
    title="An ask is not shown to be done",
    advice="If a test can show it, cite that test with `--ask`, and verify again. Otherwise a person reads it.",
    withholds=True,
)
def ask_unproven(project: Project) -> Iterator[Finding]:
    for brief in project.asks.of(project.judged_runs):
        if not brief.asks:
            yield ask_unproven.on_rows([brief.row], brief.origin, "Have it staged with `declog track`, and committed.")
        for ask in brief.asks:
            if ask.state == "claimed":
                finding = _on_ask(ask_unproven, brief, ask, "is only claimed", "")
                yield replace(finding, remedy="See for yourself that it was done.")
            elif ask.state == "unchecked":
                finding = _on_ask(ask_unproven, brief, ask, "is unchecked", "")
                yield replace(finding, remedy="Run `declog verify`.", advice=RUN_VERIFY)


def _on_ask(own_rule: Rule, brief: JudgedBrief, ask: JudgedAsk, what: str, choice: str) -> Finding:
    rows = [row for row in ask.rows[-1:] if row.trail == brief.row.trail] or [brief.row]
    reason = f"Ask {ask.number}, {quote(ask.text)}, {what}: {ask.evidence}."
    finding = own_rule.on_rows(rows, reason, f"{choice} with `declog mark {ask.key} ok`.")
    return replace(finding, fingerprint=ask.key)


@rule(
    "out-of-scope",
    "warning",
    "A changed file is outside the brief's `Only:`",
    title="A file outside the brief changed",
    advice="Put the file back as it was. If the work needs the change, say why in a row that cites the file.",
    answered_by="run",
)
def out_of_scope(project: Project) -> Iterator[Finding]:
    for run in project.judged_runs:
        brief = project.asks.brief_of(run) if run.brief_row else None
        diff = project.runs.diff_of(run) if brief and brief.only else None
        # What changes after a merge is other work, though its diff may hold the merged run's rows.
        if not (brief and diff and run.brief_row) or (run.branch_status != "open" and not diff.end):
            continue
        patterns = list(_patterns(brief.only))
        allowed = code_listing(brief.only, 5)
        for path in changed_under_brief(diff, run, _next_run(project, run)):
            if not any(pattern.covers(path) for pattern in patterns):
                reason = f"{code(path)} changed, and the brief allows only {allowed}."
                remedy = "Read the change, and keep it or send the run back."
                finding = out_of_scope.on_change(diff, path, reason, remedy, key=file_key(diff.files[path]))
                row = run.brief_row
                yield finding if finding.rows else replace(finding, trail=row.trail, lines=(row.line,), rows=(row.id,))


def _patterns(texts: list[str]) -> Iterator[GuardPattern]:
    for text in texts:
        with suppress(BadPattern):  # `declog brief` refuses these
            yield GuardPattern(text)


def _next_run(project: Project, run: Run) -> Run | None:
    """The run that took over the branch: a later one in the same trail, or one with a person's brief."""

    def order(each: Run) -> tuple[str, int]:
        return each.rows[0].ts, each.rows[0].line

    def takes_over(each: Run) -> bool:
        return each.trail == run.trail or bool(each.brief_row and not is_agents_brief(each.brief_row))

    runs = project.runs
    later = [each for each in runs.checked if order(each) > order(run) and runs.diff_of(each) is runs.diff_of(run)]
    return min(filter(takes_over, later), key=order, default=None)
