"""A project as one branch has it: its paths, repository, trails and journal, and the runs that they add up to."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property

from decisionlog.config import Config
from decisionlog.git.repo import NoRepo, Repo, UnreadableRepo
from decisionlog.ledger.marks import Marks
from decisionlog.ledger.similarity.models.loader import Models, models_for
from decisionlog.run.admissions.shortcuts import Admission, admissions_among
from decisionlog.run.asks import Asks
from decisionlog.run.cited_logs import CitedLogs
from decisionlog.run.diff import Diff
from decisionlog.run.edited_rows import RowEdits
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.executions import Executions
from decisionlog.run.failures import Failures
from decisionlog.run.final_code import FinalCodeJudge
from decisionlog.run.guard_breaches import GuardBreaches
from decisionlog.run.losses import Loss, journal_losses
from decisionlog.run.marked_rows import marked_rows
from decisionlog.run.proof import Proof, Proofs
from decisionlog.run.recorded_claims import RecordedClaims
from decisionlog.run.recorded_edits import RecordedEdits
from decisionlog.run.runs import Run, Runs
from decisionlog.run.scope import Scope
from decisionlog.run.stories import TrailStories
from decisionlog.run.timeline import Timeline, TranscriptSources
from decisionlog.trail.journalled import JournalledTrail, journalled_trails
from decisionlog.trail.packages import records_of
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, output_of
from decisionlog.trail.trees import LoadedTree


class Project:
    """Each part is built when first needed, from the parts that its property names. The caller closes it."""

    def __init__(
        self,
        loaded: LoadedTree,
        now: datetime,
        base: str | None = None,
        *,
        warn: Callable[[str], None] = lambda message: None,
        transcripts: Sequence[str] = (),
    ) -> None:
        self.tree = loaded.tree
        self.root = loaded.tree.root
        self.trailset = loaded.trailset
        self.now = now
        self.warn = warn
        self.transcript_names = transcripts  # files, or "auto"
        self.repo: Repo | None = None
        self.no_git = ""  # why git cannot be asked
        self.git_remedy = ""  # what to do about it, if there is a repository that cannot be read
        try:
            self.repo = Repo(self.root.path, self.tree.branch)
        except UnreadableRepo as reason:
            self.no_git = str(reason)
            self.git_remedy = reason.remedy
        except NoRepo as reason:
            self.no_git = str(reason)
        self.scope = Scope(loaded, self.repo, base, warn, is_unreadable=bool(self.git_remedy))
        # The rules skip these runs, unless a fault outlives its run. Set it before any rule runs.
        self.set_aside: frozenset[Run] = frozenset()

    def close(self) -> None:
        if self.repo:
            self.repo.close()
        if "resolver" in vars(self):
            self.resolver.paths.submodules.close()

    @cached_property
    def journal(self) -> list[JournalledTrail]:
        return journalled_trails(self.root)

    @cached_property
    def resolver(self) -> EvidenceResolver:
        return EvidenceResolver(self.root, self.repo, self.no_git, self.scope.history)

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.trailset, self.scope.signers)

    @cached_property
    def models(self) -> Models:
        return models_for(self.scope.config, self.warn)

    @cached_property
    def pending(self) -> list[Row]:
        """The proposals that wait for a person."""
        return self.scope.ledger.pending(row for trail in self.trailset.work for row in trail.rows)

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.trailset, self.scope, self.resolver, self.journal)

    @cached_property
    def judged_runs(self) -> list[Run]:
        return [run for run in self.runs.checked if run not in self.set_aside]

    @cached_property
    def trails(self) -> list[Trail]:
        """The trails of work that are being checked, without those whose runs are all set aside."""
        skipped = {run.trail for run in self.set_aside} - {run.trail for run in self.judged_runs}
        return [trail for trail in self.runs.trails if trail.name not in skipped]

    @cached_property
    def diffs(self) -> list[Diff]:
        """Those that the rules judge."""
        return self.runs.diffs_for(self.judged_runs)

    @property
    def trails_and_ledger(self) -> list[Trail]:
        return [*self.trails, self.trailset.ledger_file]

    def in_scope(self, row: Row) -> bool:
        return self.runs.covers(row)

    def rows(self, trail: Trail) -> list[Row]:
        """A trail's rows that are in scope."""
        return self.runs.rows_of(trail)

    def standing_rows(self, trail: Trail) -> list[Row]:
        """A trail's rows that are in scope, and that no later row supersedes or resolves."""
        return [row for row in self.rows(trail) if row.state == "standing"]

    @cached_property
    def gate(self) -> Config:
        """The settings that the gate is read from."""
        return self.scope.gate_settings(lambda: self.runs.diffs[-1].paths_by_commit if self.runs.diffs else {})

    @cached_property
    def executions(self) -> Executions:
        return Executions(self.runs, self.resolver, self.journal, self.gate.commands)

    @cached_property
    def transcripts(self) -> TranscriptSources:
        return TranscriptSources(self.root, self.transcript_names, self.scope.config.auto, self.runs, self.warn)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.transcripts, self.runs, self.scope.config.commands)

    @cached_property
    def recorded_edits(self) -> RecordedEdits:
        return RecordedEdits(self.timeline, self.resolver)

    @cached_property
    def recorded_claims(self) -> RecordedClaims:
        return RecordedClaims(self.timeline, self.recorded_edits, self.runs)

    @cached_property
    def cited_logs(self) -> CitedLogs:
        return CitedLogs(self.resolver)

    @cached_property
    def failures(self) -> Failures:
        return Failures(self.executions, self.timeline, self.runs, self.scope)

    @cached_property
    def final_code(self) -> FinalCodeJudge:
        return FinalCodeJudge(self.executions, self.recorded_edits, self.runs, self.scope, self._lacks_history)

    @cached_property
    def proofs(self) -> Proofs:
        return Proofs(self.runs, self.executions, self.scope)

    @cached_property
    def asks(self) -> Asks:
        return Asks(self.runs, self.executions, self.resolver, self.scope, self.proofs)

    @property
    def needs_proof(self) -> bool:
        """Until the gate passes on the final code, there is no point in asking."""
        return self.gate.proof.minutes > 0 and self.final_code.of(()).passes

    @property
    def proofs_in_force(self) -> list[Proof]:
        return list(map(self.proofs.of, self.diffs)) if self.needs_proof else []

    @cached_property
    def stories(self) -> dict[str, TrailStories]:
        return {trail.name: TrailStories(self.trailset, trail, self.in_scope) for trail in self.trails}

    @cached_property
    def marked_rows(self) -> dict[Row, str]:
        return marked_rows(self.marks, self.stories)

    @cached_property
    def admissions(self) -> dict[Row, Admission | None]:
        return admissions_among(row for trail in self.trails for row in self.rows(trail))

    @cached_property
    def losses(self) -> list[Loss]:
        return journal_losses(self.journal, self.resolver, self.scope, self.runs)

    @cached_property
    def row_edits(self) -> RowEdits:
        return RowEdits(self.resolver, self.marks, self.losses, self.in_scope)

    @cached_property
    def guard_breaches(self) -> GuardBreaches:
        return GuardBreaches(self.scope, self.diffs, self.now.date())

    @cached_property
    def unfetched(self) -> list[str]:
        """The trails, changed files and settings of which a partial clone has left a version on its remote."""
        repo = self.repo
        if not (repo and repo.partial):
            return []
        paths = sorted(self.scope.history.unfetched)
        for diff in self.runs.diffs:
            paths += sorted(diff.unfetched)
        if any(repo.unfetched_at(tip, self.scope.settings_path) for tip in self.scope.base.tips):
            paths.append(self.scope.settings_path)
        return list(dict.fromkeys(paths))

    @property
    def _lacks_history(self) -> tuple[str, bool]:
        """Why there is no final code to judge, if there is none, and whether a partial clone hides some of it."""
        is_missing = not self.runs.diffs or (self.repo and self.repo.shallow)
        return (self.no_git or "its history is not here") if is_missing else "", bool(self.unfetched)

    def kept_output(self, row: Row) -> str | None:
        """The path of the output that `declog exec` kept for this row."""
        if "sha256" not in row.fields:
            return None
        path = self.resolver.paths.normalize(output_of(row))
        folder = self.root.name(records_of(self.root, row.trail, path).output)
        if path.startswith(f"{folder}/") and ".." not in path.split("/"):
            return path
        return None
