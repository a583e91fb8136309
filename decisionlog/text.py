"""Small pieces of English that messages share."""

from collections.abc import Iterable, Sequence

from decisionlog.redaction import redacted_line


def plural(number: int, one: str, many: str = "") -> str:
    """A number with its noun, such as "1 row" or "1,200 rows". `many` gives an irregular plural."""
    if number == 1:
        return f"1 {one}"
    return f"{number:,} {many or one + 's'}"


def quote(text: str, longest: int = 70) -> str:
    """A user's text in quotation marks: on one line, masked, and cut to length."""
    return f'"{redacted_line(text, longest)}"'


def code(text: str, longest: int = 100) -> str:
    """A command, path or name between backticks: on one line, masked, and cut to length."""
    return "`" + redacted_line(text, longest).replace("`", "'") + "`"


def code_listing(names: Iterable[str], most: int = 3) -> str:
    """The first few commands, paths or names, each between backticks, and how many more there are."""
    return listing([code(name) for name in names], most)


def listing(texts: Sequence[str], most: int = 3) -> str:
    """The first few texts, and how many more there are."""
    shown = ", ".join(texts[:most])
    if len(texts) <= most:
        return shown
    return f"{shown} and {len(texts) - most:,} more"
