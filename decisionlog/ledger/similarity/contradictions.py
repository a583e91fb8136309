"""Decisions on one topic that cannot both hold.

An entailment model calls most pairs on one topic contradictory, so it only confirms what words suggest.
"""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

from decisionlog.ledger.similarity.models.loader import Models
from decisionlog.readers.english.numbers_and_direction import swapped
from decisionlog.readers.english.reason_clauses import without_reason
from decisionlog.readers.english.stance import Stance, stances
from decisionlog.readers.english.words import PREPOSITIONS, normalize, stem, stems, vocabulary, words
from decisionlog.regex import Regex

_MAX_CHARACTERS = 400
_SAME_SUBJECT = 0.65
_RELATED = 0.55
_CONTRADICTS = 0.9
_MAX_INFERENCES = 200  # a few seconds on a laptop

# Verbs whose object fills a role ("use X for orders"), and verbs that put a thing in one place.
_CHOOSES = stems("use adopt choose pick select prefer keep standardise standardize")
_PLACES = stems("move migrate switch port rewrite write build host run store keep base standardise standardize")
_BEFORE_A_ROLE = vocabulary("for as in on to")
_BEFORE_A_PLACE = vocabulary("to in on into with")
_BEFORE_A_VALUE = vocabulary("to at for by every is of after within $ € £")
_NAME = Regex(r"(?<=\s)[A-Za-z]*[A-Z]\w*")
_POLITE = vocabulary("we i will should must shall lets please our my")


class _Decision(NamedTuple):
    """A decision's words without its reason, its capitalised names, and the stance of each clause."""

    tokens: list[str]
    names: frozenset[str]
    stances: list[Stance]


def find_opposites(pairs: Sequence[tuple[str, str]], models: Models | None) -> list[bool]:
    """For each pair, whether the two contradict. Of the pairs that words leave in doubt, models judge 200 at most."""
    read = {text: _read(text) for text in {text for pair in pairs for text in pair}}
    opposite = {(a, b): _opposed(read[a], read[b]) for a, b in pairs}
    if models and models.both_available:
        doubtful = [
            (a, b)
            for (a, b), found in opposite.items()
            if not found and _may_oppose(read[a], read[b]) and models.can_read(a) and models.can_read(b)
        ]
        opposite.update(dict.fromkeys(_contradictions(doubtful, models), True))
    return [opposite[a, b] for a, b in pairs]


def _read(text: str) -> _Decision:
    text = text[:_MAX_CHARACTERS]
    tokens = [word for word in words(without_reason(normalize(text))) if word not in _POLITE]
    return _Decision(tokens, frozenset(map(normalize, _NAME.findall(text))), stances(text))


def _opposed(a: _Decision, b: _Decision) -> bool:
    if a.tokens == b.tokens:
        return False
    if any(_stances_contradict(one, other) for one in a.stances for other in b.stances):
        return True
    if not (a.stances and b.stances and a.stances[0].favours and b.stances[0].favours):
        return False  # any number of things can be ruled out together
    return _rivals(a, b) or (a.stances[0].subject == b.stances[0].subject and swapped(a.tokens, b.tokens))


def _stances_contradict(a: Stance, b: Stance) -> bool:
    if a.trend and b.trend and a.trend != b.trend:
        # Raising and lowering one thing contradict, whatever the amounts.
        return a.favours and b.favours and _same_subject(_without_numbers(a.subject), _without_numbers(b.subject))
    opposed = a.favours != b.favours and a.trend == b.trend
    return opposed and _same_subject(a.subject, b.subject) and not _merely_mentions(a, b)


def _without_numbers(subject: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in subject if word[0].isalpha())


def _same_subject(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether one subject holds all of the other's words, and only a few more."""
    return bool(a and b) and (a <= b or b <= a) and len(a & b) >= _SAME_SUBJECT * len(a | b)


def _merely_mentions(a: Stance, b: Stance) -> bool:
    """Whether one only mentions the other's subject. "Remove old accounts from staging" is not against staging."""
    return any(x.subject < y.subject and y.head not in x.subject for x, y in ((a, b), (b, a)))


def _rivals(a: _Decision, b: _Decision) -> bool:
    """Whether the two differ only in one choice or value, as "use Redis for jobs" and "use Kafka for jobs" do."""
    first = a.tokens
    second = b.tokens
    if not first or not second:
        return False
    verbs = {stem(first[0]), stem(second[0])}
    shortest = min(len(first), len(second))
    # Count the words that they share at the start and at the end. All verbs of choosing count as one word.
    start = 1 if verbs <= _CHOOSES else 0
    while start < shortest and stem(first[start]) == stem(second[start]):
        start += 1
    end = 0
    while end < shortest - start and stem(first[-1 - end]) == stem(second[-1 - end]):
        end += 1
    one = first[start : len(first) - end]
    other = second[start : len(second) - end]
    if not (start and 0 < len(one) <= 2 and 0 < len(other) <= 2) or PREPOSITIONS.intersection(one + other):
        return False
    before = first[start - 1]
    rest = first[len(first) - end :]
    if one[0][0].isdigit() and other[0][0].isdigit():
        differ = one[0].rstrip(ascii_lowercase) != other[0].rstrip(ascii_lowercase)  # "24h" is "24 hours"
        return differ and (before in _BEFORE_A_VALUE or verbs <= _CHOOSES)
    named = one[0] in a.names and other[0] in b.names
    if start == 1 and verbs <= _CHOOSES:
        # Two plurals can both hold: "use retries for webhooks" and "use signatures for webhooks".
        single_nouns = len(one + other) == 2 and not (one[0].endswith("s") and other[0].endswith("s"))
        return (named or (single_nouns and "keep" not in verbs)) and len(rest) > 1 and rest[0] in _BEFORE_A_ROLE
    return named and verbs <= _PLACES and before in _BEFORE_A_PLACE


def _may_oppose(a: _Decision, b: _Decision) -> bool:
    """Whether they share a subject and lean different ways, without merely being about different things."""
    return any(
        (one.favours != other.favours or one.trend != other.trend)
        and (one.favours or other.favours)
        and one.subject & other.subject
        and not _one_word_apart(one.subject, other.subject)
        and not _merely_mentions(one, other)
        for one in a.stances
        for other in b.stances
    )


def _one_word_apart(a: frozenset[str], b: frozenset[str]) -> bool:
    """As in "enable caching in production" and "disable caching in staging"."""
    return len(a - b) == len(b - a) == 1


def _contradictions(pairs: list[tuple[str, str]], models: Models) -> list[tuple[str, str]]:
    texts = sorted({text for pair in pairs for text in pair})
    if not texts:
        return []
    vectors = models.embed(texts)
    if vectors is None:
        return []
    vector = dict(zip(texts, vectors, strict=True))
    cosine = {(a, b): float(vector[a] @ vector[b]) for a, b in pairs}
    related = sorted((pair for pair in pairs if cosine[pair] > _RELATED), key=lambda pair: -cosine[pair])
    # The model must see a contradiction in both directions.
    forward = _confirmed(related[:_MAX_INFERENCES], models)
    backward = _confirmed([(b, a) for a, b in forward], models)
    return [(a, b) for b, a in backward]


def _confirmed(pairs: list[tuple[str, str]], models: Models) -> list[tuple[str, str]]:
    answers = models.infer(pairs) or []
    return [pair for pair, answer in zip(pairs, answers, strict=False) if answer.contradicts > _CONTRADICTS]
