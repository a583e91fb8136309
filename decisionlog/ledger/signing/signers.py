"""Who may sign, what a signature covers, and which rows are older than the list.

A signature is a row of its own, in the same file as the rows that it signs. Its `signs` field lists their digests.
It also lists its key's earlier signatures, so that verifying the newest vouches for all the rest.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import DeclogError, InputError
from decisionlog.git.base import Base, open_base
from decisionlog.git.log import commits_touching, last_commit_by
from decisionlog.git.repo import Repo
from decisionlog.git.trees import files_of
from decisionlog.trail.paths import FileKind, ProjectPaths
from decisionlog.trail.reader import MAX_BYTES, parse
from decisionlog.trail.row import Row, field, field_items, is_signature

_DIGITS = 40
_VALID_BEFORE = re.compile(rb'(?i)valid-before="((\d{8}|\d{12}|\d{14})(Z|UTC)?)"')

# A repository with no id is named by this and the commit that added its list.
BY_COMMIT = "commit-"


def row_digest(kind: FileKind, row: Row) -> str:
    """It covers every cell and the kind of file, so a signature fits no other row."""
    return _digest([kind, row.id, row.ts, row.phase, row.decision, row.why, row.evidence, row.fields, row.result])


def signature_digest(signature: Row) -> str:
    parts: list[object] = ["signature", field_items(signature, "signs"), field(signature, "signature")]
    if repository := field(signature, "repository"):
        parts.append(repository)
    return _digest(parts)


def message(repository: str, digests: Iterable[str]) -> bytes:
    """The text that is signed. Signatures of the first format name no repository."""
    heading = ["declog signature 2", repository] if repository else ["declog signature 1"]
    return "\n".join([*heading, *digests, ""]).encode()


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_DIGITS]


class RetiredKey(NamedTuple):
    """A key whose `valid-before` has passed."""

    line: bytes  # of the list
    time: str  # as that line gives it
    signatures: set[str]  # the digests of all that were on the default branch by then


class Signers(NamedTuple):
    """The list of keys that is in force."""

    allowed: bytes  # in OpenSSH's format
    source: str  # where it was read, for messages
    names: list[str]  # what a signature may call this repository; a new one uses the first
    older_rows: dict[str, int]  # the digests of the rows that were committed before it, each with its place then
    unnamed: set[str] | None  # the signatures that count with no name; None, for all, until there is an id
    is_shallow: bool = False
    maybe_older: frozenset[str] = frozenset()  # in a shallow clone: the rows that may be older than the list or the id
    lacks_list: bool = False  # a shallow clone that has only the branch's own copy
    retired: tuple[RetiredKey, ...] = ()

    def cannot_tell(self, what: str) -> InputError:
        """The error for a question that a shallow clone cannot answer."""
        if self.lacks_list:
            return InputError(
                f"This shallow clone cannot tell {what}: it lacks the default branch, whose {self.source} says who may "
                "sign. Run `git remote set-branches origin '*'` and `git fetch --unshallow`, or set `fetch-depth: 0`."
            )
        return InputError(
            f"This shallow clone cannot tell {what}: it lacks the history of {self.source}. "
            "Run `git fetch --unshallow`, or set `fetch-depth: 0`."
        )


def signers_of(root: ProjectPaths, base_name: str | None = None) -> Signers | None:
    """None where signing is not set up."""
    with open_base(root.path, base_name) as base:
        return read_signers(root, base)


def read_signers(root: ProjectPaths, base: Base) -> Signers | None:
    """From the base, else from the default branch, so that a branch cannot add itself."""
    name = root.name(root.allowed_signers)
    repo = base.repo
    if repo is None or name.startswith("/"):
        return None
    places = [(base.name, base.tip)] if base.tip else []
    if branch := base.default_branch:
        # Origin's first, since anyone on this machine can move the local branch.
        places += [(branch.name, tip) for tip in reversed(branch.tips)]
    for label, commit in places:
        if file := repo.file_at(commit, name):
            return _signers_at(root, repo, commit, repo.read(file, MAX_BYTES), f"{name} on {label}")
    if not places and repo.file_at(repo.head, name) and repo.lacks_history(repo.tip):
        return Signers(b"", name, [], {}, set(), is_shallow=True, lacks_list=True)
    return None


def id_file(root: ProjectPaths) -> Path:
    """Holds the repository's id, which its signatures name."""
    return root.allowed_signers.with_name("repository_id")


