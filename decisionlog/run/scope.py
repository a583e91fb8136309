"""What a check covers, and the settings, signers and ledger that it trusts. Each part is resolved once."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property

from decisionlog.config import Config, parse_config, read_config
from decisionlog.git.base import Base
from decisionlog.git.repo import Repo
from decisionlog.ledger.model import Ledger
from decisionlog.ledger.signing.signers import Signers
from decisionlog.ledger.sources import LedgerCopies, gather_ledger
from decisionlog.run.history.trail_history import TrailHistory
from decisionlog.run.history.versions import ids_at
from decisionlog.trail.load import Warn
from decisionlog.trail.row import Row
from decisionlog.trail.trees import LoadedTree

_LARGEST_SETTINGS = 2**20


class Scope:
    """With a named base, only what the branch did is covered. Rows that another tree checks never are."""

    def __init__(
        self, loaded: LoadedTree, repo: Repo | None, base: str | None, warn: Warn, *, is_unreadable: bool = False
    ) -> None:
        self._root = loaded.tree.root
        self._trailset = loaded.trailset
        self._repeated = loaded.repeated
        self._repo = repo
        self._is_unreadable = is_unreadable
        self._warn = warn
        self.base = Base(repo, base)
        self.has_base = bool(base)
        self.settings_path = self._root.name(self._root.config)
        verified = os.environ.get("DECLOG_VERIFIED_ROWS")
        self._verified_rows = None if verified is None else verified.split()

    @property
    def is_branch_only(self) -> bool:
        """Whether a base was named and found, so that the past before it is left out."""
        return self.base.tip is not None

    @property
    def start(self) -> str | None:
        """Under a base, where the branch left it. The base's tip stands in if this clone lacks that commit."""
        return self.base.tip and (self.base.fork or self.base.tip)

    @cached_property
    def history(self) -> TrailHistory:
        own_commits = self.base.own_commits if self.is_branch_only else None
        return TrailHistory(self._root, self._repo, self._trailset, own_commits)

    @property
    def covers_every_row(self) -> bool:
        return not (self.is_branch_only or self._repeated)

    def covers(self, row: Row) -> bool:
        if row.id in self._repeated:
            return False
        if row.trail not in self._trailset.by_name and row.id in self.ledger_rows_elsewhere:
            return False
        if not self.is_branch_only:
            return True
        added = self.history.added.get(row.id)
        return row.id not in self._rows_of_base and (added is None or added in self.base.own_commits)

    @cached_property
    def _rows_of_base(self) -> frozenset[str]:
        assert self._repo and self.start
        names = [name for name, trail in self._trailset.by_name.items() if not trail.is_skimmed]
        return ids_at(self._repo, [self.start], names)

    @cached_property
    def config(self) -> Config:
        """A branch must not relax the rules that it is judged by, even where the base is out of reach."""
        if self.has_base and self._is_unreadable:
            return Config({})
        if self._repo is None or self.settings_path.startswith("/"):
            return read_config(self._root.config)
        if self.has_base:
            return self.config_in(self.base.tip, f"in {self.base.name}")
        if not self._repo.is_checked_out and self._repo.at(self._repo.head, self.settings_path):
            return self.config_in(self._repo.head, f"in {self._repo.branch}")
        return read_config(self._root.config)

    def gate_settings(self, paths_by_own_commit: Callable[[], Mapping[str, list[str]]]) -> Config:
        """From the base, else from the default branch's commit. A run's own edits to the settings never count."""
        repo = self._repo
        if repo is None:
            return Config({})
        if self.has_base or self.settings_path.startswith("/"):
            return self.config
        # The local branch comes first, so that a person's new gate holds before it is pushed.
        commit = next(iter(self.base.tips), repo.head)
        if commit == repo.head:
            edits = (sha for sha, paths in paths_by_own_commit().items() if self.settings_path in paths)
            before = (parent for parent in map(repo.first_parent, edits) if repo.at(parent, self.settings_path))
            commit = next(before, commit)
        return self.config_in(commit)

    def config_in(self, commit: str | None, where: str = "as committed") -> Config:
        blob = self._repo.at(commit, self.settings_path) if self._repo else None
        if not (self._repo and blob):
            return Config({})
        return parse_config(self._repo.read(blob, _LARGEST_SETTINGS), f"{self.settings_path} {where}")

    @cached_property
    def ledger_copies(self) -> LedgerCopies:
        return gather_ledger(self._root, self.base, self._trailset.ledger_file, self._warn)

    @cached_property
    def ledger(self) -> Ledger:
        return self.ledger_copies.ledger()

    @cached_property
    def ledger_rows_elsewhere(self) -> frozenset[str]:
        """The ids of the ledger's rows that bind this work tree, though its file lacks them."""
        return self.ledger_copies.elsewhere

    @property
    def signers(self) -> Signers | None:
        return self.ledger_copies.signatures.signers

    @property
    def trusts_branch_marks(self) -> bool:
        """Where signing is set up, only signed marks count at all."""
        return not self.has_base or self.config.trust_branch_marks or self.signers is not None

    def trusts(self, row: Row) -> bool:
        """Whether a watched row counts as watched. Rows can be forged, so a job that ran `verify` names its own."""
        return self._verified_rows is None or row.id in self._verified_rows

    @property
    def trusts_transcripts(self) -> bool:
        """Whether a recorded pass counts. Transcripts can be forged too."""
        return self._verified_rows is None
