"""Everything that the rules look at, each part loaded when first needed."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from decisionlog.config import Config, parse_config, read_config
from decisionlog.errors import InputError
from decisionlog.evidence.resolver import EvidenceResolver
from decisionlog.git.repo import NoRepo, Repo
from decisionlog.history.trail_history import TrailHistory
from decisionlog.history.versions import ids_at
from decisionlog.ledger.model import Ledger
from decisionlog.similarity.models.loader import Models
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.marks import Marks


class Base(NamedTuple):
    commit: str
    since: frozenset[str]  # the branch's own commits
    ids: frozenset[str]  # the rows that were there before it
    exact: bool  # False where the clone lacks the merge base, and the base's tip stands in


class CheckContext:
    """Trails beside their repository. With `base_ref`, only what the branch did counts."""

    def __init__(
        self,
        root: ProjectPaths,
        trailset: TrailSet,
        now: datetime,
        base_ref: str | None = None,
        *,
        warn: Callable[[str], None] = lambda message: None,
    ) -> None:
        if base_ref == "":
            raise InputError("The base is empty, as an unset variable would leave it. Name a branch or commit.")
        self.root, self.trailset, self.now, self.base_ref = root, trailset, now, base_ref
        self.warn = warn
        self.repo: Repo | None = None
        self.no_git = ""
        try:
            self.repo = Repo(root.path)
        except NoRepo as reason:
            self.no_git = str(reason)

    def close(self) -> None:
        if self.repo:
            self.repo.close()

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
        fork = repo.ask("merge-base", tip, repo.head).strip()
        ids = ids_at(repo, [fork or tip], self.trailset.by_name)
        return Base(fork or tip, frozenset(repo.run("rev-list", f"{tip}..{repo.head}").split()), ids, bool(fork))

    @cached_property
    def config(self) -> Config:
        name = self.root.name(self.root.config)
        if not (self.base_ref and self.repo) or name.startswith("/"):
            return read_config(self.root.config)
        # A branch must not relax the rules that it is judged by, even where the base is out of reach.
        blob = self.repo.at(self.repo.revision(self.base_ref), name)
        return parse_config(self.repo.read(blob, 2**20), f"{name} in {self.base_ref}") if blob else Config({})

    @cached_property
    def history(self) -> TrailHistory:
        return TrailHistory(self.root, self.repo, self.trailset, self.base.since if self.base else None)

    @cached_property
    def resolver(self) -> EvidenceResolver:
        return EvidenceResolver(self.root, self.repo, self.no_git, self.history)

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.trailset)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.trailset.ledger_file.rows)

    @cached_property
    def pending(self) -> list[Row]:
        return self.ledger.pending(row for trail in self.trailset.work for row in trail.rows)

    @cached_property
    def models(self) -> Models:
        return self.config.models(self.warn)

    def in_scope(self, row: Row) -> bool:
        """Whether the row is the branch's own. Without a base, every row is."""
        if self.base is None:
            return True
        added = self.history.added.get(row.id)
        return row.id not in self.base.ids and (added is None or added in self.base.since)

    def rows(self, trail: Trail) -> list[Row]:
        return [row for row in trail.rows if self.in_scope(row)] if self.base else trail.rows

    @cached_property
    def trails(self) -> list[Trail]:
        """The trails of work that are under review."""
        work = [trail for trail in self.trailset.trails if self.trailset.kind(trail.name) == "trail"]
        return [trail for trail in work if self.rows(trail)] if self.base else work
