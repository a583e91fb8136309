"""The test logs that rows cite, each read as of its row."""

import posixpath
import re
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from typing import NamedTuple

from decisionlog.git.log import last_commit_of
from decisionlog.readers.commands.model import Summary
from decisionlog.readers.commands.output import read_output
from decisionlog.regex import Regex
from decisionlog.run.evidence.pointers import Pointer
from decisionlog.run.evidence.preview import read_committed, read_final
from decisionlog.run.evidence.resolver import Evidence, EvidenceResolver, pointers_of
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact

LARGEST_LOG = 16 * 1024 * 1024
_MOST_LOGS = 20  # for one row
_CLOCK_SLACK = timedelta(seconds=2)  # a row's time is cut to whole seconds
_PROMPT_COMMIT = timedelta(minutes=5)

_LOG_ENDINGS = (".log", ".out", ".output", ".stdout", ".stderr", ".tap", ".txt", ".xml")
# Files that may hold a runner's summary without being the record of a run.
_NOT_A_LOG = Regex(
    r"(?i)(?:^|/)_*(?:fixtures?|test_?data|samples?|examples?|snapshots?|golden|expected|cases)_*/"
    r"|(?:^|/)(?:docs?|src|tests?)/.*\.(?:txt|xml)$"
    r"|(?:^|[/._-])(?:readme|notes|changelog|sample|example|fixture|expected|golden)[^/]*$"
)
_BEFORE = (
    r"(?i)(?<![a-z])(?:before|baseline|base|red|repro\w*|pre-?fix|unfixed|old|original|was|previous\w*"
    r"|mutants?|mutation|mutated|reverted|without)(?![a-z])"
)


class CitedLog(NamedTuple):
    """A log that a row cites, and the test runner's summary in it."""

    path: str
    summary: Summary


class CitedLogs:
    """Finds the log that speaks for a row. Only files inside the project are read."""

    def __init__(self, resolver: EvidenceResolver) -> None:
        self._resolver = resolver
        self._summary = lru_cache(maxsize=4096)(self._read)
        self._last_commit = lru_cache(maxsize=4096)(last_commit_of)
        self._found: dict[Row, CitedLog | None] = {}

    def of(self, row: Row) -> CitedLog | None:
        """The cited log that shows how the row's tests ended, or None if there is none."""
        if not any(_is_log(pointer.target) for pointer in pointers_of(row)):
            return None
        if row not in self._found:
            self._found[row] = _deciding(self._logs(row))
        return self._found[row]

    def _logs(self, row: Row) -> list[CitedLog]:
        cited = [evidence for evidence in self._resolver.evidence(row) if _is_log(evidence.path)]
        logs = []
        for evidence in cited[:_MOST_LOGS]:
            if row.outcome == "pass" and _is_called_before(row, evidence.pointer):
                continue
            for path in evidence.matches[:_MOST_LOGS] or [evidence.path]:
                summary = self._summary(path, evidence.commit)
                if summary and summary.may_be_fixed:
                    continue  # a log of before and after neither backs a claim nor refutes it
                if summary and not self._may_be_overwritten(row, evidence._replace(path=path)):
                    logs.append(CitedLog(path, summary))
        return logs

    def _read(self, path: str, commit: str | None) -> Summary | None:
        repo = self._resolver.repo
        if repo and commit:
            data = read_committed(repo, commit, path, LARGEST_LOG)
        else:
            data = read_final(self._resolver, path, LARGEST_LOG)
        return read_output(data.decode("utf-8", "replace")) if data else None

    def _may_be_overwritten(self, row: Row, evidence: Evidence) -> bool:
        """Whether there is a sign that what was read comes from a run after the row."""
        if row.time and is_exact(row.ts):
            written = self._written(evidence)
            if written and written < row.time:
                return False
            if written and written > row.time + _CLOCK_SLACK:
                return True
            if self._replaced_in_git(row, evidence, row.time):
                return True
        return self._is_cited_again(row, evidence)

    def _written(self, evidence: Evidence) -> datetime | None:
        """When the version that was read was written, if the file on disk still tells."""
        if evidence.status == "changed" or (self._resolver.repo and not self._resolver.repo.is_checked_out):
            return None
        try:
            modified = datetime.fromtimestamp((self._resolver.root.path / evidence.path).stat().st_mtime, UTC)
        except OSError:
            return None
        repo = self._resolver.repo
        if repo and evidence.path in repo.tracked and evidence.path not in repo.dirty:
            commit = self._last_commit(repo, evidence.path)
            if commit is None or modified > commit.committed + _CLOCK_SLACK:
                return None  # the time of a checkout
        return modified

    def _replaced_in_git(self, row: Row, evidence: Evidence, time: datetime) -> bool:
        """Whether git held another version of the log for a while after this time."""
        repo = self._resolver.repo
        if repo is None:
            return False
        then = repo.at(self._resolver.commit_as_of(row, time + _PROMPT_COMMIT), evidence.path)
        return then is not None and then != repo.at(evidence.commit or repo.head, evidence.path)

    def _is_cited_again(self, row: Row, evidence: Evidence) -> bool:
        """Whether the next row that cites this file leads to the same contents, which may then be that row's."""
        later = self._next_to_cite.get((row, posixpath.basename(evidence.path)))
        if later is None:
            return False
        summary = self._summary(evidence.path, evidence.commit)
        again = [other for other in self._resolver.evidence(later) if other.path == evidence.path]
        return any(self._summary(other.path, other.commit) == summary for other in again)

    @cached_property
    def _next_to_cite(self) -> dict[tuple[Row, str], Row]:
        """For a row and the name of a log that it cites, the next row of any trail to cite that name."""
        rows = sorted(self._resolver.trailset.rows, key=lambda row: row.time.timestamp() if row.time else 0)
        last: dict[str, Row] = {}
        following = {}
        for row in rows:
            names = {posixpath.basename(pointer.target) for pointer in pointers_of(row) if _is_log(pointer.target)}
            for name in names:
                if name in last:
                    following[last[name], name] = row
                last[name] = row
        return following


def _is_log(path: str) -> bool:
    return path.lower().endswith(_LOG_ENDINGS) and not _NOT_A_LOG.search(path)


def _is_called_before(row: Row, pointer: Pointer) -> bool:
    """Whether the log's name, or a word beside it, says that it shows the state before the row's work."""
    words_after = re.match(r"[^;,.]{0,40}(?=[;,]|$)", row.evidence.partition(pointer.text)[2])
    words_before = pointer.lead.rpartition(".")[2]  # anything before a dot is about another file
    beside = f"{words_before} {pointer.target} {words_after[0] if words_after else ''}"
    return re.search(_BEFORE, beside) is not None


def _deciding(logs: list[CitedLog]) -> CitedLog | None:
    """The last red log that no green one answers; else the last green one; else the last."""
    green = [log for log in logs if log.summary.outcome == "pass"]
    answered = {log.summary.runner for log in green}
    red = [log for log in logs if log.summary.failed and log.summary.runner not in answered]
    candidates = red or green or logs
    return candidates[-1] if candidates else None
