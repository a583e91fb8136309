"""Which of many patterns may match a text, found in one pass by RE2. Python's `re` then tries only those."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from decisionlog.regex import Regex

# An escape, a class, the start of a lookaround, a counted repeat, a stretch of plain text, or one sign.
_PIECE = Regex(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?<?[=!]|\{\d+,\d*\}|[^\\\[(){$]+|.")
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
# RE2's `\w`, `\s` and `\b` know only ASCII. The engines agree on that, and on these signs, arrows and ticks.
_READ_DIFFERENTLY = r"[^\t\n\r -~·×°\x{2010}-\x{2027}\x{2190}-\x{22ff}\x{2700}-\x{275f}]"


class Sieve:
    """Never leaves out a pattern that Python would find. Patterns may not refer back to a group."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(patterns)

    def candidates(self, text: str) -> Sequence[int]:
        """The indexes of the patterns that may match somewhere in the text, in order."""
        found: list[int] | None = self._set.Match(text.encode("utf-8", "surrogatepass"))
        if not found:
            return ()
        if len(self._patterns) in found:
            return range(len(self._patterns))
        return sorted(found)

    @cached_property
    def _set(self) -> Any:
        import re2

        patterns = re2.Set.SearchSet()
        for pattern in self._patterns:
            patterns.Add(_loosened(pattern))
        patterns.Add(_READ_DIFFERENTLY)
        patterns.Compile()
        return patterns


def _loosened(pattern: str) -> str:
    """A pattern that matches wherever this one does. RE2 has no lookarounds, and counting would make it large."""
    kept = []
    depth = 0  # of brackets, inside a lookaround
    for piece in _PIECE.findall(pattern):
        if piece in _LOOKAROUNDS or (depth and piece == "("):
            depth += 1
        elif depth:
            depth -= piece == ")"
        elif piece.startswith("{") and piece.endswith("}"):
            kept.append("*" if piece.startswith("{0,") else "+")
        elif piece == "$":
            kept.append("(?m:$)")  # Python's also matches before a last newline
        else:
            kept.append(piece)
    return "".join(kept)
