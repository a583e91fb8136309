"""Web addresses for rows and evidence, pinned to commits so that they never drift."""

from typing import Protocol

from decisionlog.redaction import mask
from decisionlog.regex import Regex
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.run.project import Project
from decisionlog.trail.row import Row

# No user name in it, which could pass for the host.
_WEB_ADDRESS = Regex(r"https?://[\w.:\[\]-]+(?:[/?#]\S*)?")


def is_web_address(url: str) -> bool:
    return len(url) <= 2000 and url.isprintable() and bool(_WEB_ADDRESS.fullmatch(url)) and mask(url) == url


class RepoUrls(Protocol):
    """How one host spells the addresses of a repository's pages. Commits are given by their full ids."""

    def commit(self, sha: str) -> str: ...

    def compare(self, first: str, last: str) -> str: ...

    def pull_request(self, number: str) -> str: ...

    def numbered(self, number: str) -> str:
        """Where a bare `#12` leads."""

    def folder(self, commit: str, path: str) -> str: ...

    def file(self, commit: str, path: str, lines: tuple[int, int] | None) -> str: ...


class Permalinks:
    """Chooses what a row or a piece of evidence links to. Where nothing matches it, the address is empty.

    `merged_head` is a pull request's head, where HEAD is the temporary commit that merges it. No link leads to that.
    """

    def __init__(self, project: Project, urls: RepoUrls | None, merged_head: str = "") -> None:
        self._repo = project.repo
        self.urls = urls
        head = project.repo.head if project.repo else None
        self._temporary = head if merged_head else None
        self.head = merged_head or head or ""  # what the report says that it was checked at

    def commit(self, sha: str) -> str:
        return self.urls.commit(self._lasting(sha)) if self.urls else ""

    def line(self, trail: str, line: int) -> str:
        """Line 0 stands for the whole file."""
        lines = (line, line) if line else None
        return self._file(self._head_with(trail), trail, lines)

    def row(self, row: Row) -> str:
        return self.line(row.trail, row.line)

    def evidence(self, evidence: Evidence) -> str:
        pointer = evidence.pointer
        if pointer.kind == "url":
            return pointer.target if is_web_address(pointer.target) else ""
        if not self.urls or evidence.status in ("missing", "local"):
            return ""
        if pointer.kind == "pr":
            return self.urls.pull_request(pointer.target) if pointer.sure else self.urls.numbered(pointer.target)
        if pointer.kind == "commit" and evidence.commit:
            if evidence.range_start:
                return self.urls.compare(evidence.range_start, self._lasting(evidence.commit))
            return self.commit(evidence.commit)
        path = evidence.matches[0] if evidence.matches else evidence.path
        if not path:
            return ""
        return self._file(evidence.commit or self._head_with(path), path, next(iter(pointer.lines), None))

    def _lasting(self, commit: str) -> str:
        return self.head if commit == self._temporary else commit

    def _head_with(self, path: str) -> str | None:
        """The last commit, unless the file has changed since: a link must show what was checked on disk."""
        if self._repo and path not in self._repo.dirty:
            return self._repo.head
        return None

    def _file(self, commit: str | None, path: str, lines: tuple[int, int] | None) -> str:
        if not (self._repo and self.urls and commit):
            return ""
        entry = self._repo.at(commit, path)
        if entry is None or mask(path) != path:
            return ""
        if commit == self._temporary:
            base = self._repo.first_parent(commit)
            sides = (side for side in (self.head, base) if side and self._repo.at(side, path) == entry)
            same = next(sides, None)
            if same is None and base:
                lines = None  # both sides changed the file, so its lines are numbered otherwise in each
            commit = same or self.head
        if entry.kind == "blob":
            return self.urls.file(commit, path, lines)
        return self.urls.folder(commit, path)
