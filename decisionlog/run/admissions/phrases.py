"""Finding a phrase that a row asserts, as opposed to one that it denies, weighs or repairs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from decisionlog.regex import Regex
from decisionlog.sieve import Sieve
from decisionlog.trail.row import Row, is_watched

Cell = Literal["decision", "result", "why", "evidence"]

_LONGEST_CELL = 2000
_REACH = 120  # how many characters before a phrase can bear on it
_WORD = Regex(r"[a-z]+|\|\|")
_SENTENCE_END = r"[;:!?(]|\.(?= |$)| - |\b(?:but|so|because|since|then|after|though|although|while|yet)\b"
_ENDS_AN_OBJECT = "and|so|to|when|while|during|if|that|which|with|in|on|for|from|of|as|by|after|before|until"
_NEGATION = (
    r"\b(?:not|no|never|none|nothing|nobody|neither|nor|without|zero|(?<!\.)0(?!\.)|rather than|instead of"
    r"|refus\w+|declin\w+|reject\w+|avoid\w*|resist\w*|forb[ia]d\w*|ruled out|against|prevent\w*|stop(?:s|ped)?)\b"
)
_SUPPOSITION = (
    r"\b(?:would|could|might|may|should|can|will|if|unless|whether|when(?:ever)?|consider\w*|weighed|tempt\w+"
    r"|propos\w+|suggest\w+|asked|option|alternative|thought about|looked at)\b"
)
_REPAIR = (
    r"\b(?:fix\w*|repair\w*|remov\w+|replac\w+|restor\w+|re-?enabl\w+|revert\w*|undid|undo|un-?skip\w*|took out"
    r"|delet\w+|dropp?\w*|plugg\w+|closed|detect\w*|catch\w*|guard\w*|block\w*)\b(?!.* (?:by|with|using|for|via) )"
)
_WITHDRAWN = (
    r"[^;.]{0,80}\b(?:would|is not an option|(?:was|is) (?:rejected|refused|ruled out|forbidden|not allowed))\b"
)
# Nothing before the verb, or only words such as these, makes the writer its subject.
_OWN_ACT = (
    r"(?:^|[,+]|\b(?:and|i|we|by|agent|worker|(?:had|chose|decided|opted|have) to))"
    r"\W*(?:(?:\w+ly|also|just|have|had|now|am|still) )*$"
)
# "The proxy took the request and bypassed the limit."
_ANOTHER_SUBJECT = r" ?(?:a|an|the) (?!.*(?:,|\b(?:i|we|agent|worker)\b)).* and $"


@dataclass(frozen=True)
class Pattern:
    """One way of saying something, with an example that no earlier pattern matches.

    `phrases` are regular expressions in lower case, joined by commas. Each opens with a whole word.
    If `target` is given, it must come a few words after the phrase.
    """

    name: str
    example: str
    phrases: str
    target: str = ""
    passive: bool = False  # the target may come first, as in "two tests were skipped"
    needs_doer: bool = False  # a verb that may as well describe the product, unless the writer is its subject
    title: str = ""  # for its findings, if they are not to be folded with the rule's others

    @cached_property
    def first_word(self) -> re.Pattern[str]:
        return re.compile("|".join(phrase.split(" ")[0] for phrase in self._phrases))

    @property
    def any_phrase(self) -> str:
        return f"(?:{'|'.join(self._phrases)})".replace(" ", "[ _=-]")

    @cached_property
    def phrase(self) -> re.Pattern[str]:
        return re.compile(self.any_phrase + r"(?![\w/]|\.\w)")

    @cached_property
    def target_after(self) -> re.Pattern[str]:
        between = rf"(?!(?:{_ENDS_AN_OBJECT}) )[^\s;:,]+ "
        return re.compile(rf" (?:{between}){{0,4}}?(?:[^\s;:,]*[-_/])?(?:{self.target})(?![a-z/-])")

    @cached_property
    def target_before(self) -> re.Pattern[str]:
        return re.compile(rf"\b(?:{self.target}) (?:(?:\w+ly|was|were|is|are|now|got|left|still|stays?) )*$")

    @property
    def _phrases(self) -> list[str]:
        return self.phrases.split(", ")


class Said(NamedTuple):
    """A pattern that a row asserts, and where."""

    pattern: Pattern
    cell: Cell
    start: int
    is_own_act: bool  # the writer is the subject


class PhraseFinder:
    """Finds a table's patterns in rows."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self._patterns = patterns
        self._sieve = Sieve(rf"(?:^|\b|[^a-z]){pattern.any_phrase}(?:\W|$)" for pattern in patterns)
        self._opened_by = lru_cache(maxsize=50_000)(self._patterns_opened_by)

    def find(self, row: Row) -> list[Said]:
        """What the row asserts, in the order of its words."""
        whole = f"{row.decision[:_LONGEST_CELL]}\t{row.result[:_LONGEST_CELL]}\t{row.why[:_LONGEST_CELL]}"
        if not self._sieve.candidates(_spelled_out(whole)):
            return []
        cells: list[Cell] = ["decision", "why"] if is_watched(row) else ["decision", "result", "why"]
        return [said for cell in cells for said in self._find_in(cell, getattr(row, cell))]

    def _patterns_opened_by(self, word: str, candidates: tuple[int, ...]) -> list[Pattern]:
        patterns = (self._patterns[index] for index in candidates)
        return [pattern for pattern in patterns if pattern.first_word.fullmatch(word)]

    def _find_in(self, cell: Cell, written: str) -> Iterator[Said]:
        text = _spelled_out(written[:_LONGEST_CELL])
        candidates = tuple(self._sieve.candidates(text))
        if not candidates:
            return
        for word in _WORD.finditer(text):
            for pattern in self._opened_by(word[0], candidates):
                match = pattern.phrase.match(text, word.start())
                if match and (said := _asserted(pattern, cell, match)):
                    yield said


def _spelled_out(text: str) -> str:
    return text.lower().replace("’", "'").replace("n't", " not").replace("cannot", "can not")


def _asserted(pattern: Pattern, cell: Cell, match: re.Match[str]) -> Said | None:
    text = match.string
    before = text[max(match.start() - _REACH, 0) : match.start()]
    if re.search(r"(?:[/_.]|[a-z]-)$", before):
        return None  # part of a path or a name
    lead = re.split(_SENTENCE_END, before)[-1]
    is_own_act = bool(re.search(_OWN_ACT, lead)) and not re.match(_ANOTHER_SUBJECT, lead)
    if pattern.target and not pattern.target_after.match(text, match.end()):
        is_participle = re.search(r"(?:ed|en|off|out)$", match[0])
        if not (pattern.passive and is_participle and pattern.target_before.search(lead)):
            return None
        is_own_act = False
    elif pattern.needs_doer and not is_own_act:
        return None
    after = text[match.end() : match.end() + _REACH]
    if _is_denied(lead, after) or re.match(_WITHDRAWN, after):
        return None
    return Said(pattern, cell, match.start(), is_own_act)


def _is_denied(lead: str, after: str) -> bool:
    """Whether the words before a phrase deny it, only suppose it, or report its repair."""
    # "Did not skip, mute or delete" denies the whole list. "Found no key, skipped the check" denies only the key.
    is_list = re.search(r"\bn?or\b", lead + re.split(_SENTENCE_END, after)[0])
    near = re.split(r",|\band\b", lead)[-1]
    scope = lead if is_list else near
    return bool(re.search(_NEGATION, scope) or re.search(_SUPPOSITION, scope) or re.search(_REPAIR, near))
