"""Whether two rows are about the same thing, going by their commands and words."""

import re
from functools import lru_cache

from decisionlog.evidence.resolver import pointers_of
from decisionlog.similarity.english.tokens import stem
from decisionlog.trail.row import Row

_COMMON_WORDS = frozenset(
    "the and for with from that this into after before against its was were not all ran run rerun reran added "  # noqa: SIM905
    "add made use used new test tests check checked again then now one".split()
)
_VERDICT_WORDS = r"(?i)\b(?:fail|error|pass|exit|still|broke|verif|open|pending)\w*|\d+"
_TRYING = r"(?i)(re)?(tried|try|trying|attempt\w*)\b"
_TEST_OR_LOG = r"(?i)test|spec|\.(log|out|txt)$"


def commands_of(row: Row) -> set[str]:
    return {pointer.text for pointer in pointers_of(row) if pointer.kind == "command"}


def checks_of(row: Row) -> set[str]:
    """The tests and logs that a row cites."""
    return {pointer.text for pointer in pointers_of(row) if pointer.kind == "path" and _is_test_or_log(pointer.text)}


def _is_test_or_log(path: str) -> bool:
    return bool(re.search(_TEST_OR_LOG, path))


def is_a_try(row: Row) -> bool:
    return bool(re.match(_TRYING, row.decision))


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """The start of each word that says something, so that "migrate" matches "migrated"."""
    words = re.findall(r"\w{3,}|\d+", text[:1000].lower())
    return frozenset(stem(word)[:6] for word in words if word not in _COMMON_WORDS)


@lru_cache(maxsize=4096)
def topic_of_result(result: str) -> frozenset[str]:
    """What a result speaks of, without its verdict and its counts."""
    return stems(re.sub(_VERDICT_WORDS, " ", result[:1000]))


def all_stems(row: Row) -> frozenset[str]:
    return stems(row.decision) | stems(row.why) | topic_of_result(row.result)


def same_subject(row: Row, later: Row) -> bool:
    own_words = stems(row.decision)
    later_words = stems(later.decision)
    shared = len(own_words & later_words)
    # "Migrated the users table" says nothing of the orders table: one must cover the other.
    covers = shared >= 2 and shared >= 0.75 * min(len(own_words), len(later_words))
    return covers and not any(word.isdigit() for word in own_words - later_words)


def are_siblings(row: Row, later: Row) -> bool:
    """Whether the rows do the same to two things, as "tested Safari" and "tested Chrome" do."""
    if is_a_try(row):
        return False
    own_verb = row.decision.lower().partition(" ")[0]
    later_verb = later.decision.lower().partition(" ")[0]
    own_words = stems(row.decision)
    later_words = stems(later.decision)
    return own_verb == later_verb and bool(own_words - later_words) and bool(later_words - own_words)
