"""BM25 ranking, through an SQLite FTS5 table held in memory."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing

from decisionlog.errors import SystemFault
from decisionlog.similarity.english.tokens import FUNCTION_WORDS, UNSPACED, normalize

# Marks are part of a word in Indic scripts.
_TABLE = """CREATE VIRTUAL TABLE rows USING fts5(
    text, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M* So'")"""
_SEARCH = "SELECT rowid, -bm25(rows) FROM rows WHERE rows MATCH ? ORDER BY bm25(rows), rowid LIMIT ?"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_LANGUAGE = re.compile(r"(?<=\b[a-z])(?:\+\+|#)")
_SIGN_NAMES = {"#": "sharp ", "++": "plusplus "}
_TERM = re.compile(r"\d+(?:\.\d+)+|[^\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f\s]+")
_MAX_TERMS = 200
_FEW_ROWS = 50


def rank_by_keywords(query: str, documents: Mapping[str, str], k: int) -> list[tuple[str, float]]:
    terms = list(dict.fromkeys(_TERM.findall(_searchable(query))))
    terms = [term for term in terms if term not in FUNCTION_WORDS] or terms
    if not terms:
        return []
    ids = list(documents)
    texts = list(map(_searchable, documents.values()))
    if len(texts) < _FEW_ROWS:
        # FTS5 gives no weight to a word found in half the rows, which in a new project is every word.
        # The filler is a private-use character, in rows of ordinary length.
        length = sum(len(text.split()) for text in texts) // len(texts)
        texts += ["\ue000 " * length] * _FEW_ROWS
    # Quoted, a term is never an operator.
    match = " OR ".join(f'"{term}"' for term in terms[:_MAX_TERMS])
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute(_TABLE)
        except sqlite3.OperationalError as error:
            raise SystemFault(
                f"This Python's SQLite cannot rank text ({error}). "
                "Use a Python built with FTS5, or install the `embeddings` extra."
            ) from error
        database.executemany("INSERT INTO rows (rowid, text) VALUES (?, ?)", enumerate(texts))
        found = database.execute(_SEARCH, (match, min(k, len(ids))))
        return [(ids[row], score) for row, score in found if row < len(ids)]


def _searchable(text: str) -> str:
    text = normalize(text)
    if "++" in text or "#" in text:
        text = _LANGUAGE.sub(lambda sign: _SIGN_NAMES[sign[0]], text)
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(_characters_and_pairs, text)


def _characters_and_pairs(run: re.Match[str]) -> str:
    """Without spaces or a dictionary, neighbouring characters stand in for words."""
    text = run[0]
    pairs = [text[index : index + 2] for index in range(len(text) - 1)]
    return " ".join(["", *text, *pairs, ""])
