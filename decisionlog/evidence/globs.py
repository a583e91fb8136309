"""Match many globs against many files, without trying each glob on each file."""

import fnmatch
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate


class GlobIndex:
    """File names in one text. A glob is tried only on the names that hold its longest plain part."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._text = "\0".join(names)
        self._starts = list(accumulate((len(name) + 1 for name in names), initial=0))

    def matching(self, pattern: str) -> Iterator[str]:
        """The names that match, in order. `*` also matches slashes, and square brackets are plain text."""
        matches = re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match
        plain = max(re.split(r"[*?]", pattern), key=len)
        return filter(matches, self._holding(plain))

    def _holding(self, text: str) -> Iterator[str]:
        index = 0
        while index < len(self._names) and (found := self._text.find(text, self._starts[index])) >= 0:
            index = bisect_right(self._starts, found)
            yield self._names[index - 1]
