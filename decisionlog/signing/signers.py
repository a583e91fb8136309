"""Who may sign, and which rows are older than that list."""

from contextlib import closing, suppress
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.git.branches import DefaultBranch, default_branch
from decisionlog.git.committed import CommittedFiles
from decisionlog.signing.digests import row_digest
from decisionlog.trail.paths import FileKind, ProjectPaths
from decisionlog.trail.reader import parse


class Signers(NamedTuple):
    """The list of keys that is in force."""

    allowed: bytes  # in OpenSSH's format
    source: str  # where it was read, for messages
    older_rows: dict[str, int]  # the digests of the rows that were committed before it, each with its place then


def signers_of(root: ProjectPaths, base_ref: str | None = None) -> Signers | None:
    """None where signing is not set up."""
    with closing(CommittedFiles(root.path)) as files:
        return read_signers(root, files, base_ref, default_branch(files))


def read_signers(
    root: ProjectPaths, files: CommittedFiles, base_ref: str | None, branch: DefaultBranch | None
) -> Signers | None:
    """From the base, else from the default branch, so that a branch cannot add itself."""
    name = root.name(root.allowed_signers)
    if name.startswith("/"):
        return None
    places = [(base_ref, files.commit(base_ref))] if base_ref else []
    if branch:
        # Origin's first, since anyone on this machine can move the local branch.
        places += [(branch.name, tip) for tip in reversed(branch.tips)]
    for label, commit in places:
        if commit and (file := files.file(commit, name)):
            return Signers(files.read(file), f"{name} on {label}", _older_rows(root, files, commit))
    return None


def _older_rows(root: ProjectPaths, files: CommittedFiles, tip: str) -> dict[str, int]:
    """Only the list's first commit counts. Otherwise removing it and adding it again would let any row in."""
    first = files.first_commit_of(tip, root.name(root.allowed_signers))
    kinds: dict[str, FileKind] = {root.name(root.ledger_path): "ledger"}
    for name in files.names(first):
        if name.rpartition("/")[0].endswith((".audit/reviews", root.name(root.marks_dir))):
            kinds[name] = "marks"
    places: dict[str, int] = {}
    for name, kind in kinds.items():
        if file := files.file(first, name):
            with suppress(DeclogError):
                for row in parse(name, files.read(file)).rows:
                    places.setdefault(row_digest(kind, row), len(places))
    return places
