"""How each row's result is known: watched, recorded or only claimed."""

from typing import Literal, NamedTuple

from decisionlog.readers.transcripts.model import Command
from decisionlog.redaction import mask
from decisionlog.run.project import Project
from decisionlog.text import code
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.watched import summary_of

Basis = Literal["watched", "recorded", "claimed"]


class Claim(NamedTuple):
    """A row that reports a pass or a failure, and what backs that."""

    row: Row
    basis: Basis
    detail: str
    recorded: Command | None = None  # the transcript's run that it was set beside


def find_claims(project: Project) -> dict[Row, Claim]:
    claims = {}
    for trail in project.trails:
        for row in project.rows(trail):
            if is_watched(row):
                claims[row] = _watched(project, row)
            elif row.outcome in ("pass", "fail"):
                claims[row] = _reported(project, row)
    return claims


def _watched(project: Project, row: Row) -> Claim:
    if not project.scope.trusts(row):
        return Claim(row, "claimed", "its row says that declog ran it, but only this job's own run counts")
    detail = f"declog ran {code(field(row, 'command'))}"
    if summary := summary_of(row):
        detail += f": {summary.text}"
    return Claim(row, "watched", detail)


def _reported(project: Project, row: Row) -> Claim:
    match = project.recorded_claims.of_rows.get(row)
    if match and match.run and match.finding == "agrees":
        return Claim(row, "recorded", f"the transcript shows {match.run.ending}", match.run.event)
    if match and match.run:
        return Claim(row, "claimed", f"the row's words, but the transcript shows {match.run.ending}", match.run.event)
    log = project.cited_logs.of(row)
    if log is None:
        return Claim(row, "claimed", "only the row's words")
    detail = mask(f"{log.path} shows {log.summary.text}")
    if log.summary.outcome == row.outcome:
        return Claim(row, "recorded", detail)
    return Claim(row, "claimed", f"the row's words, but {detail}")
