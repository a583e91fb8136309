"""A sentence's words, and the forms that they take.

A stemmer also joins "author" with "authorization", and "logs" with "logging". Those make another decision.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from operator import eq

import Stemmer

from decisionlog.regex import Regex

_STEMMER = Stemmer.Stemmer("english", 0)  # Snowball, without its own cache, which threads cannot share


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = vocabulary("a an the")
PREPOSITIONS = vocabulary("of for to from in on at by with into onto as per via over under across through")
FUNCTION_WORDS = (
    ARTICLES
    | PREPOSITIONS
    | vocabulary(
        """and or we i you it they our my your its their this that these those is are was were be been being
        do does did has have had will would shall should must can could may let lets please all any each
        every some what which who how when where why"""
    )
)
NEGATIONS = vocabulary("not no never without nor neither")

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
)
# A letter is whatever is not a space or punctuation: \w would split words at their combining marks.
_LETTER = (
    r"[^\s\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\xbf\u060c\u061b\u061f\u06d4\u0964\u0965"
    rf"\u2000-\u206f\u20a0-\u20cf\u3000-\u303f\u30fb{UNSPACED}]"
)
WORD = Regex(
    rf"""(?:(?<![^\s(=:])(?:[-+](?=[\d$])|\.(?=\d|net\b)))?  # a sign, .5 or .NET
        {_LETTER}+ (?:(?<=\d)[.,:/](?=\d){_LETTER}+)*        # 3.9, 9:30 and 1/2 are one word each
        (?:\++(?!\w)|\+\+|(?<=\b[a-z])\#)?                   # C++, C#, 18+
    | [{UNSPACED}] | [<>!=~]=|->|<- | -?[$£¥\u20a0-\u20cf] | [%<>=]""",
    re.VERBOSE,
)

_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "−": "-", "‐": "-"} | dict.fromkeys("\u00ad\u200b\u2060\ufeff\ufe0f"))
_IRREGULAR = {"dont": "do not", "won't": "will not", "can't": "can not", "cannot": "can not", "shan't": "shall not"}
_CONTRACTION = Regex(r"\b(?:won't|can't|cannot|shan't|dont)\b|n't\b")
_THOUSANDS = Regex(r"(?<=\d),(?=\d{3}\b)")
_AFTER_A_NAME = PREPOSITIONS | vocabulary("and or instead rather not is because since so")


def normalize(text: str) -> str:
    """Lower case, with one spelling for look-alike characters and for contractions."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).translate(_TYPOGRAPHY)
    text = text.casefold()
    if "'" in text or "cannot" in text or "dont" in text:
        text = _CONTRACTION.sub(lambda match: _IRREGULAR.get(match[0], " not"), text)
        text = text.replace("'", "")
    if "," in text:
        text = _THOUSANDS.sub("", text)
    return text


def is_article(tokens: list[str], index: int) -> bool:
    """Whether the word at an index is an article. The "A" of "plan A", "from A to B" and "an A record" is not."""
    if tokens[index] != "a":
        return tokens[index] in ARTICLES
    before_a_noun = index + 1 < len(tokens) and tokens[index + 1] not in _AFTER_A_NAME
    return before_a_noun and not (index and tokens[index - 1] in ARTICLES)


def words(text: str) -> list[str]:
    """The words in order, without case, punctuation or articles."""
    tokens: list[str] = WORD.findall(normalize(text))
    return [word for index, word in enumerate(tokens) if word not in ARTICLES or not is_article(tokens, index)]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Enough of an English word that its plural and tenses compare equal."""
    if not word.isalpha():
        return word
    return str(_STEMMER.stemWord(word))


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def is_mostly_latin(text: str) -> bool:
    if text.isascii():
        return True
    letters = [character for character in text if character.isalpha()]
    return sum(letter < "\u0250" for letter in letters) >= 0.7 * len(letters)


# What is left of a word after the start that it shares with another form of itself.
_NUMBER_ENDING = Regex(r"|s|es|y|ies")
_VERB_ENDING = Regex(r"|e|s|es|y|ies|ied|d|.?ed|.?ing|ng")
_BEFORE_A_VERB = vocabulary("and or then we i")


def differ_only_in_form(first: Sequence[str], second: Sequence[str]) -> bool:
    """Given two phrases with the same stems: whether only plurals and the tense of a clause's verb differ."""
    for index, pair in enumerate(zip(first, second, strict=True)):
        is_verb = index == 0 or first[index - 1] in _BEFORE_A_VERB
        ending = _VERB_ENDING if is_verb else _NUMBER_ENDING
        shared = sum(takewhile(bool, map(eq, *pair)))  # letters at the start
        if not all(ending.fullmatch(word, shared) for word in pair):
            return False
    return True
