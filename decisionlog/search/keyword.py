"""Keyword search. Any text is a valid query."""

import re
import unicodedata
from collections.abc import Iterable

from decisionlog.similarity.english.tokens import UNSPACED
from decisionlog.trail.row import Row, all_text


def search(rows: Iterable[Row], query: str) -> list[Row]:
    """Terms match the start of a word, ignoring case and accents. AND is implied, and binds before OR."""
    choices = [[_pattern(term) for term in terms] for terms in _parse(query)]
    texts = ((row, _fold(all_text(row))) for row in rows)
    return [row for row, text in texts if any(all(term.search(text) for term in terms) for terms in choices)]


def _parse(query: str) -> list[list[str]]:
    pieces = re.findall(r'"([^"]*)"|(\S+)', re.sub("[“”]", '"', query))
    choices: list[list[str]] = [[]]
    for phrase, word in pieces:
        if word == "OR":
            choices.append([])
        elif word != "AND" and (term := _fold(phrase or word.strip('"').rstrip("*?,") or word).strip()):
            choices[-1].append(term)
    # A query of operators alone means the words themselves.
    return [terms for terms in choices if terms] or ([[_fold(query).strip()]] if query.strip() else [])


def _pattern(term: str) -> re.Pattern[str]:
    # In a script without spaces a word may start anywhere.
    letter, (first, *rest) = rf"[^\W_{UNSPACED}]", map(re.escape, term.split())
    # The test looks back from after the word, since a pattern that opens with plain text is sought much faster.
    starts_a_word = f"(?<!{letter}{first})" if re.match(letter, term) else ""
    return re.compile(" +".join([first + starts_a_word, *rest]))


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()
