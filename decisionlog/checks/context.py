"""Everything that the rules look at, each part loaded when first needed."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from decisionlog.checks.other_branches import runs_of_other_branches
from decisionlog.config import Config, parse_config, read_config
from decisionlog.errors import InputError
from decisionlog.evidence.resolver import EvidenceResolver
from decisionlog.git.branches import DefaultBranch, current_branch, default_branch
from decisionlog.git.repo import NoRepo, Repo, UnreadableRepo
from decisionlog.history.trail_history import TrailHistory
from decisionlog.history.versions import ids_at
from decisionlog.ledger.model import Ledger
from decisionlog.ledger.sources import LedgerCopies, gather_ledger
from decisionlog.signing.signers import Signers
from decisionlog.similarity.models.loader import Models, models_for
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, field, output_of
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.marks import Marks
from decisionlog.trailset.packages import records_of
from decisionlog.trailset.trees import Tree

T = TypeVar("T")


class Base(NamedTuple):
    """Where the branch left the base that `--base` names."""

    commit: str
    since: frozenset[str]  # the branch's own commits
    ids: frozenset[str]  # the rows that were there before it
    exact: bool  # False where the clone lacks the merge base, and the base's tip stands in


class CheckContext:
    """Trails beside their repository. With `base_ref`, only what the branch did is in scope.

    Nor are the `repeated` rows, which are checked in another tree.
    """

    def __init__(
        self,
        root: ProjectPaths,
        trailset: TrailSet,
        now: datetime,
        base_ref: str | None = None,
        *,
        warn: Callable[[str], None] = lambda message: None,
        transcripts: Sequence[str] = (),
        tree: Tree | None = None,
        repeated: frozenset[str] = frozenset(),
    ) -> None:
        if base_ref == "":
            raise InputError("The base is empty, as an unset variable would leave it. Name a branch or commit.")
        self.root = root
        self.tree = tree or Tree(root)
        self._repeated = repeated
        self.trailset = trailset
        self.now = now
        self.base_ref = base_ref
        self.warn = warn
        self.transcript_names = transcripts  # files, or "auto"
        self.repo: Repo | None = None
        self.no_git = ""  # why git cannot be asked
        self.git_remedy = ""  # what to do about it, if there is a repository that cannot be read
        self._shared: dict[object, Any] = {}
        try:
            self.repo = Repo(root.path)
        except UnreadableRepo as reason:
            self.no_git = str(reason)
            self.git_remedy = reason.remedy
        except NoRepo as reason:
            self.no_git = str(reason)

    def close(self) -> None:
        if self.repo:
            self.repo.close()
        if "resolver" in vars(self):
            self.resolver.paths.submodules.close()

    def shared(self, work: Callable[["CheckContext"], T]) -> T:
        """The result of work that several rules need, done once."""
        if work not in self._shared:
            self._shared[work] = work(self)
        result: T = self._shared[work]
        return result

    @cached_property
    def base(self) -> Base | None:
        repo = self.repo
        if not (self.base_ref and repo and repo.head):
            return None
        tip = repo.revision(self.base_ref)
        if tip is None:
            if repo.shallow:
                return None
            raise InputError(f"The base {self.base_ref!r} names no commit here. Check it, or `git fetch` it.")
        fork = repo.merge_base(tip, repo.head)
        names = [name for name, trail in self.trailset.by_name.items() if not trail.is_skimmed]
        ids = ids_at(repo, [fork or tip], names)
        return Base(fork or tip, frozenset(repo.ids_between(tip, repo.head)), ids, bool(fork))

    @cached_property
    def config(self) -> Config:
        name = self.root.name(self.root.config)
        if self.base_ref and self.git_remedy:
            return Config({})  # the base's settings cannot be read, and the branch's must not stand in
        if not (self.base_ref and self.repo) or name.startswith("/"):
            return read_config(self.root.config)
        # A branch must not relax the rules that it is judged by, even where the base is out of reach.
        blob = self.repo.at(self.repo.revision(self.base_ref), name)
        if blob is None:
            return Config({})
        return parse_config(self.repo.read(blob, 2**20), f"{name} in {self.base_ref}")

    @cached_property
    def branch(self) -> str:
        """The branch that is checked out; empty if there is none."""
        return current_branch(self.repo) if self.repo else ""

    @cached_property
    def default_branch(self) -> DefaultBranch | None:
        return default_branch(self.repo) if self.repo else None

    @cached_property
    def history(self) -> TrailHistory:
        return TrailHistory(self.root, self.repo, self.trailset, self.base.since if self.base else None)

    @cached_property
    def resolver(self) -> EvidenceResolver:
        return EvidenceResolver(self.root, self.repo, self.no_git, self.history)

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.trailset, self.signers)

    @property
    def signers(self) -> Signers | None:
        return self.ledger_copies.signatures.signers

    @property
    def trusts_branch_marks(self) -> bool:
        """Where signing is set up, only signed marks count at all."""
        return not self.base_ref or self.config.trust_branch_marks or self.signers is not None

    @cached_property
    def ledger_copies(self) -> LedgerCopies:
        return gather_ledger(self.root, self.trailset.ledger_file, self.base_ref, self.warn)

    @cached_property
    def ledger(self) -> Ledger:
        return self.ledger_copies.ledger()

    @cached_property
    def ledger_rows_elsewhere(self) -> frozenset[str]:
        """The ids of the ledger's rows that bind this work tree, though its file lacks them."""
        return self.ledger_copies.elsewhere

    @cached_property
    def pending(self) -> list[Row]:
        """The proposals that wait for a person."""
        return self.ledger.pending(row for trail in self.trailset.work for row in trail.rows)

    @cached_property
    def models(self) -> Models:
        return models_for(self.config, self.warn)

    def in_scope(self, row: Row) -> bool:
        """Whether the row is the branch's own. Without a base, every row is, unless it is repeated."""
        if row.id in self._repeated:
            return False
        if row.trail not in self.trailset.by_name and row.id in self.ledger_rows_elsewhere:
            return False
        if self.base is None:
            return True
        if row.id in self._left_behind:
            return False
        added = self.history.added.get(row.id)
        return row.id not in self.base.ids and (added is None or added in self.base.since)

    @cached_property
    def _left_behind(self) -> set[str]:
        """The ids of the rows that were logged on other branches, and of the marks on them."""
        ids = {row.id for run in self.shared(runs_of_other_branches) for row in run.rows}
        return ids | {row.id for file in self.trailset.marks for row in file.rows if field(row, "for") in ids}

    def is_trusted(self, row: Row) -> bool:
        """Whether a watched row counts as watched. Rows can be forged, so a job that ran `verify` names its own."""
        return self._verified_rows is None or row.id in self._verified_rows

    @property
    def trusts_transcripts(self) -> bool:
        """Whether a recorded pass counts. Transcripts can be forged too."""
        return self._verified_rows is None

    @cached_property
    def _verified_rows(self) -> list[str] | None:
        ids = os.environ.get("DECLOG_VERIFIED_ROWS")
        return None if ids is None else ids.split()

    def rows(self, trail: Trail) -> list[Row]:
        """A trail's rows that are in scope."""
        if self.base is None and not self._repeated:
            return trail.rows
        return [row for row in trail.rows if self.in_scope(row)]

    def standing_rows(self, trail: Trail) -> list[Row]:
        """A trail's rows that are in scope, and that no later row supersedes or resolves."""
        return [row for row in self.rows(trail) if row.state == "standing"]

    @cached_property
    def trails(self) -> list[Trail]:
        """The trails of work that are being checked."""
        work = [trail for trail in self.trailset.trails if self.trailset.kind(trail.name) == "trail"]
        if self.base is None and not self._repeated:
            return work
        return [trail for trail in work if self.rows(trail)]

    @property
    def trails_and_ledger(self) -> list[Trail]:
        return [*self.trails, self.trailset.ledger_file]

    def kept_output(self, row: Row) -> str | None:
        """The path of the output that `declog exec` kept for this row."""
        if "sha256" not in row.fields:
            return None
        path = self.resolver.paths.normalize(output_of(row))
        folder = self.root.name(records_of(self.root, row.trail, path).output)
        if path.startswith(f"{folder}/") and ".." not in path.split("/"):
            return path
        return None
