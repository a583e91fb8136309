"""How each ask of a run's brief stands: what its check did, which rows answer it, and what their tests prove."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from decisionlog.readers.brief import Ask, Brief
from decisionlog.regex import Regex
from decisionlog.run.briefs import recorded_brief
from decisionlog.run.diff import Diff, file_key
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.executions import Executions, as_watched
from decisionlog.run.proof import CitedTest, Proofs, tests_cited, tests_named
from decisionlog.run.runs import Run, Runs
from decisionlog.run.scope import Scope
from decisionlog.text import code, quote
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.exec_result import read_result
from decisionlog.trail.row import Row, field, field_items, is_agents_brief, is_proposal, is_watched
from decisionlog.trail.watched import CHECK_OF, PASS_ON_BASE

# "unchecked" is an ask whose check has not run to its end on the final code.
AskState = Literal["met", "failed", "shown", "claimed", "missing", "unchecked"]

_NAME = Regex(r"\w+")
_MOST_COMPARED = 20  # runs of one check, newest first


class JudgedAsk(NamedTuple):
    """One ask, and how it stands."""

    number: int
    text: str
    state: AskState
    evidence: str  # a clause that says why
    rows: Sequence[Row]  # those that answer it, then its check's
    key: str  # stays the same until the ask, its state or the code changes


class JudgedBrief(NamedTuple):
    """A run's brief, with each ask's state."""

    row: Row
    goal: str
    origin: str  # a sentence, where the brief may not be the reader's own or cannot be read
    asks: Sequence[JudgedAsk]


class Check(NamedTuple):
    """An ask's command, for `verify` to run."""

    brief_row: Row
    number: int
    command: str
    origin: str = ""  # as its brief's

    @property
    def name(self) -> str:
        """What its rows have in their `check-of` field."""
        return f"{self.brief_row.id}/{self.number}"


class Asks:
    """The briefs of a project's runs. Nothing is run here."""

    def __init__(
        self, runs: Runs, executions: Executions, resolver: EvidenceResolver, scope: Scope, proofs: Proofs
    ) -> None:
        self._runs = runs
        self._executions = executions
        self._resolver = resolver
        self._scope = scope
        self._proofs = proofs
        self._briefs: dict[Run, Brief | None] = {}
        self._judged: dict[Run, JudgedBrief] = {}

    def brief_of(self, run: Run) -> Brief | None:
        """An agent's own brief comes without its checks, so that nothing can run them."""
        if run not in self._briefs and run.brief_row:
            brief = recorded_brief(self._resolver, run.brief_row)
            if brief and is_agents_brief(run.brief_row):
                brief = brief._replace(asks=[Ask(ask.text) for ask in brief.asks])
            self._briefs[run] = brief
        return self._briefs.get(run)

    @cached_property
    def in_force(self) -> list[Run]:
        """The open runs that have a brief, and that left the final code."""
        runs = [run for run in self._runs.checked if run.brief_row and run.branch_status == "open" and run.is_on_head]
        return [run for run in runs if (diff := self._diff_of(run)) is None or not diff.end]

    def checks(self) -> list[Check]:
        return [
            Check(run.brief_row, number, ask.check, self._origin(run.brief_row))
            for run in self.in_force
            if run.brief_row and (brief := self.brief_of(run))
            for number, ask in enumerate(brief.asks, 1)
            if ask.check
        ]

    def citations(self) -> list[str]:
        """The texts in which the rows that answer an ask may cite a test."""
        asks = (ask for brief in self.of(self.in_force) for ask in brief.asks)
        return [_citation(row) for ask in asks for row in ask.rows if CHECK_OF not in row.fields]

    def of(self, runs: Sequence[Run]) -> list[JudgedBrief]:
        for run in runs:
            if run.brief_row and run not in self._judged:
                self._judged[run] = self._judge(run, run.brief_row)
        return [self._judged[run] for run in runs if run.brief_row]

    def _origin(self, row: Row) -> str:
        if is_agents_brief(row):
            return "This brief is the agent's own, so its checks are never run."
        if self._scope.has_base and self._scope.covers(row):
            return "This branch brought the brief, and anyone can write one."
        return ""

    def _diff_of(self, run: Run) -> Diff | None:
        """A run that changed nothing is judged on the final code."""
        return self._runs.diff_of(run) or next(reversed(self._runs.diffs), None)

    def _judge(self, run: Run, row: Row) -> JudgedBrief:
        goal = field(row, "goal")
        brief = self.brief_of(run)
        if brief is None:
            return JudgedBrief(row, goal, "The brief is not here as it was recorded, so its asks are not known.", [])
        diff = self._diff_of(run)
        answers = {number: self._answers(run, number) for number in range(1, len(brief.asks) + 1)}
        tests = self._proofs.of(diff).trials.cited if diff else ()
        cited = _cited_by_ask(brief, answers, tests)
        content = fingerprint(*map(file_key, diff.files.values())) if diff else ""
        asks = []
        for number, ask in enumerate(brief.asks, 1):
            rows = answers[number]
            if ask.check:
                check = Check(row, number, ask.check)
                ran = self._last_run(check, run, diff)
                state, evidence = self._by_check(check, ran)
                rows = [*rows, ran] if ran else rows
            else:
                state, evidence = _by_answers(number, rows, cited)
            key = fingerprint("ask", row.id, str(number), state, "" if state == "missing" else content)
            asks.append(JudgedAsk(number, ask.text, state, evidence, rows, key))
        return JudgedBrief(row, goal, self._origin(row), asks)

    def _answers(self, run: Run, number: int) -> list[Row]:
        """A row that closes or repeats an answer takes its place."""
        answers: list[Row] = []
        for row in (row for row in run.rows if row.supersedes or "ask" in row.fields):
            earlier = self._resolver.trailset.earlier(row)
            carries_on = any(other in answers and other.decision == row.decision for other in earlier)
            if str(number) in field_items(row, "ask") or carries_on:
                answers.append(row)
        kept = [row for row in answers if row.state != "superseded" and not is_proposal(row)]
        return [] if kept and kept[-1].outcome == "reverted" else kept

    def _last_run(self, check: Check, run: Run, diff: Diff | None) -> Row | None:
        """The check's newest row on exactly the run's final code. A merge brings in other code, and changes nothing."""
        rows = [row for row in self._verify_rows if field(row, CHECK_OF) == check.name and is_watched(row)]
        for row in reversed(rows[-_MOST_COMPARED:]):
            if run.branch_status == "merged":
                return row
            difference = self._executions.since(as_watched(row), diff) if diff else None
            if difference and difference.identical:
                return row
        return None

    def _by_check(self, check: Check, row: Row | None) -> tuple[AskState, str]:
        command = code(check.command)
        result = read_result(row.result) if row else None
        if row is None or result is None:
            return "unchecked", f"its check {command} has not run on the final code"
        if result.stopped:
            return "unchecked", f"its check {command} did not finish"
        if result.status or row.outcome == "fail":
            return "failed", f"{command} gave {quote(row.result)}"
        if row.outcome != "pass":
            return "unchecked", f"its check {command} tested nothing"
        if any(row.id in field_items(other, PASS_ON_BASE) for other in self._verify_rows):
            return "met", f"{command} passed, but it also passes on the base"
        return "met", f"{command} passed"

    @cached_property
    def _verify_rows(self) -> list[Row]:
        rows = (row for run in self._runs.all if run.is_here for row in run.rows)
        found = [row for row in rows if CHECK_OF in row.fields or PASS_ON_BASE in row.fields]
        return sorted(filter(self._scope.trusts, found), key=lambda row: row.ts)


