"""Read the files that `exec` keeps for a row. Each is trusted only while it has the hash that the row gives.

Commit hooks trim trailing spaces and fix the ends of files, and git converts line ends. None of that alters a file.
"""

import codecs
import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from decisionlog.readers.commands.model import Summary
from decisionlog.trail.journal import file_or_copy
from decisionlog.trail.paths import ProjectPaths

MAX_KEPT_BYTES = 8 * 1024 * 1024
_SHORTEST_DIGEST = 16
_TRIMMED_DIGITS = 32


class Hashes(NamedTuple):
    """The SHA-256 of a kept file, and that of its trimmed form where the two differ. Either may be a prefix."""

    exact: str
    trimmed: str = ""

    def match(self, data: bytes) -> bool:
        """Whether these are the bytes that were kept, apart from white space at the ends of lines and of the file."""
        if _has_hash(data, self.exact):
            return True
        text = trimmed(data)
        if _has_hash(text, self.trimmed):
            return True
        # Without a hash of the trimmed form, the likeliest originals are tried.
        originals = (text, text.removesuffix(b"\n"), text + b"\n", text.replace(b"\n", b"\r\n"))
        return any(_has_hash(original, self.exact) for original in (*originals, *_other_line_ends(data)))


class KeptOutput:
    """The output that a watched row names. It is read on first use."""

    def __init__(self, root: ProjectPaths, name: str, hashes: Hashes) -> None:
        self._root = root
        self._name = name
        self._hashes = hashes

    @cached_property
    def summary(self) -> Summary | None:
        data = read_kept(self._root, self._name, self._hashes)
        if data is None:
            return None
        return summary_in(data)


def summary_in(output: bytes) -> Summary | None:
    # Imported here because most commands meet no watched row, and need not compile the runners' patterns.
    from decisionlog.readers.commands.output import read_output

    return read_output(output.decode("utf-8", "replace"))


def read_kept(root: ProjectPaths, name: str, hashes: Hashes) -> bytes | None:
    """A file in the output folder, named from the root, or its copy. None unless it matches the hashes."""
    try:
        path = Path(os.path.realpath(root.path / name))
        if not path.is_relative_to(os.path.realpath(root.output)):
            return None
        path = file_or_copy(path)
        if not path.is_file():
            return None
        with path.open("rb") as file:
            data = file.read(MAX_KEPT_BYTES)
    except (OSError, ValueError):
        return None
    return data if hashes.match(data) else None


def hash_fields(output: bytes) -> dict[str, str]:
    """The fields by which a row vouches for its output."""
    fields = {"sha256": hashlib.sha256(output).hexdigest()}
    text = trimmed(output)
    if text != output:
        fields["trimmed"] = hashlib.sha256(text).hexdigest()[:_TRIMMED_DIGITS]
    return fields


def trimmed(data: bytes) -> bytes:
    """The bytes with LF line ends, no trailing white space, no byte order mark and one final newline."""
    # Two passes, so that CR CR LF ends one line, while a lone CR ends one too.
    lines = (line.rstrip() for line in data.removeprefix(codecs.BOM_UTF8).split(b"\n"))
    parts = (part.rstrip() for line in lines for part in line.split(b"\r"))
    text = b"\n".join(parts).rstrip()
    return text + b"\n" if text else b""


def _other_line_ends(data: bytes) -> tuple[bytes, bytes]:
    with_lf = data.replace(b"\r\n", b"\n")
    return with_lf, with_lf.replace(b"\n", b"\r\n")


def _has_hash(data: bytes, digest: str) -> bool:
    return len(digest) >= _SHORTEST_DIGEST and hashlib.sha256(data).hexdigest().startswith(digest)
