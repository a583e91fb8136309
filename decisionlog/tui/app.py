"""The application. It owns the loader, hands each snapshot to the screens, and answers their messages."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import App

from decisionlog.errors import DeclogError
from decisionlog.printable import clean
from decisionlog.trail.journalled import gone_trails
from decisionlog.trail.packages import package_trails
from decisionlog.trail.paths import ProjectPaths, find_root
from decisionlog.trail.reader import Trail
from decisionlog.trail.trailset import TrailSet
from decisionlog.trail.trees import Tree, find_trees
from decisionlog.trail.watch import last_written_first, read_head
from decisionlog.tui import themes
from decisionlog.tui.messages import Failed, Loaded, PlaceChosen, TrailOpened
from decisionlog.tui.model.other_trails import Place
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.screens.review import ReviewScreen
from decisionlog.tui.workers.loader import Loader

if TYPE_CHECKING:
    from decisionlog.actions.commit_trail import TrailCommit  # noqa: F401 (it is the type of the result)

POLL_SECONDS = 0.3


class ReviewApp(App["TrailCommit"]):
    """The reviewer. Its result is the commit that the person asked for, if any.

    `head` is the start of one trail, which is drawn before anything else is read.
    """

    TITLE = "declog"
    CSS_PATH = "review.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        tree: Tree,
        find_trees: Callable[[], list[Tree]],
        head: Trail | None,
        theme: str | None,
        base: str | None,
        transcripts: Sequence[str],
        *,
        seeks_branch: bool = True,
    ) -> None:
        super().__init__()
        self.ansi_theme_dark = themes.DARK_COLOURS
        self.ansi_theme_light = themes.LIGHT_COLOURS
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = themes.theme_name(theme)
        self.first_snapshot = Snapshot(tree, TrailSet([head] if head else []))
        self._new_loader = partial(
            Loader,
            find_trees=find_trees,
            base=base,
            transcripts=transcripts,
            publish=self._post_snapshot,
            move=self._post_place,
            on_error=self._post_error,
        )
        start = head.name if head else ""
        self._loader = self._new_loader(tree, start if seeks_branch else None)

    def get_default_screen(self) -> ReviewScreen:
        self.review_screen = ReviewScreen(self._loader.tree.root, self.first_snapshot)
        return self.review_screen

    @property
    def busy(self) -> bool:
        """Whether any worker thread still has something to deliver."""
        return self._loader.busy or any(screen.busy for screen in self._snapshot_screens())

    def on_ready(self) -> None:
        """Start loading only now, so that nothing delays the first frame."""
        self._loader.poll()
        self.set_interval(POLL_SECONDS, lambda: self._loader.poll())

    def on_unmount(self) -> None:
        self._loader.close()

    def on_loaded(self, message: Loaded) -> None:
        if message.snapshot.tree is not self._loader.tree:
            return  # from the tree that was open before
        for screen in self._snapshot_screens():
            screen.show_snapshot(message.snapshot)

    def on_failed(self, message: Failed) -> None:
        if not isinstance(message.error, DeclogError | OSError):
            raise message.error
        self.notify(clean(str(message.error)), severity="error", markup=False)

    def on_trail_opened(self, message: TrailOpened) -> None:
        self._loader.include(message.name)

    def on_place_chosen(self, message: PlaceChosen) -> None:
        tree, name = message.place
        if tree is self._loader.tree:
            self.review_screen.go_to(Briefing(name))
            return
        self._loader.close()
        self._loader = self._new_loader(tree, name if message.seeks_branch else None)
        self.review_screen.open_tree(Snapshot(tree, TrailSet([Trail(name)])))
        self._loader.poll()

    def on_write_finished(self) -> None:
        self._loader.poll()

    def on_recheck_requested(self) -> None:
        self._loader.poll(force=True)

    def _snapshot_screens(self) -> list[SnapshotScreen[Any]]:
        return [screen for screen in self.screen_stack if isinstance(screen, SnapshotScreen)]

    def _post_snapshot(self, snapshot: Snapshot) -> None:
        if self.is_running:
            self.post_message(Loaded(snapshot))

    def _post_place(self, place: Place, seeks_branch: bool) -> None:
        if self.is_running:
            self.post_message(PlaceChosen(place, seeks_branch))

    def _post_error(self, error: Exception) -> None:
        if self.is_running:
            self.post_message(Failed(error))


def make_app(
    trails: Sequence[str] = (),
    theme: str | None = None,
    base: str | None = None,
    transcripts: Sequence[str] = (),
    branch: str | None = None,
) -> ReviewApp:
    """Build the reviewer for these TRAIL arguments. It opens on the first, or else on one that awaits a person.

    A trail may have runs on several branches. `branch` chooses one, and "" the checkout. None is the last run's.
    """
    find = partial(find_trees, find_root(), trails, with_worktrees=not base)
    trees = find()
    heads = [head for tree in trees if tree.paths for head in _named_heads(tree)]
    if heads:
        tree = trees[0].on_branch(branch) if branch else trees[0]
        return ReviewApp(tree, find, heads[0], theme, base, transcripts, seeks_branch=branch is None)
    # Where all the work was done in another tree, open there. A base is about this tree's branch.
    for tree in trees[:1] if base else trees:
        if head := _head_of_last_written(tree.root) or next(iter(gone_trails(tree.root).values()), None):
            return ReviewApp(tree, find, head, theme, base, transcripts)
    return ReviewApp(trees[0], find, None, theme, base, transcripts)


def _named_heads(tree: Tree) -> list[Trail]:
    root = tree.root
    if tree.branch:
        return [Trail(root.name(path)) for path in tree.paths]
    gone = gone_trails(root, tree.paths)
    return [gone.get(root.name(path)) or read_head(path, root.name(path)) for path in tree.paths]


def _head_of_last_written(root: ProjectPaths) -> Trail | None:
    for path in last_written_first(root.trails() or package_trails(root)):
        # Skip a file that cannot be read. The briefing will name it.
        with suppress(DeclogError):
            return read_head(path, root.name(path))
    return None
