"""What single commits changed."""

from collections import Counter
from collections.abc import Iterable, Sequence

from decisionlog.git.log import RAW_FORMAT, Change, parse_changes
from decisionlog.git.repo import Repo


class CommitChanges:
    """Remembers what commits changed, so that many runs can share one call to git."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._known: dict[str, list[Change]] = {}

    def knows(self, sha: str) -> bool:
        return sha in self._known

    def learn(self, shas: Iterable[str]) -> None:
        new: dict[str, list[Change]] = {sha: [] for sha in shas if sha not in self._known}
        for change in _made_by(self._repo, list(new)):
            new[change.commit].append(change)
        self._known |= new

    def made_by(self, shas: Sequence[str]) -> list[Change]:
        self.learn(shas)
        return [change for sha in shas for change in self._known[sha]]

    def paths_of(self, shas: Sequence[str]) -> dict[str, list[str]]:
        self.learn(shas)
        return {sha: [change.path for change in self._known[sha]] for sha in shas}


def _made_by(repo: Repo, shas: Sequence[str]) -> list[Change]:
    """What each of these commits changed, in the order given."""
    if not shas:
        return []
    text = repo.run("log", "--no-walk=unsorted", "--stdin", *RAW_FORMAT, lines=(f"{sha}\n" for sha in shas))
    return list(parse_changes(text))


def lines_changed(repo: Repo, shas: Sequence[str]) -> Counter[str]:
    """How many lines each of these commits added and removed. A binary file has none."""
    counts: Counter[str] = Counter()
    if not shas:
        return counts
    options = ("--no-walk", "--stdin", "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv", "-z")
    text = repo.run("log", *options, "--format=%x01%H", lines=(f"{sha}\n" for sha in shas))
    commit = ""
    for part in text.split("\0"):
        if part.startswith("\x01"):
            commit = part[1:]
        else:
            counts[commit] += sum(int(number) for number in part.split()[:2] if number.isdecimal())
    return counts
