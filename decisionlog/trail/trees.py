"""The work trees whose trails a command reads: this one, its submodules, other worktrees and other branches."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.git.branches import Branches, default_branch
from decisionlog.git.layout import is_work_tree, submodule_folders, worktrees
from decisionlog.git.repo import Repo, open_repo
from decisionlog.trail.journalled import contents, is_read_unasked, journalled_trails
from decisionlog.trail.load import Warn, find_row, load_trailset, trails_in
from decisionlog.trail.packages import all_trails, package_of
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths, find_project_root, find_root, is_path
from decisionlog.trail.reader import MAX_BYTES, Trail, parse, read_trail
from decisionlog.trail.row import Row
from decisionlog.trail.skim import lacks_linked_rows, skim_trail
from decisionlog.trail.trailset import TrailSet

TreeKind = Literal["project", "worktree", "submodule", "branch"]


class Tree(NamedTuple):
    """A work tree. Its trails are judged against its own files, commits, marks and settings."""

    root: ProjectPaths
    paths: Sequence[Path] = ()  # the trails that were named in it; none stands for all
    folder: str = ""  # from the root where the command ran, or absolute; empty for that root
    kind: TreeKind = "project"
    parent: "Tree | None" = None  # the tree that has this one as a submodule
    branch: str = ""  # one that is not checked out, whose last commit stands in for the files

    @property
    def heading(self) -> str:
        """Such as "In the worktree". `label` follows it."""
        return "On the branch" if self.branch else f"In the {self.kind}"

    @property
    def label(self) -> str:
        return self.branch or self.folder

    def on_branch(self, branch: str) -> "Tree":
        return self._replace(kind="branch", branch=branch)

    def name(self, name: str) -> str:
        """A path from this tree's root, as seen from where the command ran."""
        if self.folder and name:
            return os.path.join(self.folder, name)
        return name


class LoadedTree(NamedTuple):
    """A tree with its trails read."""

    tree: Tree
    trailset: TrailSet
    repeated: frozenset[str] = frozenset()  # the ids of its rows that an earlier tree holds too


def find_trees(root: ProjectPaths, names: Sequence[str] = (), *, with_worktrees: bool = True) -> list[Tree]:
    """The trees that hold these TRAIL arguments. With none, the root's own tree and then all the others."""
    if names:
        return [_where_committed(tree) for tree in _holding(root, [_find_trail(root, name) for name in names])]
    here = Tree(root)
    if root.audit != root.path / ".audit":
        return [here]  # DECLOG_DIR has chosen the one folder to read
    trees = [here, *_submodules(here)]
    if with_worktrees:
        for folder in worktrees(root.path):
            if folder != root.path:
                worktree = Tree(find_root(folder), (), root.name(folder), "worktree")
                trees += [worktree, *_submodules(worktree)]
    return trees


def load_tree(tree: Tree, warn: Warn | None = None, *, may_skim: bool = True) -> LoadedTree:
    """Where trails were named, the long ones beside them are only skimmed, unless they link to those."""
    if tree.branch:
        return LoadedTree(tree, _load_branch(tree, warn))
    named = set(tree.paths)

    def read(path: Path, name: str) -> Trail:
        if may_skim and named and path not in named and _is_work(tree.root, path):
            return skim_trail(path, name)
        return read_trail(path, name)

    trailset = load_trailset(tree.root, tree.paths, warn=warn_in(tree, warn), read=read)
    if lacks_linked_rows(trailset):
        return load_tree(tree, may_skim=False)
    return LoadedTree(tree, trailset)


def _load_branch(tree: Tree, warn: Warn | None) -> TrailSet:
    """The trails as the branch has committed them, and those that lie on disk whichever branch is checked out."""
    root = tree.root
    with closing(Repo(root.path, tree.branch)) as repo:
        committed = [root.path / name for name in sorted(repo.tracked) if _is_record(root, name)]

        def read(path: Path, name: str) -> Trail:
            blob = repo.at(repo.head, name) if path != root.ledger_path else None
            if blob is None:
                return read_trail(path, name)
            data = repo.read(blob, MAX_BYTES)
            if not _is_work(root, path):
                # A person may have marked the run from this checkout.
                known = set(data.splitlines())
                data += b"".join(line + b"\n" for line in contents(path).splitlines() if line not in known)
            return parse(name, data)

        paths = [path for path in tree.paths if path in committed or path.exists()]
        return load_trailset(root, paths, warn=warn_in(tree, warn), read=read, committed=committed)


def _is_record(root: ProjectPaths, name: str) -> bool:
    """Whether a committed file is a trail that is read unasked, or marks."""
    path = root.path / name
    is_in_place = path.parent in (root.audit, root.marks_dir) or (path.parent.name == ".audit" and package_of(name))
    return name in LOOSE_TRAILS or bool(is_in_place and name.lower().endswith(".tsv"))


def branches_with_trails(root: ProjectPaths, paths: Sequence[Path] = ()) -> list[str]:
    """The unmerged branches that commit rows to these trails, or to any. Those that are checked out are left out."""
    names = [f":(literal){root.name(path)}" for path in paths if path.is_relative_to(root.path)]
    if paths and not names:
        return []
    with open_repo(root.path) as repo:
        default = default_branch(repo) if repo else None
        if not (repo and default):
            return []
        pathspecs = names or [":(glob)**/.audit/*.tsv", *LOOSE_TRAILS]
        return sorted(Branches(repo, default).changing(*pathspecs))


