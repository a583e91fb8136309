"""Files as branches hold them. `declog context` asks this, so it runs git without the cost of importing GitPython."""

from pathlib import Path

from decisionlog.git.layout import ask_git, is_work_tree
from decisionlog.git.objects import Object, ObjectStore


class CommittedFiles:
    """Reads committed files. Where there is no repository, or no git, it finds none."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._store = ObjectStore(root)

    def close(self) -> None:
        self._store.close()

    def ask(self, *args: str) -> str:
        return ask_git(self._root, *args)

    def lookup(self, name: str) -> Object | None:
        if not is_work_tree(self._root):
            return None
        try:
            return self._store.find(name)
        except OSError:
            return None

    def commit(self, ref: str) -> str | None:
        """The commit that a branch, tag or other name stands for."""
        found = self.lookup(f"{ref}^{{commit}}")
        return found.sha if found else None

    def file(self, commit: str, path: str) -> Object | None:
        found = self.lookup(f"{commit}:{path}")
        if found and found.kind == "blob":
            return found
        return None

    def lacks_history(self, tip: str) -> bool:
        """Whether this is a shallow clone that lacks some of the commit's ancestors."""
        if self.ask("rev-parse", "--is-shallow-repository").strip() != "true":
            return False
        oldest = self.ask("rev-list", "--max-parents=0", tip).split()
        headers = (self._store.contents(commit).partition(b"\n\n")[0] for commit in oldest)
        return any(b"\nparent " in header for header in headers)

    def first_commit_of(self, tip: str, path: str, *, as_merged: bool = False) -> str:
        """The oldest commit that added a file which `tip` has. With `as_merged`, the merge that brought it in."""
        walk = "--first-parent" if as_merged else "--full-history"
        options = ("--format=%H", "--no-patch", walk, "--no-renames", "--diff-filter=A", "--topo-order")
        commits = self.ask("log", *options, tip, "--", f":(literal){path}").split()
        return commits[-1] if commits else tip

    def names(self, commit: str) -> list[str]:
        """The path of every file in a commit."""
        return self.ask("ls-tree", "-r", "-z", "--name-only", commit).split("\0")

    def read(self, file: Object) -> bytes:
        return self._store.contents(file.sha)
