"""Every key: its action, its line in the help, and when it is hinted at."""

from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    """A key of the review screen. One with no label is covered by the help line of a key before it."""

    keys: str
    action: str  # runs the screen's method `action_NAME`
    label: str = ""  # how the help spells the keys
    help: str = ""


KEYS = {
    "Move": [
        Key("j,down", "move(1)", "j k ↓ ↑", "Down and up; the mouse works too"),
        Key("k,up", "move(-1)"),
        Key("pagedown,ctrl+d", "page(1)", "g G PgUp PgDn", "To the top, to the end, by pages"),
        Key("pageup,ctrl+u", "page(-1)"),
        Key("g,home", "end(-1)"),
        Key("G,end", "end(1)"),
        Key("n", "walk(1)", "n N", "On through the review, up to the sign-off; back"),
        Key("N", "walk(-1)"),
        Key("s", "earlier", "s S", "To the row this supersedes, and to its successor"),
        Key("S", "later"),
        Key("b", "briefing", "b", "The briefing"),
        Key("slash", "search", "/ f t", "Search, filter, switch trail"),
        Key("f", "filter"),
        Key("t", "trails"),
    ],
    "Evidence": [
        Key("enter", "enter", "enter esc", "Into the evidence, and back; esc also ends a search"),
        Key("escape", "back"),
        Key("tab", "pointer(1)", "tab shift+tab", "Through the pointers"),
        Key("shift+tab", "pointer(-1)"),
        Key("space,J", "scroll(1)", "J K ← →", "Scroll the reading pane; space is J"),
        Key("K", "scroll(-1)"),
        Key("right", "slide(1)"),
        Key("left", "slide(-1)"),
        Key("c", "changes", "c C", "The run's changes; those of this row's commits"),
        Key("C", "row_changes"),
        Key("v", "verify", "v", "Run the gate, after showing its command"),
        Key("d", "compare", "d", "The cited file at the row's time, against now"),
        Key("r", "recall", "r", "Similar past decisions"),
        Key("e", "open", "e", "Open the file in $EDITOR, or the link in the browser"),
    ],
    "Decide": [
        Key("a", "accept", "a x", "Mark ok and move on; flag with a note"),
        Key("x", "flag"),
        Key("o", "sign_off", "o", "Sign off: accept or reject the whole run"),
        Key("A", "decide('approve')", "A R l", "Approve or reject the row; the ledger and what waits"),
        Key("R", "decide('reject')"),
        Key("l", "ledger"),
        Key("y", "copy", "y", "Copy the flags and notes, for the next run"),
    ],
    "More": [
        Key("ctrl+r", "recheck", "ctrl+r T", "Check again; dark or light"),
        Key("T", "theme"),
        Key("question_mark", "help", "? q", "Help, quit"),
        Key("q,ctrl+c", "app.quit"),
    ],
}

CHANGES_KEYS = [
    Key("j,down", "move(1)", "j k ] [", "Next and previous file; next and previous hunk"),
    Key("k,up", "move(-1)"),
    Key("right_square_bracket", "hunk(1)"),
    Key("left_square_bracket", "hunk(-1)"),
    Key("n", "walk(1)", "n N", "Through the lines to read; with none, by hunk"),
    Key("N", "walk(-1)"),
    Key("space,J,pagedown", "scroll(1)"),
    Key("K,pageup", "scroll(-1)"),
    Key("right", "slide(1)"),
    Key("left", "slide(-1)"),
    Key("a", "tick", "a x enter", "Tick the file off; flag the hunk; go to its row"),
    Key("x", "flag"),
    Key("enter", "row"),
    Key("w", "switch", "w", "What is new since your last review, or the whole run"),
    Key("escape,c", "dismiss"),
    Key("question_mark", "help"),
    Key("q,ctrl+c", "app.quit"),
]

# With priority, each key is handled before the next is read. So a note typed straight after `x` goes into its box.
BINDINGS: list[BindingType] = [
    Binding(key.keys, key.action, id=key.action, show=False, priority=True)
    for section in KEYS.values()
    for key in section
]
CHANGES_BINDINGS: list[BindingType] = [Binding(key.keys, key.action, show=False, priority=True) for key in CHANGES_KEYS]

# The hints at the bottom of the screen. Those at the end are dropped when they do not fit.
_IN_LIST = [("/", "search"), ("f", "filter"), ("t", "trails"), ("y", "feedback"), ("l", "ledger")]
ON_BRIEFING = [
    ("n", "next"),
    ("o", "sign off"),
    ("j", "rows"),
    ("c", "changes"),
    ("space", "more"),
    ("v", "verify"),
    *_IN_LIST,
]
ON_CHANGES = [("n", "next"), ("a", "tick"), ("x", "flag"), ("enter", "row"), ("esc", "back"), ("] [", "hunk")]
ON_ROW = [
    ("n", "next"),
    ("a", "ok"),
    ("x", "flag"),
    ("enter", "evidence"),
    ("C", "diff"),
    ("o", "sign off"),
    ("b", "briefing"),
    *_IN_LIST,
    ("tab", "pointer"),
    ("d", "against now"),
    ("s S", "chain"),
    ("e", "open"),
    ("r", "similar"),
]
INSIDE = [
    ("esc", "back"),
    ("tab", "pointer"),
    ("d", "against now"),
    ("e", "open"),
    ("a", "ok"),
    ("x", "flag"),
    ("j k ← →", "scroll"),
    ("n", "next"),
]
