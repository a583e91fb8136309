"""The outcome in a `result` cell's free text. Where the words leave doubt, it is `unknown`."""

import re
from functools import lru_cache
from typing import Literal, get_args

from decisionlog.readers.english.outcomes import Signal, find_signals, is_said_fixed, opening_verdict, passes_afterwards

Outcome = Literal["pass", "fail", "open", "unverified", "reverted", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# How the result of a refused proposal starts. Other modules use `refusal_result` and `is_refusal` in row.py.
REFUSAL_PREFIX = "refused: rejected on"

_STRONGEST_FIRST: dict[Signal, Outcome] = {
    Signal.REVERTED: "reverted",
    Signal.FAILURE_LEFT: "fail",
    Signal.FAIL: "fail",
    Signal.CHECK_LEFT: "unverified",
    Signal.UNVERIFIED: "unverified",
    Signal.WORK_LEFT: "open",
    Signal.OPEN: "open",
    Signal.DOUBT: "unknown",
    Signal.PASS: "pass",
}
_FAILURES = {Signal.FAIL, Signal.FAILURE_LEFT}
_REMAINDERS = {Signal.FAILURE_LEFT, Signal.CHECK_LEFT, Signal.WORK_LEFT}


@lru_cache(maxsize=200_000)
def read_outcome(result: str) -> Outcome:
    """The outcome that a result states. A failure that still stands outranks a pass in the same cell."""
    unstyled = re.sub(r"\x1b\[[0-9;:]*m|[*`]", "", result)
    text = " ".join(unstyled.replace("’", "'").split())
    may_hold_ratio = "/" in text or " of " in text.lower()
    if not may_hold_ratio:
        text = re.sub(r"\d{2,}", _shorten, text)
    return _read(text)


def _shorten(number: re.Match[str]) -> str:
    """A stand-in that the patterns read the same way, so results that differ in a number share a cache entry."""
    if number[0] == "100" or not int(number[0][:9]):
        return number[0][:3]
    is_server_error = len(number[0]) == 3 and number[0][0] == "5"
    return "500" if is_server_error else "11"


@lru_cache(maxsize=20_000)
def _read(text: str) -> Outcome:
    if text.lower().startswith(REFUSAL_PREFIX):
        return "unknown"
    found = _weighed_signals(text)
    for signal, outcome in _STRONGEST_FIRST.items():
        if signal in found:
            return outcome
    return "unknown"


def _weighed_signals(text: str) -> set[Signal]:
    """The signals that count. An opening verdict outranks the words after it, unless they state a remainder."""
    found = _standing_signals(text)
    verdict = opening_verdict(text)
    if verdict is None:
        return found
    if verdict.signal == Signal.PASS:
        beyond = _standing_signals(text[verdict.end :])
        return {Signal.PASS} | (found & _REMAINDERS) | beyond
    if verdict.signal == Signal.FAIL and not found & _FAILURES:
        return found  # "FAILED as expected", "FAIL -> PASS"
    return {verdict.signal}


def _standing_signals(text: str) -> set[Signal]:
    """The text's signals, without a failure that it goes on to end."""
    text = text.lower().replace("not_", "not ")
    found = find_signals(text)
    if not found & _FAILURES:
        return found
    if passes_afterwards(text):
        return found - _FAILURES - {Signal.DOUBT} | {Signal.PASS}
    if is_said_fixed(text):
        return found - _FAILURES | {Signal.DOUBT}
    if "still" in text:
        return found - {Signal.REVERTED}  # "reverted, still failing" is a failure
    return found