def load_trees(trees: Sequence[Tree], warn: Warn | None = None) -> list[LoadedTree]:
    """The first tree, then each other one that was named or has a row of its own."""
    first = load_tree(trees[0], warn)
    return [first, *load_others(first, trees[1:], warn)]


def load_others(first: LoadedTree, trees: Sequence[Tree], warn: Warn | None = None) -> Iterator[LoadedTree]:
    """Those of the trees that were named, that have a row which no earlier tree has, or that lost or hide one."""
    trees = [tree for tree in trees if tree.paths or _may_add_rows(tree.root, first.tree.root)]
    seen = first.trailset.ids() if trees else set()
    for tree in trees:
        if tree.paths:
            yield load_tree(tree, warn)
            continue
        try:
            trailset = load_trailset(tree.root, warn=warn_in(tree, warn))
        except DeclogError as error:
            warn_in(tree, warn)(str(error))
            continue
        has_new_rows = any(row.id not in seen for trail in trailset.work for row in trail.rows)
        if has_new_rows or trailset.unreadable or _lacks_rows(tree.root):
            ids = trailset.ids()
            yield LoadedTree(tree, trailset, frozenset(ids & seen))
            seen |= ids


def read_everywhere(
    root: ProjectPaths, names: Sequence[str] = (), warn: Warn | None = None
) -> tuple[ProjectPaths, TrailSet]:
    """Every tree's trails as one set, for listing and searching. A row that several trees hold is in it once."""
    loaded = load_trees(find_trees(root, names), warn)
    first = loaded[0]
    if len(loaded) == 1:
        return first.tree.root, first.trailset
    joined = TrailSet([], named=bool(names)) if first.tree.folder else first.trailset
    for tree, trailset, repeated in loaded:
        if trailset is not joined:
            joined.take_in(trailset, tree.name, repeated)
    return root, joined


def row_anywhere(
    root: ProjectPaths, ref: str, names: Sequence[str] = (), warn: Warn | None = None
) -> tuple[ProjectPaths, TrailSet, Row]:
    """The row that a ROW argument names, with the root and the trails of the first tree that holds it."""
    loaded = load_trees(find_trees(root, names), warn)
    tree, trailset, _ = next((each for each in loaded if each.trailset.find(ref.strip())), loaded[0])
    if trailset.skimmed and not trails_in(ref):
        trailset = load_tree(tree, may_skim=False).trailset  # an id may be any trail's
    return tree.root, trailset, find_row(tree.root, trailset, ref)


def warn_in(tree: Tree, warn: Warn | None) -> Warn:
    """Warns as `warn` does, and says which tree the warning is about."""

    def located(message: str) -> None:
        if warn:
            warn(f"In {tree.label}: {message}" if tree.label else message)

    return located


def _submodules(tree: Tree) -> Iterator[Tree]:
    for folder in submodule_folders(tree.root.path):
        if is_work_tree(tree.root.path / folder):
            submodule = Tree(find_root(tree.root.path / folder), (), tree.name(folder), "submodule", tree)
            yield submodule
            yield from _submodules(submodule)


def _find_trail(root: ProjectPaths, name: str) -> Path:
    """The file that a TRAIL argument names. A slug that the root lacks may be a package's or another tree's."""
    path = root.to_read(name)
    if is_path(name) or path.exists():
        return path
    for tree in find_trees(root):
        gone = [trail.path for trail in journalled_trails(tree.root) if is_read_unasked(tree.root, trail)]
        for trail in (*all_trails(tree.root), *gone):
            if trail.stem == name:
                return trail
    return path


def _holding(root: ProjectPaths, paths: Sequence[Path]) -> list[Tree]:
    """A tree for each project that holds some of the paths. A trail in no project is judged against the root."""
    by_home: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(paths):
        home = find_project_root(Path(os.path.realpath(path.parent)))
        if home is None or path.is_relative_to(root.audit):
            home = root.path
        by_home.setdefault(home, []).append(path)
    if len(by_home) == 1:
        [(home, held)] = by_home.items()
        return [Tree(root if home == root.path else find_root(home), held)]
    known = {tree.root.path: tree for tree in find_trees(root)}
    trees = []
    for home in sorted(by_home, key=lambda folder: folder != root.path):
        tree = known.get(home) or Tree(find_root(home), (), root.name(home))
        trees.append(tree._replace(paths=by_home[home]))
    return trees


def _where_committed(tree: Tree) -> Tree:
    """A trail that is not on disk may be on a branch that is not checked out."""
    if any(path.exists() for path in tree.paths):
        return tree
    branches = branches_with_trails(tree.root, tree.paths)
    return tree.on_branch(branches[0]) if branches else tree


def _is_work(root: ProjectPaths, path: Path) -> bool:
    return path != root.ledger_path and path.parent.name != root.marks_dir.name


def _may_add_rows(root: ProjectPaths, first: ProjectPaths) -> bool:
    """Most worktrees hold only copies of tracked trails, and comparing bytes costs far less than reading rows."""
    names = [root.name(path) for path in (*all_trails(root), *root.archived())]
    same, _, _ = filecmp.cmpfiles(root.path, first.path, names, shallow=False)
    return len(same) < len(names) or _lacks_rows(root)


def _lacks_rows(root: ProjectPaths) -> bool:
    """Whether a row that was logged in this tree has gone from its file."""
    return any(trail.absent_rows() for trail in journalled_trails(root) if not trail.orphaned)
