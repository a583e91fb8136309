"""Proposals that bring back something already rejected.

Likeness alone never blocks: "do not move to MongoDB" is very like "move to MongoDB".
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import Literal, NamedTuple

from decisionlog.ledger.similarity.models.loader import Models
from decisionlog.readers.english.numbers_and_direction import differ_in_detail
from decisionlog.readers.english.reason_clauses import adds_only_reasons, takes_back, without_reason
from decisionlog.readers.english.stance import stances
from decisionlog.readers.english.words import (
    FUNCTION_WORDS,
    WORD,
    differ_only_in_form,
    is_article,
    normalize,
    stem,
    words,
)

_SIMILAR = 0.7
_COMPARED_CHARACTERS = 240  # difflib is quadratic
_SHARED_WORDS = 0.45  # below this share of words in common, difflib is not asked
_SHORTLIST = 3
_RELATED = 0.3  # cosines
_CLOSE = 0.5
_ENTAILS = 0.5
# Most distant pairs are unrelated, so there the model has to be surer.
_DISTANT = 0.4
_ENTAILS_DISTANT = 0.8
# A proposal that only follows from the rejection may be vaguer than it, so that direction needs more.
_IS_ENTAILED = 0.9
_CONTRADICTS = 0.1
_PROPOSALS_PER_BATCH = 2048
_MAX_INFERENCES = 600  # about half a minute on two cores


# The same words, the same meaning according to the models, or only alike.
MatchKind = Literal["words", "model", "similar"]


class Repeat(NamedTuple):
    """A proposal that matches a rejection. Each is given by its index."""

    proposal: int
    rejected: int
    how: MatchKind
    score: float

    @property
    def blocks(self) -> bool:
        return self.how != "similar"


def find_repeats(proposals: Sequence[str], rejected: Sequence[str], models: Models | None) -> list[Repeat]:
    """Matches by position in the two sequences, in order of proposal and then best first.

    A proposal gets every rejection that it repeats in words. If there is none, it gets those that the models see.
    If there is still none, it gets the most similar rejection above 70%.
    """
    if not proposals or not rejected:
        return []
    rejections = _Rejections(rejected)
    # Trails repeat themselves, so each text is judged once, at its first position.
    first: dict[str, int] = {}
    for position, text in enumerate(proposals):
        first.setdefault(text, position)

    found: dict[int, list[Repeat]] = {}
    undecided: list[int] = []
    for text, position in first.items():
        tokens = words(text)
        found[position] = [Repeat(position, one, "words", 1.0) for one in rejections.said_again(text, tokens)]
        if tokens and not found[position]:
            undecided.append(position)
            if closest := rejections.closest(tokens):
                score, rejection = closest
                found[position] = [Repeat(position, rejection, "similar", score)]

    if models and models.both_available:
        shortlist = list(_shortlist(proposals, undecided, rejected, models))
        for repeat in chain(_entailed(shortlist, proposals, rejected, models), shortlist):
            if repeat.blocks or repeat.score > _SIMILAR:
                found[repeat.proposal].append(repeat)

    return [
        repeat._replace(proposal=position)
        for position, text in enumerate(proposals)
        if (matches := found[first[text]])
        for repeat in _strongest(matches)
    ]


def may_agree(proposal: str, rejection: str) -> bool:
    """Whether a proposal that resembles a rejected idea seems to turn it down too."""
    leanings = [{(stance.favours, stance.trend) for stance in stances(text)} for text in (proposal, rejection)]
    return leanings[0] != leanings[1] or _plainly_differs(proposal, rejection)


def _strongest(matches: list[Repeat]) -> list[Repeat]:
    ordered = sorted(matches, key=lambda repeat: (-repeat.score, repeat.rejected))
    return [repeat for repeat in ordered if repeat.blocks] or ordered[:1]


class _Rejections:
    """The rejections, indexed by word, so that a proposal is compared only with those that share its words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._claims: dict[str, list[tuple[int, list[str], str]]] = defaultdict(list)
        self._by_prefix: dict[str, list[int]] = defaultdict(list)
        self._sizes: list[int] = []
        self._matchers: list[SequenceMatcher[str]] = []
        for position, text in enumerate(texts):
            tokens = words(text)
            for claim in (tokens, words(without_reason(normalize(text)))):
                if not claim:
                    continue
                entry = (position, claim, _stemmed(claim))
                longest_word = stem(max(claim, key=len))
                if entry not in self._claims[longest_word]:
                    self._claims[longest_word].append(entry)
            compared = " ".join(tokens)[:_COMPARED_CHARACTERS]
            prefixes = _prefixes(compared)
            for prefix in prefixes:
                self._by_prefix[prefix].append(position)
            self._sizes.append(len(prefixes))
            self._matchers.append(SequenceMatcher(None, "", compared, autojunk=False))

    def said_again(self, text: str, tokens: list[str]) -> list[int]:
        line = _stemmed(tokens)
        repeated = set()
        for key in self._claims.keys() & line.split():
            for position, claim, phrase in self._claims[key]:
                offset = line.find(phrase)
                if offset < 0:
                    continue
                start = line.count(" ", 0, offset)
                if _repeats_claim(text, tokens[start : start + len(claim)], claim):
                    repeated.add(position)
        return sorted(repeated)

    def closest(self, tokens: list[str]) -> tuple[float, int] | None:
        compared = " ".join(tokens)[:_COMPARED_CHARACTERS]
        prefixes = _prefixes(compared)
        shared = Counter(chain.from_iterable(self._by_prefix.get(prefix, ()) for prefix in prefixes))
        overlaps = [
            (-overlap, position)
            for position, count in shared.items()
            if (overlap := 2 * count / (len(prefixes) + self._sizes[position])) >= _SHARED_WORDS
        ]
        best = None
        floor = _SIMILAR
        for _, position in sorted(overlaps)[:_SHORTLIST]:
            matcher = self._matchers[position]
            matcher.set_seq1(compared)
            if matcher.real_quick_ratio() > floor and matcher.quick_ratio() > floor:
                ratio = matcher.ratio()
                if ratio > floor:
                    best = (ratio, position)
                    floor = ratio
        return best


