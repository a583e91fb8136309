"""Web addresses for rows and evidence, pinned to commits so that they never drift."""

import re
from urllib.parse import quote

from decisionlog.checks.context import CheckContext
from decisionlog.evidence.resolver import Evidence
from decisionlog.redaction import find_secret
from decisionlog.trail.row import Row

# GitHub draws these, and has line anchors only in their plain view.
_RENDERED = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".tsv", ".csv", ".svg", ".ipynb")
# No user name in it, which could pass for the host.
_WEB_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(?:[/?#]\S*)?")


def is_web_address(url: str) -> bool:
    return len(url) <= 2000 and url.isprintable() and bool(_WEB_ADDRESS.fullmatch(url)) and not find_secret(url)


class Permalinks:
    """`home` is the repository's page. Where there is nothing true to link to, the address is empty."""

    def __init__(self, context: CheckContext, home: str = "") -> None:
        self._context, self._repo = context, context.repo
        self.home = home.rstrip("/")

    def commit(self, sha: str) -> str:
        return f"{self.home}/commit/{sha}" if self.home else ""

    def line(self, trail: str, line: int) -> str:
        return self._file(self._head_with(trail), trail, ((line, line),) if line else ())

    def row(self, row: Row) -> str:
        return self.line(row.trail, row.line)

    def evidence(self, found: Evidence) -> str:
        pointer = found.pointer
        if pointer.kind == "url":
            return pointer.target if is_web_address(pointer.target) else ""
        if not self.home or found.status in ("missing", "local"):
            return ""
        if pointer.kind == "pr":
            return f"{self.home}/pull/{pointer.target}"
        if pointer.kind == "commit" and found.commit and self._repo:
            start, dots, _ = pointer.text.partition("..")
            first = self._repo.commit(start) if dots else None
            last = self._repo.head if pointer.text.endswith("HEAD") else found.commit
            return f"{self.home}/compare/{first}...{last}" if first else self.commit(found.commit)
        path = found.matches[0] if found.matches else found.path
        return self._file(found.commit or self._head_with(path), path, pointer.lines) if path else ""

    def _head_with(self, path: str) -> str | None:
        """What was judged on disk can be linked only where the last commit holds the same."""
        return self._repo.head if self._repo and path not in self._repo.dirty else None

    def _file(self, commit: str | None, path: str, lines: tuple[tuple[int, int], ...]) -> str:
        entry = self._repo.at(commit, path) if self._repo and self.home else None
        if entry is None or find_secret(path):
            return ""
        url = f"{self.home}/{'blob' if entry.kind == 'blob' else 'tree'}/{commit}/{quote(path)}"
        if not lines or entry.kind != "blob":
            return url
        first, last = lines[0]
        view = "?plain=1" if path.lower().endswith(_RENDERED) else ""
        return f"{url}{view}#L{first}" + (f"-L{last}" if last > first else "")
