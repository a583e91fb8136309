"""The tools of the MCP server. None approves or rejects, and none writes outside the project's trails."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from decisionlog.actions.answerable import for_the_agent
from decisionlog.actions.check import run_check
from decisionlog.actions.context import gather
from decisionlog.actions.decide import LedgerService
from decisionlog.actions.log import ask_warnings, log, repeat_warnings
from decisionlog.actions.resolve import open_decision_warning, resolve_in_trail
from decisionlog.config import read_config
from decisionlog.errors import InputError
from decisionlog.ledger.recall import recall
from decisionlog.ledger.search import search
from decisionlog.ledger.similarity.models.loader import models_for
from decisionlog.render.agent_context import render
from decisionlog.render.conflict_messages import contradiction_message, resurfaced_message
from decisionlog.render.data.objects import finding_data, recalled_data, row_data, verdict_data
from decisionlog.review.finding import Finding
from decisionlog.review.review import Review
from decisionlog.trail.append import handing_back
from decisionlog.trail.cells import decode, encode
from decisionlog.trail.load import find_row, load_trailset, trails_in
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths, is_path
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import Row, field
from decisionlog.trail.times import now
from decisionlog.trail.trailset import TrailSet
from decisionlog.trail.trees import read_everywhere

Data = dict[str, object]
_MOST_RESULTS = 100


class Tools:
    """The public methods are the tools, and their docstrings are what the agent reads."""

    def __init__(self, root: ProjectPaths, agent: str | None, run: str | None, warn: Callable[[str], None]) -> None:
        self._root = root
        self._warn = warn
        # The stamps that this server puts on its rows. It sees only rows that have them.
        self._scope = {name: value.strip() for name, value in (("agent", agent), ("run", run)) if value}
        self._models = models_for(read_config(root.config), warn)

    def log_decision(
        self,
        trail: str,
        phase: str,
        decision: str,
        why: str,
        evidence: str = "",
        result: str = "",
        alternatives: list[str] | None = None,
        confidence: float | str | None = None,
        type: str | None = None,
        tags: list[str] | None = None,
        supersedes: str | None = None,
        outcome: Outcome | None = None,
        ask: int | list[int] | None = None,
    ) -> Data:
        """Log a fork, checkpoint, reversal or blocker. `trail` is the task's short name. `evidence` is a
        pointer such as src/db.py:40 or commit 3a9f1c2. `supersedes` is the id of a row that this replaces.
        `outcome` says how it went, so that nobody guesses from `result`. Set `type` to "shortcut" if you loosened,
        skipped or bypassed something. `ask` numbers the brief's asks that this answers; cite a test in `evidence`."""
        cells = [phase, decision, why, evidence, result]
        facts: Data = {"alt": alternatives, "confidence": confidence, "type": type, "tags": tags}
        facts |= {"outcome": outcome, "ask": ask}
        with handing_back(cells):
            path = self._trail(trail)
            if supersedes:
                facts["supersedes"] = self._row(self._trailset(), supersedes).id
        written = log(self._root, path, cells, facts | self._stamps(path, phase, decision))
        warnings = repeat_warnings(self._root, decision, result) + ask_warnings(self._root, written)
        return row_data(written.row(self._root)) | ({"warnings": warnings} if warnings else {})

    def propose_decision(
        self,
        trail: str,
        phase: str,
        decision: str,
        why: str,
        evidence: str = "",
        alternatives: list[str] | None = None,
        confidence: float | str | None = None,
        type: str | None = None,
        tags: list[str] | None = None,
    ) -> Data:
        """Put a decision to a person. It is not approved until they say so. A proposal that repeats a
        do-not-resurface rejection is refused."""
        service = LedgerService(self._root, self._trailset(), self._warn)
        service.models = self._models  # kept, as loading them takes seconds
        facts = {"alt": alternatives, "confidence": confidence, "type": type, "tags": tags}
        path = self._trail(trail)
        proposal = service.propose(path, [phase, decision, why, evidence], facts | self._stamps(path, phase, decision))
        if proposal.blocker:
            raise InputError(resurfaced_message(proposal.blocker))
        warnings = [resurfaced_message(match) for match in proposal.resurfaced]
        warnings += [contradiction_message(decision, proposal.written.id, other) for other in proposal.contradictions]
        return row_data(proposal.written.row(self._root)) | {"warnings": warnings}

    def record_outcome(
        self,
        row: str,
        result: str,
        why: str = "",
        evidence: str = "",
        rating: Literal["good", "neutral", "bad"] | None = None,
        outcome: Outcome | None = None,
        ask: int | list[int] | None = None,
    ) -> Data:
        """Say how a logged decision turned out. `row` is its id. Give `outcome`, so that nobody guesses it from
        `result`. A decision that a person approved stays open until they close it. `ask` is as in log_decision."""
        trailset = self._trailset()
        target = self._row(trailset, row)
        path = self._trail(target.trail)
        given = {"rating": rating, "outcome": outcome, "ask": ask, **self._stamps(path, target.phase, target.decision)}
        written = resolve_in_trail(self._root, trailset, target, result, why, evidence, given)
        how_to_close = f"Only a person closes it, with `declog resolve {target.id} RESULT --yes`."
        warning = open_decision_warning(self._root, trailset, target, how_to_close)
        warnings = ([warning] if warning else []) + ask_warnings(self._root, written)
        return row_data(written.row(self._root)) | {"warnings": warnings}

    def search_decisions(self, query: str, limit: int = 20) -> Data:
        """Find rows by keyword, newest last. Takes AND, OR and "quoted phrases"."""
        found = search(self._readable(self._everywhere()), query)
        newest = found[-_bounded(limit) :]
        return {"matches": len(found), "rows": [row_data(row) for row in newest]}

    def recall_decisions(self, query: str, k: int = 5) -> Data:
        """The past decisions most like a question, with how each turned out and whether it was rejected."""
        trailset = self._everywhere()
        found = recall(self._root, trailset, self._readable(trailset), query, _bounded(k), self._models)
        return {"rows": [recalled_data(row) for row in found]}

    def get_context(self, task: str | None = None, last: int | None = None) -> str:
        """The brief's numbered asks, and what is approved, rejected, guarded, flagged and overdue. Call it first.
        With `task`, also that trail's last rows."""
        task = task or os.environ.get("DECLOG_TASK")
        name = task and self._root.name(self._root.path / self._trail(task))
        return render(gather(self._root, name, last, now(), self._in_scope))

    def check(self, trail: str | None = None, base: str | None = None) -> Data:
        """The verdict that a reviewer will get, and what stands in its way. Call it before you hand back. `base` is
        the branch that the work will be merged into. Without either, other worktrees count too. Nothing is run.
        `unproven` says which changes need a test."""
        names = [self._trail(trail)] if trail else []
        with run_check(names, base, self._warn, root=self._root) as everything:
            result = self._visible(everything)
            result.others = [self._visible(other) for other in everything.others if self._has_own_rows(other)]
            findings = result.everywhere()
            verdict = verdict_data(result.verdict)
            if self._scope:
                verdict["reasons"] = [finding.reason for finding in findings if finding.awaits_answer]
            data: Data = {"verdict": verdict, "findings": [finding_data(each) for each in findings[:_MOST_RESULTS]]}
            unproven = [for_the_agent(each).text for each in findings if each.is_withholding_note]
            return data | ({"unproven": unproven[:_MOST_RESULTS]} if unproven else {})

    def _visible(self, result: Review) -> Review:
        """A scoped server gives no other agent's rows away, not even in a finding's words."""
        own = [finding for finding in result.found if self._may_see(result.project.trailset, finding)]
        return Review(result.project, own, result.facts)

    def _has_own_rows(self, result: Review) -> bool:
        return any(self._in_scope(row) for run in result.runs for row in run.rows)

    def _may_see(self, trailset: TrailSet, finding: Finding) -> bool:
        if not self._scope or finding.path:
            return True
        rows = [row for id in finding.rows for row in trailset.find(id)]
        return bool(rows) and all(map(self._in_scope, rows))

    def _trailset(self) -> TrailSet:
        return load_trailset(self._root)

    def _everywhere(self) -> TrailSet:
        _, trailset = read_everywhere(self._root)
        return trailset

    def _stamps(self, path: str, phase: str, decision: str) -> dict[str, str]:
        """A row supersedes one with the same phase and decision. Where that is another agent's, `scope` prevents it."""
        if not (self._scope and os.path.isfile(path)):
            return self._scope
        subject = decode(encode(phase)), decode(encode(decision))
        same = (row for row in read_trail(Path(path), path).rows if (row.phase, row.decision) == subject)
        if all(map(self._in_scope, same)):
            return self._scope
        return self._scope | {"scope": ", ".join(self._scope)}

    def _in_scope(self, row: Row) -> bool:
        return all(field(row, name) == value for name, value in self._scope.items())

    def _readable(self, trailset: TrailSet) -> list[Row]:
        return [row for row in trailset.everything if self._in_scope(row) or trailset.kind(row.trail) == "ledger"]

    def _trail(self, trail: str) -> str:
        """The trail's real path. One that `..` or a link takes outside the project's trails is refused."""
        root = self._root
        path = (root.path / trail if is_path(trail) else root.to_write(trail)).resolve()
        in_audit = path.parent == root.audit.resolve() and path.suffix.lower() == ".tsv"
        if not (in_audit or path in (root.path / name for name in LOOSE_TRAILS)):
            raise InputError(f"{trail!r} is not one of this project's trails. Give a short name, such as 'my-task'.")
        return str(path)

    def _row(self, trailset: TrailSet, ref: str) -> Row:
        """The row that a ROW argument names, among this server's own rows. An error gives no other row away."""

        def visible(row: Row) -> bool:
            return self._in_scope(row) and trailset.kind(row.trail) == "trail"

        for trail in trails_in(ref):
            self._trail(trail)  # refuses a trail outside the project
        return find_row(self._root, trailset, ref, visible=visible)


def _bounded(number: int) -> int:
    return max(1, min(number, _MOST_RESULTS))
