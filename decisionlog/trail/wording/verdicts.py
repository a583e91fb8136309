"""A verdict that opens a result, as in "VERIFIED: totals match" or "UNRUN on GitLab"."""

import re
from typing import NamedTuple

from decisionlog.trail.wording.phrases import Signal

_VERDICTS = {
    Signal.PASS: "verified|pass|passed|ok|success|green",
    Signal.FAIL: "fail|failed|failure|error",
    Signal.UNVERIFIED: "unrun|unverified|untested|inconclusive|skipped|not[ _](?:run|verified|tested)",
    Signal.OPEN: "open|blocked|pending|partial|todo|wip|in[ _]progress",
    Signal.REVERTED: "reverted|rolled[ _]back",
}
_ANY_VERDICT = "|".join(f"(?P<{signal}>{words})" for signal, words in _VERDICTS.items())
_OPENING = rf"(?i)\W{{0,4}}(?:{_ANY_VERDICT})(?![\w/?=-])(?! ?\d)(?!: \d+(?:$|[,;]| \w+:))"
_SECOND_VERDICT = r"\bFAIL(?:ED|S)?\b(?![:=] ?0)(?<!\b0 FAIL)(?<!\b0 FAILED)"


class OpeningVerdict(NamedTuple):
    """What the verdict says, and the end of the text that it speaks for."""

    signal: Signal
    end: int


def opening_verdict(text: str) -> OpeningVerdict | None:
    """A verdict is in capitals, or has a colon after it. The same word in "passed locally" is plain prose."""
    match = re.match(_OPENING, text)
    if not match or not match.lastgroup:
        return None
    rest = text[match.end() :]
    if not (match[0].isupper() or rest.startswith(":")):
        return None
    signal = Signal(match.lastgroup)
    if signal == Signal.PASS and re.search(_SECOND_VERDICT, rest):
        return None
    # "PASS on Linux; crashes on Windows" gives a verdict on Linux alone.
    scope = re.match(r" (?:on|in|for|locally)\b[^:;,]*(?=[;,])", rest)
    if scope and signal == Signal.PASS:
        return OpeningVerdict(signal, match.end() + scope.end())
    return OpeningVerdict(signal, len(text))