def _stemmed(tokens: list[str]) -> str:
    return f" {' '.join(map(stem, tokens))} "


def _repeats_claim(text: str, said: list[str], claim: list[str]) -> bool:
    """Whether the text makes the claim and adds nothing but reasons. `said` are its words with the claim's stems."""
    if not differ_only_in_form(said, claim):
        return False
    parts = _around(text, said)
    # In another tense a bare clause often tells what happened next: "added dots; took them out again".
    return parts is not None and adds_only_reasons(*parts, allow_bare_clause=said == claim)


def _prefixes(line: str) -> set[str]:
    """Only the start of a word, so that plurals and most typing slips still match."""
    tokens = line.split()
    return {token[:3] for token in tokens if token not in FUNCTION_WORDS} or set(tokens)


def _around(text: str, claim: list[str]) -> tuple[str, str, str] | None:
    """The normalized text before, of and after the claim, if it holds the claim's words in a row."""
    normalized = normalize(text)
    spans = list(WORD.finditer(normalized))
    tokens = [span[0] for span in spans]
    kept = [index for index in range(len(tokens)) if not is_article(tokens, index)]
    line = f" {' '.join(tokens[index] for index in kept)} "
    offset = line.find(f" {' '.join(claim)} ")
    if offset < 0 or not claim:
        return None
    skipped = line.count(" ", 0, offset)
    first_word = kept[skipped - 1] + 1 if skipped else 0  # with the claim's own article
    start = spans[first_word].start()
    end = spans[kept[skipped + len(claim) - 1]].end()
    return normalized[:start], normalized[start:end], normalized[end:]


def _shortlist(
    proposals: Sequence[str], positions: list[int], rejected: Sequence[str], models: Models
) -> Iterator[Repeat]:
    """For each proposal, the few rejections nearest in meaning."""
    positions = [index for index in positions if models.can_read(proposals[index])]
    readable = [index for index, text in enumerate(rejected) if words(text) and models.can_read(text)]
    if not positions or not readable:
        return
    known = models.embed([rejected[index] for index in readable])
    if known is None:
        return
    for start in range(0, len(positions), _PROPOSALS_PER_BATCH):
        batch = positions[start : start + _PROPOSALS_PER_BATCH]
        vectors = models.embed([proposals[index] for index in batch])
        if vectors is None:
            return
        for position, cosines in zip(batch, vectors @ known.T, strict=True):
            for nearest in (-cosines).argsort(kind="stable")[:_SHORTLIST]:
                if cosines[nearest] > _RELATED:
                    yield Repeat(position, readable[nearest], "similar", min(float(cosines[nearest]), 1.0))


def _entailed(
    shortlist: list[Repeat], proposals: Sequence[str], rejected: Sequence[str], models: Models
) -> Iterator[Repeat]:
    """The shortlisted pairs in which the entailment model sees the same decision."""
    pairs: dict[Repeat, tuple[str, str]] = {}
    for repeat in shortlist:
        proposal = proposals[repeat.proposal]
        claim = _claim(rejected[repeat.rejected])
        if not _plainly_differs(proposal, claim):
            pairs[repeat] = (proposal, claim)
    if len(pairs) > _MAX_INFERENCES:
        models.warn(
            f"The entailment model judged the closest {_MAX_INFERENCES} of {len(pairs)} possible repeats; "
            "the rest were compared by likeness alone. Check fewer rows at a time to judge them all."
        )
        pairs = {one: pairs[one] for one in sorted(pairs, key=lambda one: -one.score)[:_MAX_INFERENCES]}
    doubtful = []
    for repeat, forward in zip(pairs, models.infer(list(pairs.values())) or [], strict=False):
        needed = _ENTAILS_DISTANT if repeat.score < _DISTANT else _ENTAILS
        if forward.entails > needed:
            yield repeat._replace(how="model", score=forward.entails)
        elif forward.contradicts < _CONTRADICTS and repeat.score > _CLOSE:
            doubtful.append(repeat)
    reverse = [(pairs[repeat][1], pairs[repeat][0]) for repeat in doubtful]
    for repeat, backward in zip(doubtful, models.infer(reverse) or [], strict=False):
        if backward.entails > _IS_ENTAILED:
            yield repeat._replace(how="model", score=backward.entails)


def _claim(rejection: str) -> str:
    """The rejection less its reason, which no rewording would entail. Case is kept: it marks names."""
    lower = rejection.lower()
    if len(lower) != len(rejection):
        return rejection  # an offset in one would not fit the other
    return rejection[: len(without_reason(lower))]


def _plainly_differs(proposal: str, rejection: str) -> bool:
    parts = _around(proposal, words(rejection))
    return differ_in_detail(proposal, rejection) or bool(parts and takes_back(parts[0], parts[2]))
