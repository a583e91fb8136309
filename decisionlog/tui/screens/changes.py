"""The Changes screen: the files that a run changed above, and one file's diff below."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Literal

from textual.app import ComposeResult
from textual.widgets import Static

from decisionlog.actions.mark import flag_hunk, hunk_key, tick
from decisionlog.readers.diff import Hunk, first_changed_line, hunks
from decisionlog.render.symbols import HUNK_COLOURS, PROOF_STYLES
from decisionlog.review.change_rows import ChangeList, ListedFile
from decisionlog.review.facts import MARKED_KINDS
from decisionlog.run.proof import LineMark, Spot
from decisionlog.text import plural
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row
from decisionlog.tui import keys
from decisionlog.tui.model.snapshot import Snapshot, Step
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.widgets.scroll_pane import ScrollPane
from decisionlog.tui.widgets.status_bars import Hints
from decisionlog.tui.widgets.styled_text import MUTED, Line, bold_if, cursor_symbol, divider, spread, styled, wrap

_MOST_LINES = 5000  # of one file's diff


class ChangesScreen(SnapshotScreen[Row | Step | None]):
    """Shows one of `lists` at a time. Its result is the row to go to, or the way in which `n` ran out of `spots`."""

    BINDINGS = keys.CHANGES_BINDINGS

    def __init__(
        self,
        root: ProjectPaths,
        snapshot: Snapshot,
        trail: str,
        lists: Sequence[ChangeList],
        spots: Sequence[Spot] = (),
        index: int | None = None,
    ) -> None:
        super().__init__(root, snapshot)
        assert snapshot.review
        self.files = ScrollPane()
        self.diff = ScrollPane()
        self._heading = Static(classes="bar")
        self._hints = Hints()
        self._trail = trail
        self._lists = list(lists)
        self._review = snapshot.review  # the one that the lists came from
        self._ticks = set(snapshot.marks.ticks)
        self._notes = {mark.target: mark.note for mark in snapshot.marks.standing() if mark.kind == "flag"}
        self._cursor = 0
        self._hunks: list[Hunk] = []
        self._proofs = snapshot.proofs
        self._states: dict[ListedFile, list[str]] = {}
        self._marks: list[list[LineMark | None]] = []  # for each line of each hunk; empty without a proof
        self._hunk = 0
        self._hunk_tops: list[int] = []
        self._spots = spots
        self.index = -1 if index is None else index  # of the last spot that was shown
        self._spot: Spot | None = None  # that one, until the cursor leaves it

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.files, self.diff, self._hints)

    def on_mount(self) -> None:
        self._open(0)
        if self.index >= 0:
            self.action_walk(0)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """The diff stays as it was read, but a new mark must be ordered after those that have come in."""
        super().show_snapshot(snapshot)
        if snapshot.review:
            self._review = self._review.with_marks(snapshot.review.mark_files)

    @property
    def file(self) -> ListedFile:
        return self._listed[self._cursor]

    @property
    def _listed(self) -> list[ListedFile]:
        return self._lists[0].files

    @property
    def _current_hunk(self) -> Hunk:
        """A file with no lines to show, such as a binary one, gets an empty hunk."""
        return self._hunks[self._hunk] if self._hunks else Hunk(self.file.facts.path, 1, "")

    def _key(self, file: ListedFile) -> str:
        return self._review.facts.content_of(self._trail).key(file.facts.path)

    # Drawing

    def _open(self, index: int, hunk: int = 0, spot: Spot | None = None) -> None:
        self._spot = spot
        self._cursor = max(min(index, len(self._listed) - 1), 0)
        self._hunks = hunks(self.file.change)
        texts = [each.text.split("\n") for each in self._hunks]
        proof = self._proofs.get(self.file.run)
        marks = iter(proof.marks(self.file.facts.path, list(chain(*texts))) if proof else ())
        self._marks = [list(islice(marks, len(lines))) for lines in texts]
        if spot:
            hunk = max(sum(each.line <= spot.first for each in self._hunks) - 1, 0)
        self._hunk = hunk % max(len(self._hunks), 1)
        self._draw()

    def _draw(self, *, keep_place: bool = False) -> None:
        ticked = sum(self._key(file) in self._ticks for file in self._listed)
        counts = f" · {plural(len(self._listed), 'file')}, {ticked:,} ticked"
        if self._spot:
            self._heading.update(styled((" To read  ", "bold"), self._spot.sentence))
        else:
            self._heading.update(styled((" Changes  ", "bold"), self._lists[0].title, (counts, MUTED)))
        self.files.styles.height = min(len(self._listed), max(self.size.height // 4, 1))
        lines = [self._file_line(index, file) for index, file in enumerate(self._listed)]
        self.files.show(lines, self._cursor - self.files.size.height // 2)
        lines = list(self._diff_lines())
        top = self._hunk_tops[self._hunk] - 1 if 0 < self._hunk < len(self._hunk_tops) else 0
        if self._spot:
            first = next((index for index, line in enumerate(lines) if line.highlighted), top)
            top = max(top, first - self.diff.size.height // 3)
        self.diff.show(lines, self.diff.top if keep_place else top, pinned=0)
        status = f"to read: {self.index + 1:,} of {len(self._spots):,}" if self._spot else ""
        self._hints.show(status, keys.ON_CHANGES + [("w", "new or all")] * (len(self._lists) > 1))

    def _file_line(self, index: int, file: ListedFile) -> Line:
        facts = file.facts
        is_current = index == self._cursor
        is_ticked = self._key(file) in self._ticks
        box = ("[x] ", "green") if is_ticked else ("[ ] ", MUTED)
        left = styled(cursor_symbol(is_current), box, (facts.path, MUTED if is_ticked else bold_if(is_current)))
        right = styled(
            *((f" {PROOF_STYLES[state][0]} {state}", PROOF_STYLES[state][1]) for state in self._states_of(file)[:1]),
            (" no row" if not facts.rows else "", "bold yellow"),
            (f" {facts.kind}" if facts.kind in MARKED_KINDS else "", "magenta"),
            (f" {f'+{facts.added}':>5}", "green"),
            (f" {f'−{facts.removed}':>5}", "red"),
        )
        return Line(spread(left, right, self.files.text_width), index, is_current)

    def _states_of(self, file: ListedFile) -> list[str]:
        if file not in self._states:
            proof = self._proofs.get(file.run)
            self._states[file] = proof.states_in(file.facts.path) if proof else []
        return self._states[file]

    def _diff_lines(self) -> Iterator[Line]:
        width = self.diff.text_width
        lines = [divider(width, (self.file.facts.path, "bold"), (self._file_state(), MUTED))]
        self._hunk_tops = []
        for index, hunk in enumerate(self._hunks):
            self._hunk_tops.append(min(len(lines), _MOST_LINES))
            is_current = index == self._hunk
            place = f"line {first_changed_line(hunk)} · hunk {index + 1} of {len(self._hunks)}"
            title = styled(cursor_symbol(is_current), (place, "cyan"))
            lines.append(Line(title, highlighted=is_current and not self._spot))
            if hunk_key(hunk) in self._notes:
                lines += wrap(width, (self._notes[hunk_key(hunk)] or "flagged", "red"), lead=("⚑ ", "bold red"))
            room = max(_MOST_LINES - len(lines), 0) + 1
            lines += islice(_hunk_lines(hunk, self._marks[index], width, self._spot), room)
        yield from lines[:_MOST_LINES]
        if len(lines) > _MOST_LINES:
            yield from wrap(width, ("The diff goes on; git has the rest.", f"italic {MUTED}"))
        elif not self._hunks:
            yield from wrap(width, (self._why_no_lines(), f"italic {MUTED}"))

    def _file_state(self) -> str:
        change = self.file.change
        states = {"new": change.is_new, "deleted": change.is_deleted, "not committed": self.file.is_uncommitted}
        return "".join(f" · {name}" for name, applies in states.items() if applies)

    def _why_no_lines(self) -> str:
        if self.file.change.is_too_large:
            return "Over 1 MiB, so its lines are not compared."
        return "A binary file." if self.file.change.is_binary else "No line differs, apart from line ends."

    # Keys

    def on_scroll_pane_clicked(self, message: ScrollPane.Clicked) -> None:
        if isinstance(message.target, int):
            self._open(message.target)

    def action_move(self, files: int) -> None:
        self._open(self._cursor + files)

    def action_walk(self, step: Step | Literal[0]) -> None:
        """A spot that has not changed since the last review is only in the list of the whole run."""
        if step and not self._spots:
            self.action_hunk(step)
            return
        self.index += step
        if step and not 0 <= self.index < len(self._spots):
            if self.is_active:
                self.dismiss(step)
            return
        spot = self._spots[self.index]
        if all(file.facts.path != spot.path for file in self._listed):
            self._lists.reverse()
        files = {file.facts.path: index for index, file in enumerate(self._listed)}
        if spot.path in files:
            self._open(files[spot.path], spot=spot)
        else:
            self.tell(spot.sentence)

    def action_hunk(self, step: Step) -> None:
        self._spot = None
        if 0 <= self._hunk + step < len(self._hunks):
            self._hunk += step
            self._draw()
        elif 0 <= self._cursor + step < len(self._listed):
            self._open(self._cursor + step, hunk=min(step, 0))

    def action_scroll(self, step: Step) -> None:
        """The first hunk in view becomes the current one, so that x flags what is on the screen."""
        self.diff.slide(step * max(self.diff.size.height // 2, 1))
        ends = [*self._hunk_tops[1:], len(self.diff.lines)]
        self._hunk = next((index for index, end in enumerate(ends) if end > self.diff.top + 1), 0)
        self._draw(keep_place=True)

    def action_slide(self, step: Step) -> None:
        self.diff.slide(0, step * 16)

    def action_switch(self) -> None:
        self._lists.reverse()
        self._open(0)

    def action_tick(self) -> None:
        """At a spot it only ticks, since the next spot may be in the same file."""
        key = self._key(self.file)
        is_ticked = key not in self._ticks
        if is_ticked or not self._spot:
            append = partial(tick, self._review, self._trail, self.file.facts.path, is_ticked, self.snapshot.user_name)
            if not self.write(append):
                return
            self._ticks ^= {key}
        if self._spot:
            self.action_walk(1)
        else:
            self._open(self._cursor + is_ticked)

    async def action_flag(self) -> None:
        path = self.file.facts.path
        hunk = self._current_hunk

        def record(note: str) -> None:
            if self.write(partial(flag_hunk, self._review, self._trail, hunk, note, self.snapshot.user_name)):
                self._notes[hunk_key(hunk)] = note
                self._draw(keep_place=True)

        question = f"Flag {path[-40:]}:{first_changed_line(hunk)}: what should change?"
        await self.ask(question, record, self._notes.get(hunk_key(hunk), ""))

    def action_row(self) -> None:
        def go(row: Row | None) -> None:
            if row is None:
                self.tell("No row accounts for this change.")
            elif self.is_active:
                self.dismiss(row)

        hunk = self._current_hunk
        self.in_background(partial(self.file.row_of, hunk), go)


def _hunk_lines(hunk: Hunk, marks: Sequence[LineMark | None], width: int, spot: Spot | None) -> Iterator[Line]:
    """Each marked line has its sign, and a label stands wherever the mark changes. The spot is highlighted."""
    number = hunk.line
    has_marks = any(marks)
    labelled = None
    for text, mark in islice(zip_longest(hunk.text.split("\n"), marks), 1, None):
        sign, colour = PROOF_STYLES[mark.state] if mark else (" ", "")
        if mark and mark != labelled:
            yield from wrap(width, (mark.label, f"italic {colour}"), lead=(f"{sign} ", f"bold {colour}"))
            labelled = mark
        gutter = (f"{sign} " if has_marks else "", f"bold {colour}")
        is_in_spot = spot is not None and text.startswith(("+", "-")) and spot.first <= number <= spot.last
        line = styled(gutter, (text.expandtabs(4), HUNK_COLOURS.get(text[:1], "")))
        yield Line(line, highlighted=is_in_spot, slides=True)
        number += text.startswith((" ", "+"))
