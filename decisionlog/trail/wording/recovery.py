"""Results that report a failure and then its end, such as "2 failed, rerun passed"."""

import re

from decisionlog.trail.wording.phrases import Signal, find_signals
from decisionlog.trail.wording.words import EXIT, GOOD

_AFTERWARDS = r"(?:then|now|re-?run|re-?ran|retry|retried|second (?:run|attempt|try)|fixed|after (?:the |a )?fix)"
_PASSES_AFTERWARDS = (
    rf"(?:\b{_AFTERWARDS}\b|->|→|=>)[^;.]{{0,40}}?(?:\b{GOOD}\b|{EXIT}0\b)"
    rf"|\b{GOOD} (?:now|after|on (?:the |this )?(?:re|second|branch))"
)
_SAID_FIXED = r"\b(?:now|since|all|both|then) (?:fixed|resolved)\b|[;,] fixed(?: it| them)?$"
_TROUBLE = {Signal.FAIL, Signal.FAILURE_LEFT, Signal.DOUBT}
# Words that name no subject. "Docs build ok" has one, and says nothing of the tests that failed.
_ANY_SUBJECT = frozenset(
    """the all both then now since rerun reran run retry retried second attempt try fix fixed resolved after with
    was are has have test tests suite check checks everything they them this branch exit exited code pass passed
    passes passing green succeed succeeded succeeds success successful successfully clean again""".split()  # noqa: SIM905
)


def passes_afterwards(text: str) -> bool:
    """Whether what failed is said, later in the cell, to pass after a fix or a rerun."""
    return _ends_the_failure(_PASSES_AFTERWARDS, text)


def is_said_fixed(text: str) -> bool:
    """Whether what failed is said to be fixed. That ends the failure, and claims no check."""
    return _ends_the_failure(_SAID_FIXED, text)


def _ends_the_failure(pattern: str, text: str) -> bool:
    recoveries = list(re.finditer(pattern, text))
    if not recoveries:
        return False
    recovery = recoveries[-1]
    before = text[: recovery.start()]
    after = text[recovery.start() :]
    if re.search(r"\b(still|remains?|other|rest)\b", before) or _TROUBLE & find_signals(after):
        return False
    if re.search(r"\b(other|rest|else|only|fixed (one|some|most))\b", after):
        return False
    # What now passes must be something that the text named earlier.
    last_clause = re.split(r",| and ", recovery[0])[-1]
    return _words(last_clause) - _ANY_SUBJECT <= _words(before)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text))