def _citation(row: Row) -> str:
    return field(row, "command") if is_watched(row) else row.evidence


def _cited_by_ask(
    brief: Brief, answers: dict[int, list[Row]], tests: Sequence[CitedTest]
) -> dict[int, list[CitedTest]]:
    """A test that one ask names is not among those that another cites by their file."""
    texts = {
        number: "\n".join([brief.asks[number - 1].check, *map(_citation, rows)]) for number, rows in answers.items()
    }
    named = {number: tests_named(text, tests) for number, text in texts.items()}
    unnamed = [test for test in tests if not any(test in own for own in named.values())]
    cited = {number: named[number] or tests_cited(text, unnamed) for number, text in texts.items()}
    return {number: _most_apt_first(own, brief.asks[number - 1]) for number, own in cited.items()}


def _most_apt_first(tests: Sequence[CitedTest], ask: Ask) -> list[CitedTest]:
    """A cited file may also hold the tests of other work. Those that share a name with the ask speak for it."""
    words = set(_NAME.findall(ask.text))
    return sorted(tests, key=lambda test: words.isdisjoint(_NAME.findall(test.proves.partition(" (")[0])))


def _by_answers(number: int, rows: Sequence[Row], cited: dict[int, list[CitedTest]]) -> tuple[AskState, str]:
    if not rows:
        return "missing", "no row answers it"
    said = f"a row says {quote(rows[-1].decision)}"
    if rows[-1].outcome not in ("pass", "unknown"):
        return "claimed", f"{said}, with the result {quote(rows[-1].result)}"
    lack = "no test that it cites was seen to prove a change"
    for test in cited[number]:
        others = [other for other, tests in cited.items() if other != number and test in tests]
        if test.proves and not others:
            return "shown", f"{code(test.id)} fails without {test.proves}"
        if test.proves:
            lack = f"{code(test.id)} also serves ask {others[0]}"
    return "claimed", f"{said}, but {lack}"
