"""A repository's objects and files."""

import os
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.errors import SystemFault
from decisionlog.git.launcher import Git
from decisionlog.git.log import CommitChanges
from decisionlog.git.objects import Object, ObjectStore, parse_header
from decisionlog.git.trees import ABSENT, SUBMODULE_MODE, changes_between, files_of, id_in
from decisionlog.git.work_tree import WorkTree
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from decisionlog.git.ancestry import Ancestry


_HEX = Regex("[0-9a-f]{4,64}")
_WORTH_A_PROCESS = 200  # lookups
_SMALL_OBJECT = 4096  # bytes; for a larger one, waiting for git is little of the cost
_MOST_READ_AHEAD = 5000
_REPAIR = "Run `git status` and `git fsck` to see what is wrong, or clone it again."


class NoRepo(Exception):
    """There is no usable repository here. The message says why."""


class UnreadableRepo(NoRepo):
    """There is a repository here, and it cannot be read."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


class Repo(Git):
    """A git repository. It is safe to share between threads, and only `stage`, `unstage` and `move` write to it.

    `ask`, `run`, `start_of` and `lookup` take git's own syntax, and are for this package alone.
    """

    def __init__(self, root: Path, branch: str = "") -> None:
        """With `branch`, every answer is as if that branch were checked out, with nothing uncommitted."""
        if not os.path.lexists(root / ".git"):
            raise NoRepo("this is not a git repository")
        try:
            super().__init__(root)
        except ImportError:
            if not shutil.which("git"):
                raise UnreadableRepo("git is not installed", "Install git, or put it on the PATH.") from None
            raise UnreadableRepo("git does not run", "Run `git version` to see why.") from None

        self._store = ObjectStore(Git(root))
        self._files_in: dict[str, dict[str, str]] = {}  # by a folder's id: its files' ids
        self._objects: dict[str, Object | None] = {}
        status, out, error = self.call("rev-parse", "--is-shallow-repository")
        if status:
            reason = error.splitlines()[0] if error else status
            trust = f"If you trust its owner, run `git config --global --add safe.directory {shlex.quote(str(root))}`."
            raise UnreadableRepo(f"git refuses this folder ({reason})", trust if "safe.directory" in error else _REPAIR)
        self.shallow = out.strip() == b"true"
        self.is_checked_out = not branch
        self._branch = branch
        self.head = self.revision(f"refs/heads/{branch}" if branch else "HEAD")
        if branch and not self.head:
            self.head = self.revision(f"refs/remotes/origin/{branch}")
        if not self.head and not self._has_no_commits_yet():
            raise UnreadableRepo("git cannot read the commit that is checked out", _REPAIR)

    def _has_no_commits_yet(self) -> bool:
        """Whether HEAD names a branch that does not exist, as opposed to one that is damaged."""
        return bool(self.ask("symbolic-ref", "-q", "HEAD")) and not self.ask("rev-parse", "--verify", "-q", "HEAD")

    def close(self) -> None:
        self._store.close()

    @property
    def tip(self) -> str:
        """`head`, in a form that git takes even before the first commit."""
        return self.head or "HEAD"

    @property
    def branch(self) -> str:
        """The branch that `head` is on. Empty on a detached HEAD."""
        return self._branch or self.checked_out_branch

    @cached_property
    def checked_out_branch(self) -> str:
        return self.ask("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/")

    @cached_property
    def commit_changes(self) -> CommitChanges:
        return CommitChanges(self)

    @cached_property
    def ancestry(self) -> "Ancestry":
        from decisionlog.git.ancestry import Ancestry

        return Ancestry(self)

    def nested(self, path: str) -> "Repo | None":
        """The repository in this folder, such as a submodule. The caller closes it."""
        try:
            return Repo(self.root / path)
        except NoRepo:
            return None

    def lookup(self, name: str) -> Object | None:
        """The object with this name. Answers come from one long-lived process, and are cached."""
        if name not in self._objects:
            self._objects[name] = self._store.find(name)
        return self._objects[name]

    def commit(self, hex: str) -> str | None:
        """The full id of the commit that these hex digits name."""
        found = self.lookup(f"{hex}^{{commit}}") if _HEX.fullmatch(hex) else None
        return found.sha if found else None

    def first_parent(self, commit: str) -> str | None:
        parent = self.lookup(f"{commit}^")
        return parent.sha if parent else None

    def blob(self, sha: str) -> Object | None:
        """The file contents with this id, if this clone has them."""
        found = self.lookup(sha)
        if found and found.kind == "blob":
            return found
        return None

    def refuse_if_lost(self, sha: str) -> None:
        """For an id with no contents here: raise `SystemFault` if it is a file's, which a whole clone must have."""
        change = self.ask("log", "-1", "-m", "--raw", "--format=", f"--find-object={sha}")
        if change and SUBMODULE_MODE not in change.lstrip(":").split()[:2] and not self.partial:
            raise SystemFault(f"git cannot read object {sha[:12]}. Run `git fsck` to see what is damaged.")

    def at(self, commit: str | None, path: str) -> Object | None:
        """The file or folder at this path in a commit."""
        if not commit or not _is_plain(path):
            return None
        return self.lookup(f"{commit}:{path}")

    def prefetch_objects(self, shas: Iterable[str]) -> None:
        """Call this before many calls of `lookup` and `read`. It asks git once for all the small objects."""
        wanted = list(dict.fromkeys(shas))
        if len(wanted) < _WORTH_A_PROCESS or self.partial:
            return
        self._look_up_all(wanted)
        small = [found for sha in wanted if (found := self.lookup(sha)) and found.size <= _SMALL_OBJECT]
        self._store.read_ahead(small[:_MOST_READ_AHEAD])

    def prefetch(self, files: Iterable[tuple[str, str]]) -> None:
        """Call this before many calls of `at`, with their commits and paths. It asks git once."""
        wanted = [(commit, path) for commit, path in files if _is_plain(path)]
        if len(wanted) < _WORTH_A_PROCESS or self.partial:
            return
        # Many commits share a folder, and git reads every tree on the way for each question.
        folders = {(commit, path): f"{commit}:{path.rpartition('/')[0]}" for commit, path in wanted}
        self._look_up_all(folders.values())
        in_folder = {}
        for (commit, path), name in folders.items():
            if (folder := self.lookup(name)) and folder.kind == "tree":
                in_folder[f"{commit}:{path}"] = f"{folder.sha}:{path.rpartition('/')[2]}"
            else:
                self._objects[f"{commit}:{path}"] = None
        self._look_up_all(in_folder.values())
        self._objects.update((name, self.lookup(short)) for name, short in in_folder.items())

    def _look_up_all(self, wanted: Iterable[str]) -> None:
        names = sorted(set(wanted).difference(self._objects))
        if len(names) < _WORTH_A_PROCESS or self.partial:
            return
        answers = self.ask("cat-file", "--batch-check", "--buffer", lines=(f"{name}\n" for name in names))
        self._objects.update(zip(names, map(parse_header, answers.splitlines(keepends=True)), strict=False))

    def unfetched_at(self, commit: str | None, path: str) -> str | None:
        """The id of a file that the commit has, if a partial clone has left its contents on the remote."""
        if not (self.partial and commit and _is_plain(path)) or self.at(commit, path):
            return None
        folder, _, name = path.rpartition("/")
        tree = self.lookup(f"{commit}:{folder}")
        if tree is None or tree.kind != "tree":
            return None
        if tree.sha not in self._files_in:
            entries = (record.partition("\t") for record in self._paths("ls-tree", "-z", tree.sha))
            self._files_in[tree.sha] = {file: id_in(facts) for facts, _, file in entries if " blob " in facts}
        return self._files_in[tree.sha].get(name)

    def file_at(self, commit: str | None, path: str) -> Object | None:
        found = self.at(commit, path)
        return found if found and found.kind == "blob" else None

    def read_at(self, commit: str | None, path: str, limit: int) -> bytes:
        """Up to `limit` bytes of a file in a commit. Empty if the commit has no such file."""
        blob = self.file_at(commit, path)
        return self.read(blob, limit) if blob else b""

    def recorded_parents(self, commit: str) -> list[str]:
        """Also at the edge of a shallow clone, where git otherwise hides them."""
        header = self._store.contents(commit).partition(b"\n\n")[0].decode(errors="replace")
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def lacks_history(self, tip: str) -> bool:
        """Whether this is a shallow clone that lacks some of the commit's ancestors."""
        return self.shallow and any(map(self.recorded_parents, self.ask("rev-list", "--max-parents=0", tip).split()))

    def first_commit_of(self, tip: str, path: str, *, as_merged: bool = False) -> str:
        """The oldest commit that added a file which `tip` has. With `as_merged`, the merge that brought it in."""
        walk = "--first-parent" if as_merged else "--full-history"
        options = ("--format=%H", "--no-patch", walk, "--no-renames", "--diff-filter=A", "--topo-order")
        commits = self.ask("log", *options, tip, "--", f":(literal){path}").split()
        return commits[-1] if commits else tip

    def pinned_commit(self, commit: str, folder: str) -> str | None:
        """A submodule's commit as of one of this repository's."""
        words = self.ask("--literal-pathspecs", "ls-tree", commit, "--", folder).split()
        return words[2] if words[:1] == [SUBMODULE_MODE] else None

    def texts_in(self, commit: str, texts: Collection[str], skipped_folder: str) -> set[str]:
        """Which of these texts some file of the commit holds. They go by standard input, since they may be secret."""
        if not texts:
            return set()
        options = ("-F", "-I", "-h", "-o", "--no-color", "--no-line-number", "--no-column", "-f", "-")
        pathspecs = [".", ":(exclude)*.tsv"]
        if not skipped_folder.startswith("/"):
            pathspecs.append(f":(exclude,literal){skipped_folder}")
        found = self.ask("grep", *options, commit, "--", *pathspecs, lines=(f"{text}\n" for text in texts))
        return set(found.split("\n")).intersection(texts)

    def files_naming(self, words: Collection[str]) -> list[str]:
        """The files on disk that hold one of these words, without those that git ignores."""
        options = ("-l", "-z", "-w", "-F", "-I", "--untracked", "-f", "-")
        return list(filter(None, self.ask("grep", *options, lines=(f"{word}\n" for word in words)).split("\0")))

    def is_submodule(self, path: str) -> bool:
        return self.ask("ls-files", "--stage", "--", f":(literal){path}").startswith(SUBMODULE_MODE)

    @cached_property
    def partial(self) -> bool:
        """Whether the clone was made with a filter, such as `--filter=blob:none`."""
        return bool(self.ask("config", "--get-regexp", r"^(extensions\.partialclone|remote\..*\.promisor)$"))

    def read(self, blob: Object, limit: int) -> bytes:
        """Up to `limit` bytes of a file's contents."""
        if blob.size > limit:
            return self.start_of(limit, "cat-file", "blob", blob.sha)
        return self._store.contents(blob.sha)

    def revision(self, ref: str) -> str | None:
        """The commit that a branch, tag or other name stands for."""
        return self.ask("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}").strip() or None

    def is_regular_file(self, commit: str, path: str) -> bool:
        """False for a link, a folder, a submodule or a path that the commit lacks."""
        return self.ask("ls-tree", commit, "--", f":(literal){path}").startswith("100")

    def folder_names(self, tree: Object, limit: int) -> list[str]:
        """The names in a folder, from up to `limit` bytes of its listing. A subfolder's name ends in a slash."""
        listing = self.start_of(limit, "ls-tree", tree.sha).decode("utf-8", "replace")
        names = []
        for line in filter(None, listing.split("\n")):
            facts, _, name = line.partition("\t")
            names.append(f"{name}/" if " tree " in facts else name)
        return names

    def short_id(self, commit: str) -> str:
        return self.ask("rev-parse", "--short", commit).strip()

    def merge_base(self, one: str, other: str) -> str | None:
        """The commit where two lines of history parted. None if this clone does not have it."""
        return self.ask("merge-base", one, other).strip() or None

    def ids_between(self, start: str, end: str) -> list[str]:
        """The ids of the commits in `start..end`, newest first."""
        return self.run("rev-list", f"{start}..{end}").split()

    def last_commit_until(self, second: int, tip: str) -> str | None:
        """The newest of a commit's ancestors that was made by then."""
        return self.ask("rev-list", "-1", f"--min-age={second}", tip).strip() or None

    def recent_tips(self) -> list[str]:
        """What the 200 most recently changed branches and tags point at."""
        return self.ask("for-each-ref", "--count=200", "--sort=-committerdate", "--format=%(objectname)").split()

    def changed_since(self, commit: str) -> set[str]:
        """Tracked files that differ between this commit and the work tree."""
        work_tree = WorkTree(self, with_untracked=False)
        changed = set(changes_between(self, commit, work_tree.head))
        # An uncommitted edit may undo a committed one.
        edited_twice = changed & work_tree.changes.keys()
        then = files_of(self, commit) if edited_twice else {}
        undone = {path for path in edited_twice if work_tree.changes[path] == then.get(path, ABSENT)}
        return (changed | work_tree.changes.keys()) - undone

    def stage(self, paths: Iterable[str]) -> None:
        """Add these paths to the index, even if git ignores them."""
        options = ("--force", "--pathspec-from-file=-", "--pathspec-file-nul")
        self.run("--literal-pathspecs", "add", *options, lines=(f"{path}\0" for path in paths))

    def unstage(self, paths: Iterable[str]) -> None:
        """Take these paths out of the index."""
        self.run("update-index", "--force-remove", "-z", "--stdin", lines=(f"{path}\0" for path in paths))

    def move(self, source: Path, target: Path) -> None:
        """Move a tracked file, and stage the move."""
        self.run("--literal-pathspecs", "mv", "--", str(source), str(target))

    def _paths(self, *args: str) -> list[str]:
        return [path for path in self.ask(*args).split("\0") if path]

    @cached_property
    def tracked(self) -> frozenset[str]:
        if not self.is_checked_out:
            return frozenset(files_of(self, self.head))
        return frozenset(self._paths("ls-files", "-z"))

    @cached_property
    def untracked(self) -> list[str]:
        return self._paths("ls-files", "-z", "--others", "--exclude-standard") if self.is_checked_out else []

    @cached_property
    def dirty(self) -> frozenset[str]:
        """Tracked files that differ from HEAD."""
        if not self.head:
            return frozenset()
        try:
            return frozenset(WorkTree(self, with_untracked=False).changes)
        except SystemFault:
            return frozenset()

    @cached_property
    def deleted(self) -> frozenset[str]:
        """Files that recent commits deleted or moved away."""
        recent = self.ask("rev-list", "--max-count=3000", "--no-merges", self.tip, "--").splitlines(keepends=True)
        if not recent:
            return frozenset()
        options = ("--diff-filter=D", "--no-renames", "--name-only", "--format=", "-z", "--no-walk", "--stdin")
        return frozenset(self.ask("log", *options, lines=recent).split("\0")) - {""}

    def ignored(self, paths: Iterable[str], *, even_if_tracked: bool = False) -> set[str]:
        """Which of these paths git ignores, whether or not they exist."""
        options = ["check-ignore", "-z", "--stdin", "--verbose", "--non-matching"]
        if even_if_tracked:
            options.append("--no-index")
        rest = list(paths)
        found: set[str] = set()
        while rest:
            answer = self.ask(*options, lines=(f"./{path}\0" for path in rest)).split("\0")
            patterns = answer[2:-1:4]  # each answer is: source, line, pattern, path
            found |= {path for path, pattern in zip(rest, patterns, strict=False) if pattern and pattern[0] != "!"}
            rest = rest[len(patterns) + 1 :]  # git stops at a path behind a link or in a submodule
        return found

    def ignored_entries(self) -> list[str]:
        """The files and whole folders in the work tree that git ignores. A folder's name ends in a slash."""
        return self._paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")

    def overlooked(self) -> dict[str, str]:
        """The id that the index has for each file that is marked assume-unchanged or skip-worktree."""
        records = (record.partition("\t") for record in self._paths("ls-files", "-v", "--stage", "-z"))
        return {path: facts.split(" ")[2] for facts, _, path in records if facts[0] in "hsS"}

    def config_value(self, name: str) -> str:
        return self.ask("config", "--get", name).strip()

    @cached_property
    def user_email(self) -> str:
        """The address of whoever commits here."""
        return os.environ.get("GIT_AUTHOR_EMAIL") or self.config_value("user.email")


def _is_plain(path: str) -> bool:
    """A name such as "HEAD:../x" would kill the process that answers look-ups."""
    return path.isprintable() and not {"..", ".", ""} & set(path.split("/"))


@contextmanager
def open_repo(root: Path) -> Iterator[Repo | None]:
    """The repository at this root, closed afterwards. None if there is none, or git does not work."""
    try:
        repo = Repo(root)
    except NoRepo:
        yield None
    else:
        with closing(repo):
            yield repo
