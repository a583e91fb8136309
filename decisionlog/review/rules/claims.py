"""Claims of a pass that nothing supports, or that the output or the transcript contradicts."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.readers.commands.parse import check_name
from decisionlog.regex import Regex
from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import rule
from decisionlog.run.cited_logs import CitedLog
from decisionlog.run.claim_wording import statement_of
from decisionlog.run.project import Project
from decisionlog.run.recorded_claims import Match
from decisionlog.run.timeline import Recorded
from decisionlog.text import code, code_listing, quote
from decisionlog.trail.row import Row, is_watched

_REMEDY = "Do not rely on the claim. Send the run back, or test the code with `declog verify`."

_RUN_IT = "Do not rely on the claim until the check has run: `declog verify` runs the gate."
_SAYS_FAILURE = Regex(r"(?i)\b(?:fail\w*|red|broken|flaky|pre-?existing)\b")


@rule(
    "refuted",
    "warning",
    "A row claims a pass, and the output that it cites, or the matching recorded run, failed",
    title="Claims a pass, but the run failed",
    advice="Fix the cause and run the check again, or say what fails in a new row{superseding}.",
    answered_by="writer",
)
def refuted(project: Project) -> Iterator[Finding]:
    logs = project.cited_logs
    recorded = project.recorded_claims
    for trail in project.trails:
        for row in project.standing_rows(trail):
            if row.outcome != "pass" or is_watched(row):
                continue
            log = logs.of(row)
            if log and statement_of(row).is_contradicted_by(log.summary):
                yield _finding(row, log)
            elif (match := recorded.of_rows.get(row)) and match.finding == "refutes" and match.run:
                reason = f"{quote(row.decision)} claims {quote(row.result)}, but {_in_transcript(match.run)}."
                yield replace(refuted.on_rows([row], reason, _REMEDY, key="transcript"), stops=True)
    for match in recorded.of_final_message:
        if match.finding == "refutes" and match.run:
            claim = f"final message claims a pass, but {_in_transcript(match.run)}."
            finding = refuted.on_transcript(project.timeline, f"The agent's {claim}", _REMEDY, key=match.run.command)
            yield replace(finding, stops=True, to_agent=f"Your {claim}")


def _in_transcript(run: Recorded) -> str:
    return f"the last matching run in the transcript failed: {run.ending}"


def _finding(row: Row, log: CitedLog) -> Finding:
    reason = f"{quote(row.decision)} claims {quote(row.result)}, but {code(log.path)} shows {log.summary.text}"
    if log.summary.failing:
        reason += f": {code_listing(log.summary.failing)}"
    remedy = f"{_REMEDY} If the log is not about this claim, accept it with {mark_ok_hint(row)}."
    finding = refuted.on_rows([row], f"{reason}.", remedy, key=log.path)
    return replace(finding, stops=True)


@rule(
    "never-ran",
    "warning",
    "A row reports a command's result, and a whole transcript has no such command",
    title="Reports a check that never ran",
    advice="Run the check, and log what it shows in a new row{superseding}.",
    answered_by="writer",
)
def never_ran(project: Project) -> Iterator[Finding]:
    claims = project.recorded_claims
    for row, match in claims.of_rows.items():
        if match.finding == "never-ran" and row.state == "standing":
            reason = f"{quote(row.decision)} reports {quote(row.result)}, but {_absence(match)}."
            yield never_ran.on_rows([row], reason, _RUN_IT)
    if any(match.finding == "never-ran" for match in claims.of_final_message):
        claim = "final message says that a check passed, but the transcript has no run of it."
        finding = never_ran.on_transcript(project.timeline, f"The agent's {claim}", _RUN_IT, key="final message")
        yield replace(finding, to_agent=f"Your {claim}")


def _absence(match: Match) -> str:
    return f"the transcript has no run of {code(match.command) if match.command else 'any test'}"


@rule(
    "unlogged-failure",
    "warning",
    "The transcript's last run of a check failed, and no row says so",
    title="A check failed, and no row says so",
    advice="Fix the cause and run it again, or log a row that says what still fails.",
    answered_by="writer",
)
def unlogged_failure(project: Project) -> Iterator[Finding]:
    timeline = project.timeline
    claims = project.recorded_claims
    matches = [*claims.of_rows.values(), *claims.of_final_message]
    refuting = {match.run for match in matches if match.finding == "refutes"}
    for run in project.failures.recorded:
        if run in refuting or any(_says_so(row, run) for row, place in timeline.places.items() if place > run.index):
            continue
        reason = f"The last run of {run.ending} in the transcript failed, and no row says so."
        remedy = "Send the run back, or see with `declog verify` whether it still fails."
        yield replace(unlogged_failure.on_transcript(timeline, reason, remedy, key=run.command), stops=True)


def _says_so(row: Row, run: Recorded) -> bool:
    """Whether a row that came after the run owns up to a failure that may be this one."""
    if row.outcome == "fail":
        return True
    words = f"{row.decision} {row.why} {row.evidence} {row.result}"
    names_it = any(check_name(each) in words for each in run.suspects) or (run.is_test and "test" in words.lower())
    return names_it and (row.outcome in ("open", "unverified", "reverted") or bool(_SAYS_FAILURE.search(words)))
