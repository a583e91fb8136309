"""Vectors kept between runs, outside the work tree. Losing them costs time and nothing else."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_LOCK_SECONDS = 1.0
_KEYS_PER_QUERY = 900  # older SQLite allows 999 parameters
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"


def cache_folder() -> Path:
    if chosen := os.environ.get("DECLOG_CACHE_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "declog"


def key_of(row_id: str, text: str) -> bytes:
    """Every project shares the cache, so a row's id counts only together with its text."""
    return hashlib.blake2b(f"{row_id}\n{text}".encode(errors="replace"), digest_size=16).digest()


class VectorCache:
    """One model's vectors. Trouble is reported once and never raised."""

    def __init__(self, model: str, warn: Callable[[str], None]) -> None:
        self._name = f"vectors-{hashlib.sha256(model.encode(errors='replace')).hexdigest()[:16]}.sqlite"
        self._warn = warn
        self._usable = True
        self._warned = False

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._guard(), self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                placeholders = ",".join("?" * len(some))
                query = f"SELECT key, CAST(vector AS BLOB) FROM vectors WHERE key IN ({placeholders})"
                found.update(database.execute(query, some))
        return found

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        if self._usable:
            with self._guard(), self._connect() as database, database:
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def _connect(self) -> closing[sqlite3.Connection]:
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = sqlite3.connect(folder / self._name, timeout=_LOCK_SECONDS)
        try:
            database.execute(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return closing(database)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, RuntimeError) as error:  # RuntimeError: there is no home folder
            reason = getattr(error, "sqlite_errorname", "")
            self._usable = reason.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) and self._discard()
            if self._usable:
                advice = "It is being rebuilt."
            elif reason.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                advice = "Going on without it; the next run will try again."
            else:
                advice = "Going on without it. Set DECLOG_CACHE_DIR to a folder that you can write to."
            if not self._warned:
                self._warned = True
                self._warn(f"The embedding cache cannot be used: {error}. {advice}")

    def _discard(self) -> bool:
        with suppress(OSError):
            (cache_folder() / self._name).unlink(missing_ok=True)
            return True
        return False