def _signers_at(root: ProjectPaths, repo: Repo, tip: str, allowed: bytes, source: str) -> Signers:
    # Only the list's first commit counts. Otherwise removing it and adding it again would let any row in.
    first = repo.first_commit_of(tip, root.name(root.allowed_signers))
    older = _rows_at(root, repo, first)
    id_path = root.name(id_file(root))
    file = repo.file_at(tip, id_path)
    names = re.findall(r"[0-9a-f]{32}", repo.read(file, MAX_BYTES).decode(errors="replace")) if file else []
    before_id: dict[str, Row] = {}
    if names:
        first_with_id = repo.first_commit_of(tip, id_path, as_merged=True)
        before_id = older if first_with_id == first else _rows_at(root, repo, first_with_id)
    unnamed: set[str] | None = set() if names else None
    retired = tuple(_retired_keys(root, repo, tip, allowed))
    if repo.lacks_history(tip):
        # The oldest commits here only seem to have added the two files.
        maybe_older = frozenset(older | before_id)
        return Signers(allowed, source, names, {}, unnamed, is_shallow=True, maybe_older=maybe_older, retired=retired)
    if names:
        unnamed = {signature_digest(row) for row in before_id.values() if is_signature(row)}
    places = {digest: place for place, digest in enumerate(older)}
    return Signers(allowed, source, [*names, BY_COMMIT + first], places, unnamed, retired=retired)


def _retired_keys(root: ProjectPaths, repo: Repo, tip: str, allowed: bytes) -> Iterator[RetiredKey]:
    """Anyone can backdate a commit, so nothing after the commit that retired a key counts."""
    for line in allowed.splitlines():
        option = _VALID_BEFORE.search(line)
        end = _end_of_validity(option) if option else None
        if not (option and end and end <= datetime.now(UTC)):
            continue
        held = []
        if not repo.lacks_history(tip):
            for commit in _commits_that_added(repo, tip, root.name(root.allowed_signers), option[0]):
                last = last_commit_by(repo, commit, end)
                rows = _rows_at(root, repo, last).values() if last else ()
                held.append({signature_digest(row) for row in rows if is_signature(row)})
        # A branch that adds the same option again must not add signatures with it.
        yield RetiredKey(line, option[1].decode(), set.intersection(*held) if held else set())


def _end_of_validity(option: re.Match[bytes]) -> datetime | None:
    """OpenSSH reads a time with no zone as local."""
    zone = "Z" if option[3] else ""
    digits = option[2].decode().ljust(14, "0")
    try:
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}{zone}").astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _commits_that_added(repo: Repo, tip: str, path: str, text: bytes) -> Iterator[str]:
    """The commits whose file holds this text, though none of their parents' does."""

    def holds(commit: str) -> bool:
        file = repo.file_at(commit, path)
        return file is not None and text in repo.read(file, MAX_BYTES)

    for commit in commits_touching(repo, tip, path):
        if holds(commit) and not any(map(holds, repo.recorded_parents(commit))):
            yield commit


def _rows_at(root: ProjectPaths, repo: Repo, commit: str) -> dict[str, Row]:
    """The rows of a commit's ledger and marks, by digest."""
    kinds: dict[str, FileKind] = {root.name(root.ledger_path): "ledger"}
    for name in files_of(repo, commit):
        if name.rpartition("/")[0].endswith((".audit/reviews", root.name(root.marks_dir))):
            kinds[name] = "marks"
    rows: dict[str, Row] = {}
    for name, kind in kinds.items():
        if file := repo.file_at(commit, name):
            with suppress(DeclogError):
                for row in parse(name, repo.read(file, MAX_BYTES)).rows:
                    rows.setdefault(row_digest(kind, row), row)
    return rows
