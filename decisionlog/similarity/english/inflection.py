"""Tell another tense or number of a phrase from a phrase that only shares its stems.

A stemmer also joins "author" with "authorization", and "logs" with "logging". Those make another decision.
"""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Prefix

from decisionlog.similarity.english.tokens import vocabulary

# What is left of a word after the start that it shares with another form of itself.
_NUMBER_ENDING = re.compile(r"|s|es|y|ies")
_VERB_ENDING = re.compile(r"|e|s|es|y|ies|ied|d|.?ed|.?ing|ng")
_BEFORE_A_VERB = vocabulary("and or then we i")


def differ_only_in_form(first: Sequence[str], second: Sequence[str]) -> bool:
    """Given two phrases with the same stems: whether only plurals and the tense of a clause's verb differ."""
    for index, pair in enumerate(zip(first, second, strict=True)):
        is_verb = index == 0 or first[index - 1] in _BEFORE_A_VERB
        ending = _VERB_ENDING if is_verb else _NUMBER_ENDING
        shared = Prefix.similarity(*pair)
        if not all(ending.fullmatch(word, shared) for word in pair):
            return False
    return True
