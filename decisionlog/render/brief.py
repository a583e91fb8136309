"""A brief and its asks in words, for every front end."""

from decisionlog.printable import clean
from decisionlog.readers.brief import Brief


def brief_lines(brief: Brief) -> list[str]:
    """What was understood. Nothing is cut short, since a check is about to be run."""
    lines = [f"Goal: {brief.goal}"]
    for number, ask in enumerate(brief.asks, 1):
        lines.append(f"{number}. {ask.text}")
        for index, line in enumerate(ask.check.splitlines()):
            lines.append(f"   {'      ' if index else 'Check:'} {line}")
    if brief.only:
        lines.append(f"Only: {', '.join(brief.only)}")
    return list(map(clean, lines))
