"""The part of the briefing for someone who has been here before: their sign-off, their flags and what is new."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.tui.model.trail_view import ListItem, TrailView
from decisionlog.tui.widgets.styled_text import MUTED, Line, clock, fit, styled, wrap

if TYPE_CHECKING:
    from decisionlog.review.review_state import FlagState, ReviewState

_MOST_FLAGS = 25
_MOST_NEW_ROWS = 8


def sign_off_lines(review: "ReviewState", width: int) -> Iterator[Line]:
    from decisionlog.render.review_words import sign_off_sentence

    if sentence := sign_off_sentence(review):
        colour = "yellow" if review.awaits_person else "blue"
        yield from wrap(width, (sentence, colour), lead=("■ ", colour))


def review_lines(review: "ReviewState", trail_view: TrailView, width: int) -> Iterator[Line]:
    for flag in review.flags[:_MOST_FLAGS]:
        yield from flag_lines(flag, width, trail_view.item_of_flag.get(flag))
    if review.last_review:
        yield from _news(review, review.last_review, width)


def flag_lines(flag: "FlagState", width: int, target: ListItem | None = None) -> Iterator[Line]:
    """A flag, with its answer under it."""
    from decisionlog.render.review_words import answer_sentence

    mark = flag.mark
    note = f": {mark.note}" if mark.note else ""
    yield from wrap(width, mark.row.decision[:200], (note, "red"), lead=("⚑ ", "bold red"), target=target)
    is_doubtful = flag.answer is not None and flag.code_changed is False
    style = "bold yellow" if is_doubtful else ("" if flag.awaits_person else MUTED)
    yield from wrap(width, (answer_sentence(flag), style), lead="  ↳ ", target=target)


def _news(review: "ReviewState", last_review: Row, width: int) -> Iterator[Line]:
    rows = review.new_rows
    when = f", {last_review.time.astimezone():%b %d %H:%M}" if last_review.time else ""
    count = plural(len(rows), "new row") if rows else "No new rows"
    yield from wrap(width, (f"{count} since your last review{when}.", "bold"), target=rows[0] if rows else None)
    for row in rows[:_MOST_NEW_ROWS]:
        text = styled(("+ ", "blue"), (f"{clock(row)} ".lstrip(), MUTED), row.decision[:200])
        yield Line(fit(text.append_text(styled((f" → {row.result[:200]}", MUTED))), width), row)
    if review.new_changes:
        yield from wrap(width, f"{plural(len(review.new_changes), 'file')} changed since. c shows how.")
    elif review.new_changes is not None:
        yield from wrap(width, "No file has changed since.")
