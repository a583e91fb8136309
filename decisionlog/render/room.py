"""Fitting lines into a number of bytes."""

from collections.abc import Iterable


class Room:
    """Counts the bytes that a text may still use."""

    def __init__(self, size: float) -> None:
        self.left = size

    def reserve(self, text: str, keep: float = 0) -> bool:
        """Use up room for one line, unless that would leave less than `keep`."""
        size = len(text.encode()) + 1
        if size > self.left - keep:
            return False
        self.left -= size
        return True

    def take(self, texts: Iterable[str], share: float = 1) -> list[str]:
        """The leading texts that fit in this share of what is left. Later ones are never built."""
        keep = self.left * (1 - share)
        taken = []
        for text in texts:
            if not self.reserve(text, keep):
                break
            taken.append(text)
        return taken
