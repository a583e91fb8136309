"""Every copy of the ledger that binds a work tree: its own, the base's, the default branch's and the main worktree's.

A branch that is older than a ruling lacks its row, and is bound by it all the same. The other copies are only read.
"""

import os
from collections.abc import Callable, Container
from typing import NamedTuple

from decisionlog.errors import DeclogError, InputError
from decisionlog.git.base import Base, open_base
from decisionlog.git.layout import main_worktree
from decisionlog.git.repo import Repo
from decisionlog.ledger.model import Ledger, is_ruling
from decisionlog.ledger.signing.signatures import Signatures
from decisionlog.ledger.signing.signers import Signers, read_signers
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import MAX_BYTES, Trail, parse, read_bytes, read_ledger
from decisionlog.trail.row import Row, field, is_signature

Warn = Callable[[str], None]


class LedgerCopies(NamedTuple):
    """The rows that count in each copy of the ledger, in file order."""

    own: list[Row]  # this work tree's file
    base: list[Row]  # at the tip of the base, if one was named
    default: list[list[Row]]  # at the default branch's tips: the local one, then origin's
    main_worktree: list[Row]  # on disk, if this is a linked worktree
    signatures: Signatures
    unsigned: list[Row]  # the rows of this work tree's file that do not count

    @property
    def all(self) -> list[list[Row]]:
        return [self.own, self.base, *self.default, self.main_worktree]

    @property
    def elsewhere(self) -> frozenset[str]:
        """The ids of the rows that this work tree's file lacks."""
        return frozenset(row.id for rows in self.all for row in rows) - {row.id for row in self.own}

    def ledger(self) -> Ledger:
        """What all the copies add up to."""
        return Ledger(self.signatures.without_clock(self.all), *self.all)


def load_ledger(
    root: ProjectPaths, own: Trail | None = None, base_name: str | None = None, warn: Warn | None = None
) -> Ledger:
    """The ledger that is in force here."""
    with open_base(root.path, base_name) as base:
        return gather_ledger(root, base, own, warn).ledger()


def gather_ledger(root: ProjectPaths, base: Base, own: Trail | None = None, warn: Warn | None = None) -> LedgerCopies:
    """`own` is the work tree's ledger, if it has been read. Another copy that cannot be read goes to `warn`."""
    own = own or read_ledger(root)
    name = root.name(root.ledger_path)
    if base.repo is None or name.startswith("/"):
        return _counted(None, own.rows, [], [], [])
    reader = _CopyReader(base.repo, name, warn)
    in_base = reader.in_commit(base.tip, f"{base.name}:{name}")
    default = []
    if branch := base.default_branch:
        default = [reader.in_commit(tip, f"{branch.name}:{name}") for tip in branch.tips]
    signers = read_signers(root, base)
    copies = _counted(signers, own.rows, in_base, default, reader.in_main_worktree(root))
    if warn and (problem := copies.signatures.problem):
        warn(f"No signed ruling or mark counts, because {problem}")
    return copies


def _counted(
    signers: Signers | None, own: list[Row], base: list[Row], default: list[list[Row]], main: list[Row]
) -> LedgerCopies:
    """The copies without their signatures, and without the rows that lack one."""
    copies = [own, base, *default, main]
    signatures = Signatures(signers, "ledger", copies)
    counted = {row for rows in copies for row in rows if not is_signature(row) and signatures.counts(row)}
    if signers:
        actions = Ledger(list(counted)).actions
        counted.update(row for rows in copies for row in rows if _only_finishes(row, actions))
    signatures.refuse_to_guess(row for rows in copies for row in rows if row not in counted and not is_signature(row))

    def kept(rows: list[Row]) -> list[Row]:
        return [row for row in rows if row in counted]

    unsigned = [row for row in own if row not in counted and not is_signature(row)]
    return LedgerCopies(kept(own), kept(base), list(map(kept, default)), kept(main), signatures, unsigned)


def _only_finishes(row: Row, actions: Container[str]) -> bool:
    """Whoever does an action item may say so, with no signature."""
    return field(row, "resolves") in actions and not is_ruling(row)


class _CopyReader:
    """Reads the other copies. Equal ones, which are the rule, are parsed once."""

    def __init__(self, repo: Repo, name: str, warn: Warn | None) -> None:
        self._repo = repo
        self._name = name
        self._warn = warn
        self._parsed: dict[bytes, list[Row]] = {}

    def in_commit(self, commit: str | None, label: str) -> list[Row]:
        file = self._repo.file_at(commit, self._name)
        if not file:
            return []

        def read() -> bytes:
            if file.size > MAX_BYTES:
                raise InputError(f"{label} is over 256 MiB, the limit for a trail.")
            return self._repo.read(file, MAX_BYTES)

        return self._rows(label, read)

    def in_main_worktree(self, root: ProjectPaths) -> list[Row]:
        folder = main_worktree(root.path)
        if folder is None or not os.path.exists(folder / self._name):
            return []
        path = folder / self._name
        return self._rows(str(path), lambda: read_bytes(path, str(path)))

    def _rows(self, label: str, read: Callable[[], bytes]) -> list[Row]:
        try:
            data = read()
            if data not in self._parsed:
                self._parsed[data] = parse(label, data).rows
        except DeclogError as error:
            if self._warn:
                self._warn(f"A copy of the ledger was passed over, so its rulings do not apply. {error}")
            return []
        return self._parsed[data]
