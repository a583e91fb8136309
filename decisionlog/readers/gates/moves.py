"""Tells a setting that moved, such as from a flag to a file, from one that came or went."""

from collections import Counter
from collections.abc import Sequence

from decisionlog.readers.diff import FileChange
from decisionlog.regex import Regex

_WORD = Regex(r"[\w./*]+")


class Moves:
    """How the count of each word changed, in each settings file and in all of them."""

    def __init__(self, files: Sequence[FileChange]) -> None:
        self._by_path: dict[str, Counter[str]] = {}
        self._total: Counter[str] = Counter()
        for file in files:
            change = Counter(_words(file.after))
            change.subtract(_words(file.before))
            self._by_path[file.path] = change
            self._total.update(change)

    def is_still_stated(self, text: str) -> bool:
        """Whether each word of a setting that left one place is as common as it was."""
        return all(self._total[word] >= 0 and word in self._total for word in _words(text))

    def is_newly_stated(self, word: str) -> bool:
        return self._total[word] > 0

    def came_from_elsewhere(self, path: str, text: str) -> bool:
        words = _words(text)
        return bool(words) and all(self._in_other_files(path, word) < 0 for word in words)

    def went_elsewhere(self, path: str, text: str) -> bool:
        words = _words(text)
        return bool(words) and all(self._in_other_files(path, word) > 0 for word in words)

    def _in_other_files(self, path: str, word: str) -> int:
        return self._total[word] - self._by_path[path][word]


def _words(text: str) -> list[str]:
    """Spelled so that `--cov-fail-under` and `fail_under` are one word. Comments are left out."""
    lines = [line for line in text.split("\n") if not line.lstrip().startswith(("#", "//", "/*", ";"))]
    words = _WORD.findall("\n".join(lines).lower().replace("-", "_"))
    return [word.strip("_/*").removeprefix("cov_") for word in words]
