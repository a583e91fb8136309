"""What every front end lists under "Worth reading"."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from decisionlog.review.facts import Facts
    from decisionlog.review.finding import Finding


class WorthReading(NamedTuple):
    """What the run owned up to or took back, and the transcript's risky commands."""

    findings: list["Finding"]
    commands: list[str]  # a sentence on each
    rest: list["Finding"]  # the findings that belong in other sections


def worth_reading(findings: Iterable["Finding"], facts: "Facts | None") -> WorthReading:
    """Sort the findings, keeping their order. One that is cleared, or set to be an error, is listed with its like."""
    from decisionlog.review.registry import RULES  # the reviewer's first frame does without the rules

    section = WorthReading([], facts.risky_commands if facts else [], [])
    for finding in findings:
        if RULES[finding.rule].is_worth_reading and finding.level != "error" and not finding.cleared:
            section.findings.append(finding)
        else:
            section.rest.append(finding)
    return section
