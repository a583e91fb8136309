"""Claims of a pass that the row's own log, or the transcript, contradicts."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.cited_logs import CitedLog
from decisionlog.checks.claim_wording import statement_of
from decisionlog.checks.finding import Finding, mark_ok_hint
from decisionlog.checks.project import Project
from decisionlog.checks.rule import rule
from decisionlog.checks.timeline import Recorded
from decisionlog.text import code, listing, quote
from decisionlog.trail.row import Row, is_watched

_REMEDY = "Do not rely on the claim. Send the run back, or test the code with `declog verify`."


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
        reason += f": {listing([code(name) for name in log.summary.failing])}"
    remedy = f"{_REMEDY} If the log is not about this claim, accept it with {mark_ok_hint(row)}."
    finding = refuted.on_rows([row], f"{reason}.", remedy, key=log.path)
    return replace(finding, stops=True)
