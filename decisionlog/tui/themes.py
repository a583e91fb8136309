"""The dark and the light look. Text names terminal colours, and each theme says what they are."""

import os

from rich.terminal_theme import TerminalTheme
from textual.theme import Theme

DARK = Theme(
    "declog-dark",
    primary="#58a6ff",
    foreground="#dde4ec",
    background="#0d1117",
    surface="#161b22",
    panel="#21262d",
    warning="#e3b341",
    error="#ff7b72",
    success="#56d364",
)
LIGHT = Theme(
    "declog-light",
    primary="#0969da",
    foreground="#1f2328",
    background="#ffffff",
    surface="#f6f8fa",
    panel="#e6eaef",
    warning="#9a6700",
    error="#cf222e",
    success="#1a7f37",
    dark=False,
)


def _terminal(theme: Theme, colours: str) -> TerminalTheme:
    """`colours` lists black, red, green, yellow, blue, magenta, cyan, white, and bright black for muted text."""
    *normal, muted = map(_rgb, colours.split())
    bright = [muted, *normal[1:]]
    return TerminalTheme(_rgb(str(theme.background)), _rgb(str(theme.foreground)), normal, bright)


def _rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return red, green, blue


DARK_COLOURS = _terminal(DARK, "#30363d #ff7b72 #56d364 #e3b341 #79c0ff #d2a8ff #56d4dd #dde4ec #8b949e")
LIGHT_COLOURS = _terminal(LIGHT, "#d0d7de #cf222e #1a7f37 #9a6700 #0550ae #8250df #1b7c83 #1f2328 #656d76")


def theme_name(wanted: str | None) -> str:
    """The theme that was asked for, or else the one that suits the terminal's background."""
    background = os.environ.get("COLORFGBG", "").rpartition(";")[2]
    if wanted == "light" or (not wanted and background in ("7", "15")):
        return LIGHT.name
    return DARK.name
