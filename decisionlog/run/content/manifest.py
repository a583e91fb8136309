"""The file beside a command's output that lets a later check name the files that differ. It holds no contents."""

import hashlib
import json
import posixpath
from typing import NamedTuple

from decisionlog.regex import Regex
from decisionlog.run.content.snapshot import DIGITS, CodeSnapshot
from decisionlog.trail.kept_files import Hashes, read_kept
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field, output_of

SUFFIX = ".json"
_NAME = Regex(f"[0-9a-f]{{{DIGITS}}}")


class Manifest(NamedTuple):
    """What a command ran on. The snapshot's commit is one that should outlast an amend, a squash or a rebase."""

    snapshot: CodeSnapshot
    command: str  # a hash of the command and its folder

    def encode(self) -> bytes:
        """One line, so that git's conversion of line endings cannot change it."""
        snapshot = self.snapshot
        stored = {
            "command": self.command,
            "commit": snapshot.commit or "",
            # Pairs, since a secret scanner would take `"token.py": "..."` for a password.
            "files": sorted(snapshot.files.items()),
            "untracked": sorted(snapshot.untracked),
            "created": sorted(snapshot.created),
            "after": sorted(snapshot.after.items()),
            "hidden": sorted(snapshot.hidden),
            "built": sorted(snapshot.built.items()),
        }
        return json.dumps(stored, separators=(",", ":")).encode()


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGITS]


def manifest_of(row: Row) -> str:
    """The path of a row's manifest, from the root. Empty if it has none."""
    digest = field(row, "manifest")
    if not (output_of(row) and _NAME.fullmatch(digest)):
        return ""
    return posixpath.join(posixpath.dirname(output_of(row)), digest + SUFFIX)


def read_manifest(root: ProjectPaths, name: str) -> Manifest | None:
    """None if the file is missing, was altered, or is no manifest."""
    data = read_kept(root, name, Hashes(posixpath.basename(name).removesuffix(SUFFIX)))
    if data is None:
        return None
    try:
        stored = json.loads(data)
        snapshot = CodeSnapshot(
            commit=str(stored["commit"]) or None,
            files={str(path): str(entry) for path, entry in stored["files"]},
            untracked=frozenset(map(str, stored["untracked"])),
            created=frozenset(map(str, stored["created"])),
            after={str(path): str(entry) for path, entry in stored["after"]},
            hidden=frozenset(map(str, stored.get("hidden", ()))),
            built={str(path): str(entry) for path, entry in stored.get("built", ())},
            has_prose="hidden" in stored,  # the two were first recorded together
        )
        return Manifest(snapshot, str(stored["command"]))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
