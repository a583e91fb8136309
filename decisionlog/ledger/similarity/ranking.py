"""Ranks texts by how much they are like a query."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing

from decisionlog.errors import SystemFault
from decisionlog.ledger.similarity.models.loader import Models, Progress
from decisionlog.ledger.similarity.models.vector_cache import VectorCache, key_of
from decisionlog.readers.english.words import FUNCTION_WORDS, UNSPACED, normalize
from decisionlog.regex import Regex

# Marks are part of a word in Indic scripts.
_TABLE = """CREATE VIRTUAL TABLE rows USING fts5(
    text, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M* So'")"""
_SEARCH = "SELECT rowid, -bm25(rows) FROM rows WHERE rows MATCH ? ORDER BY bm25(rows), rowid LIMIT ?"
_UNSPACED_RUN = Regex(f"[{UNSPACED}]+")
_LANGUAGE = Regex(r"(?<=\b[a-z])(?:\+\+|#)")
_SIGN_NAMES = {"#": "sharp ", "++": "plusplus "}
_TERM = Regex(r"\d+(?:\.\d+)+|[^\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f\s]+")
_MAX_TERMS = 200
_FEW_ROWS = 50

# Rows are saved as they are embedded, so an interrupted first run keeps its work.
_ROWS_PER_SAVE = 256
# One vector for a whole row blurs the few words that a short query is about, so the nearest rows are
# also compared with it word by word.
_COMPARED_BY_WORD = 15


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


def rank(
    query: str,
    documents: Mapping[str, str],
    k: int,
    models: Models | None,
    progress: Progress | None = None,
) -> list[tuple[str, float]]:
    """At most k (row id, score), best first. Ties keep the order of `documents`.

    With models the score is the mean of two cosines, of the whole texts and word by word: 1 at most.
    Without, it is BM25, and rows that share no word are left out.
    """
    if k <= 0 or not documents or not query.strip():
        return []
    if models and models.can_read(query):
        ranked = _rank_by_meaning(query, documents, k, models, progress)
        if ranked is not None:
            return ranked
    return rank_by_keywords(query, documents, k)


def _rank_by_meaning(
    query: str, documents: Mapping[str, str], k: int, models: Models, progress: Progress | None
) -> list[tuple[str, float]] | None:
    asked = models.embed([query])
    identity = models.embedding_identity()
    if asked is None or identity is None:
        return None

    import numpy as np

    ids = list(documents)
    texts = list(documents.values())
    keys = [key_of(row_id, text) for row_id, text in documents.items()]
    cache = VectorCache(identity, models.warn)
    stored = cache.read(keys)
    blank = bytes(asked.nbytes)
    right_size = {key: blob for key, blob in stored.items() if len(blob) == len(blank)}
    blobs = (right_size.get(key, blank) for key in keys)
    vectors = np.frombuffer(bytearray().join(blobs), dtype=np.float32).reshape(len(keys), -1)

    # Whatever is not a unit vector was never stored, or was damaged in a way that SQLite cannot see.
    with np.errstate(all="ignore"):
        intact = np.abs(np.einsum("ij,ij->i", vectors, vectors) - 1) < 1e-3
    missing = sorted(np.flatnonzero(~intact).tolist(), key=lambda row: len(texts[row]))
    if damaged := sum(keys[row] in stored for row in missing):
        models.warn(f"The embedding cache has damaged entries ({damaged}). They are being rebuilt.")
    if missing and progress:
        progress(0, len(missing))
    for start in range(0, len(missing), _ROWS_PER_SAVE):
        rows = missing[start : start + _ROWS_PER_SAVE]
        fresh = models.embed([texts[row] for row in rows])
        if fresh is None:
            return None
        vectors[rows] = fresh
        cache.write({keys[row]: vectors[row].tobytes() for row in rows})
        if progress:
            progress(start + len(rows), len(missing))

    cosines = np.einsum("ij,j->i", vectors, asked[0])
    nearest = np.argsort(-cosines, kind="stable")[: max(k, _COMPARED_BY_WORD)].tolist()
    covered = models.coverage(query, [texts[row] for row in nearest])
    if covered is None:
        return None
    scores = {row: (float(cosines[row]) + extra) / 2 for row, extra in zip(nearest, covered, strict=True)}
    return [(ids[row], min(scores[row], 1.0)) for row in sorted(nearest, key=lambda row: -scores[row])[:k]]
