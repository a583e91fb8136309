"""Read the files that `exec` keeps for a row. Each is trusted only while it has the hash that the row gives."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from decisionlog.testruns.model import Summary
from decisionlog.trail.paths import ProjectPaths

MAX_KEPT_BYTES = 8 * 1024 * 1024
_SHORTEST_DIGEST = 16


class KeptOutput:
    """The output that a watched row names. It is read on first use."""

    def __init__(self, root: ProjectPaths, name: str, digest: str) -> None:
        self._root = root
        self._name = name
        self._digest = digest

    @cached_property
    def summary(self) -> Summary | None:
        data = read_kept(self._root, self._name, self._digest)
        if data is None:
            return None
        return summary_in(data)


def summary_in(output: bytes) -> Summary | None:
    # Imported here because most commands meet no watched row, and need not compile the runners' patterns.
    from decisionlog.testruns.output import read_output

    return read_output(output.decode("utf-8", "replace"))


def read_kept(root: ProjectPaths, name: str, digest: str) -> bytes | None:
    """A file in the output folder, named from the root. None unless its SHA-256 starts with `digest`."""
    try:
        path = Path(os.path.realpath(root.path / name))
        if not (path.is_relative_to(os.path.realpath(root.output)) and path.is_file()):
            return None
        with path.open("rb") as file:
            data = file.read(MAX_KEPT_BYTES)
    except (OSError, ValueError):
        return None
    if len(digest) >= _SHORTEST_DIGEST and hashlib.sha256(data).hexdigest().startswith(digest):
        return data
    return None
