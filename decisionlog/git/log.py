"""A repository's commits, and what each one changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from decisionlog.git.repo import Repo

_FORMAT = "--format=%H%x00%at%x00%ct%x00%an%x00%ae%x00%P%x00%s"
RAW_FORMAT = ("--raw", "--no-abbrev", "--no-renames", "--root", "-z", "--format=%x01%H %P")
_FIELDS = 7  # in _FORMAT
_MOST_COMMITS = "--max-count=50000"
MOST_IN_RANGE = 5000
_LATEST_SECOND = 2**37  # git accepts dates that datetime cannot hold


class Commit(NamedTuple):
    """A commit's id, dates, author, parents and subject line."""

    sha: str
    authored: datetime
    committed: datetime
    author: str
    email: str
    parents: tuple[str, ...]
    subject: str


class Change(NamedTuple):
    """One file between a commit and one of its parents. A side is None where the file is absent."""

    commit: str
    merge: bool
    path: str
    old: str | None
    new: str | None
    mode: str = ""  # of the new side


def commits(repo: "Repo", *selection: str, paths: Sequence[str] = ()) -> list[Commit]:
    """The commits that these `git log` arguments select, oldest first."""
    if not repo.head:
        return []
    return _commits(repo.run("--literal-pathspecs", "log", "-z", "--reverse", _FORMAT, *selection, "--", *paths))


def non_merge_commits(repo: "Repo", after: str | None = None) -> list[Commit]:
    """HEAD's history without merges, oldest first. With `after`, only what that commit does not have."""
    if after is None:
        return [commit for commit in repo.ancestry.commits if len(commit.parents) < 2]
    return commits(repo, "--no-merges", _MOST_COMMITS, f"{after}..{repo.tip}")


def commits_between(repo: "Repo", start: str, end: str) -> list[Commit]:
    """The newest 5,000 commits in `start..end`, parents before children."""
    return commits(repo, "--topo-order", f"--max-count={MOST_IN_RANGE}", f"{start}..{end}")


def recent_history(repo: "Repo") -> list[Commit]:
    """The newest commits of HEAD and of every branch, parents before children."""
    return commits(repo, "--topo-order", _MOST_COMMITS, "HEAD", "--branches", "--remotes")


def last_commit_of(repo: "Repo", path: str) -> Commit | None:
    """The newest commit that changed this file."""
    found = commits(repo, "-1", repo.tip, paths=[path])
    return found[0] if found else None


def commits_touching(repo: "Repo", tip: str, path: str) -> list[str]:
    """On every side of a merge, even one whose version the merge dropped."""
    return repo.ask("rev-list", "--full-history", tip, "--", f":(literal){path}").split()


def last_commit_by(repo: "Repo", tip: str, time: datetime) -> str | None:
    """Where the branch stood at this time. A commit that follows a later one is later too, whatever its date."""
    last = None
    for line in repo.ask("rev-list", "--first-parent", "--reverse", "--timestamp", tip).splitlines():
        seconds, commit = line.split()
        if int(seconds) > time.timestamp():
            break
        last = commit
    return last


def describe(repo: "Repo", shas: Iterable[str]) -> dict[str, Commit]:
    """The commits with these ids, by id."""
    lines = [f"{sha}\n" for sha in set(shas)]
    if not lines:
        return {}
    text = repo.run("log", "-z", "--no-walk", "--stdin", _FORMAT, lines=lines)
    return {commit.sha: commit for commit in _commits(text)}


def last_changed(repo: "Repo", since: datetime, *selection: str) -> dict[str, datetime]:
    """For each file that the selected commits changed since then, the date of the latest."""
    options = ("--name-only", "--no-renames", "--root", "-z", "--format=%x01%ct")
    text = repo.run("log", *options, f"--max-age={max(int(since.timestamp()), 0)}", *selection, "--")
    found: dict[str, datetime] = {}
    time = since
    for part in text.split("\0"):
        part = part.removeprefix("\n")
        if part.startswith("\x01"):
            time = _time(part[1:])
        elif part:
            found[part] = max(time, found.get(part, time))
    return found


def file_changes(repo: "Repo", suffix: str, paths: Iterable[str]) -> list[Change]:
    """Every change to these paths and to files with this suffix, in any letter case.

    Parents come before children, and a merge is compared with each of its parents.
    """
    if not repo.head:
        return []
    walk = ("--full-history", "--topo-order", "--reverse", "-m")
    text = repo.run("log", *walk, *RAW_FORMAT, repo.tip, "--", *_pathspecs(suffix, paths))
    return list(parse_changes(text))


def _pathspecs(suffix: str, paths: Iterable[str]) -> list[str]:
    others = [path for path in paths if not path.lower().endswith(suffix)]
    return [f":(icase)*{suffix}", *(f":(literal){path}" for path in others)]


def _commits(text: str) -> list[Commit]:
    parts = text.split("\0")
    found = []
    for start in range(0, len(parts) - _FIELDS + 1, _FIELDS):
        sha, authored, committed, author, email, parents, subject = parts[start : start + _FIELDS]
        found.append(Commit(sha, _time(authored), _time(committed), author, email, tuple(parents.split()), subject))
    return found


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds or 0), _LATEST_SECOND), UTC)


def between(repo: "Repo", start: str, end: str) -> list[Change]:
    """Each file that differs between two commits. A moved file is a deletion and an addition."""
    options = ("-r", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "-z")
    return list(parse_changes(repo.run("diff-tree", *options, start, end, "--")))


def parse_changes(text: str) -> Iterator[Change]:
    parts = iter(text.split("\0"))
    commit = ""
    parents: list[str] = []
    for part in parts:
        part = part.lstrip("\n")
        if part.startswith("\x01"):
            commit, *parents = part[1:].split()
        elif part.startswith(":"):
            _, mode, old, new, *_ = part.split()
            path = next(parts)
            yield Change(commit, len(parents) > 1, path, _blob_or_none(old), _blob_or_none(new), mode)


def _blob_or_none(sha: str) -> str | None:
    """Git writes an id of zeros for a file that is absent."""
    return sha if sha.strip("0") else None


class CommitChanges:
    """Remembers what commits changed, so that many runs can share one call to git."""

    def __init__(self, repo: "Repo") -> None:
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


def _made_by(repo: "Repo", shas: Sequence[str]) -> list[Change]:
    """What each of these commits changed, in the order given."""
    if not shas:
        return []
    text = repo.run("log", "--no-walk=unsorted", "--stdin", *RAW_FORMAT, lines=(f"{sha}\n" for sha in shas))
    return list(parse_changes(text))


def lines_changed(repo: "Repo", shas: Sequence[str]) -> Counter[str]:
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


def branch_tip(repo: "Repo", branch: str) -> str | None:
    """None if there is no such local branch."""
    if not (branch and branch.isprintable()):
        return None
    tip = repo.lookup(f"refs/heads/{branch}")
    return tip.sha if tip else None


def changes_anywhere(
    repo: "Repo", suffix: str, paths: Iterable[str], *, with_reflogs: bool = False
) -> Iterator[Change]:
    """Every change to these paths and to files with this suffix, on any branch, tag or HEAD. Stashes are left out."""
    starts = ["--exclude=refs/stash", "--all"]
    if with_reflogs:
        starts.append("--reflog")
    return parse_changes(
        repo.ask("log", "--full-history", "-m", *RAW_FORMAT, *starts, "--", *_pathspecs(suffix, paths))
    )
