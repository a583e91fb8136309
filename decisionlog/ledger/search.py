"""Keyword search. Any text is a valid query."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from decisionlog.readers.english.words import UNSPACED
from decisionlog.trail.row import Row, all_text


def search(rows: Iterable[Row], query: str) -> list[Row]:
    matches = matcher(query)
    return [row for row in rows if matches(all_text(row))]


def matcher(query: str) -> Callable[[str], bool]:
    """A test of whether a text matches the query. A blank query matches nothing.

    Terms match the start of a word, ignoring case and accents. AND is implied, and binds before OR.
    """
    choices = [[_pattern(term) for term in terms] for terms in _parse(query)]

    def matches(text: str) -> bool:
        text = _normalize(text)
        return any(all(term.search(text) for term in terms) for terms in choices)

    return matches


def _parse(query: str) -> list[list[str]]:
    """The terms of each side of an OR."""
    pieces = re.findall(r'"([^"]*)"|(\S+)', re.sub("[“”]", '"', query))
    choices: list[list[str]] = [[]]
    for phrase, word in pieces:
        if word == "OR":
            choices.append([])
        elif word != "AND":
            bare_word = word.strip('"').rstrip("*?,") or word
            if term := _normalize(phrase or bare_word).strip():
                choices[-1].append(term)
    choices = [terms for terms in choices if terms]
    if not choices and query.strip():
        # A query of operators alone means the words themselves.
        return [[_normalize(query).strip()]]
    return choices


def _pattern(term: str) -> re.Pattern[str]:
    # In a script without spaces a word may start anywhere.
    letter = rf"[^\W_{UNSPACED}]"
    first, *rest = map(re.escape, term.split())
    # The test looks back from after the word, since a pattern that opens with plain text is sought much faster.
    starts_a_word = f"(?<!{letter}{first})" if re.match(letter, term) else ""
    return re.compile(" +".join([first + starts_a_word, *rest]))


def _normalize(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()
