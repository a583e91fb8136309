"""Works out what became of each test, across renames and moves."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

from decisionlog.readers.testcode.model import Definition
from decisionlog.readers.testcode.tokens import Tokens, called_names, is_string, literals, names, overlap

_CANDIDATES = 40  # compared with each missing test, which keeps the cost linear
_RENAMED_OVERLAP = 0.6
_COVERED_SHARE = 0.75


def pair_up(before: Sequence[Definition], after: Sequence[Definition]) -> dict[Definition, Definition]:
    """Maps old definitions to their new versions."""
    pairs: dict[Definition, Definition] = {}
    keys: list[Callable[[Definition], Hashable]] = [
        lambda found: (found.path, found.groups, found.name, found.tokens),
        lambda found: (found.path, found.groups, found.name),
        lambda found: (found.name, found.tokens),
        lambda found: found.tokens,
        lambda found: (found.path, found.name),
        lambda found: (found.groups, found.name),
    ]
    for key in keys:
        waiting: dict[Hashable, deque[Definition]] = defaultdict(deque)
        for new in unpaired(after, pairs.values()):
            waiting[new.role, key(new)].append(new)
        for old in unpaired(before, pairs):
            if candidates := waiting.get((old.role, key(old))):
                pairs[old] = candidates.popleft()
    _pair_similar(unpaired(before, pairs), unpaired(after, pairs.values()), pairs)
    return pairs


def unpaired(definitions: Iterable[Definition], paired: Iterable[Definition]) -> list[Definition]:
    taken = set(paired)
    return [definition for definition in definitions if definition not in taken]


def _pair_similar(before: list[Definition], after: list[Definition], pairs: dict[Definition, Definition]) -> None:
    """Pairs tests that were both renamed, or moved, and edited."""
    index: dict[str, list[Definition]] = defaultdict(list)
    for new in after:
        if new.role == "test":
            for token in {*new.tokens, new.name}:
                index[token].append(new)
    scored = []
    for old in before:
        if old.role != "test":
            continue
        rarest = sorted({*old.tokens, old.name} & index.keys(), key=lambda token: (len(index[token]), token))[:5]
        for new in dict.fromkeys(found for token in rarest for found in index[token][:_CANDIDATES]):
            if score := _likeness(old, new):
                scored.append((score, old, new))
    taken = set()
    for _, old, new in sorted(scored, key=lambda entry: -entry[0]):
        if old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)


def _likeness(old: Definition, new: Definition) -> float:
    """0 if they are different tests. Tests of one function look alike, so their values or their names must agree."""
    if len(new.rows) > len(old.rows) + 1:
        return 0  # a table that may have taken in several tests
    code = overlap(old.names, new.names)
    title = overlap(_title_words(old.name), _title_words(new.name))
    values = _share(old.literals, new.literals) if old.literals else code
    is_same = title == 1 or (code >= _RENAMED_OVERLAP and (values >= _RENAMED_OVERLAP or title >= 0.5))
    return code + title + values if is_same else 0


@lru_cache(maxsize=1024)
def _title_words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)} - {"test", "should", "it"}


class Additions:
    """What the run added to tests. Something that left one test may have arrived here."""

    def __init__(self, after: Sequence[Definition], pairs: dict[Definition, Definition]) -> None:
        old_versions = {new: old for old, new in pairs.items()}
        used = {token for definition in after for token in definition.tokens}
        self._tokens_by_path: dict[str, set[str]] = defaultdict(set)
        self._paths_by_token: dict[str, list[str]] = defaultdict(list)
        self.assertions: Counter[Tokens] = Counter()
        self.rows: set[Tokens] = set()
        for new in after:
            is_unused = new.role == "helper" and new.name not in used and '"' + new.name not in used
            if is_unused and (new.assertions or not new.rows):  # a decorator may name one that only supplies rows
                continue
            old = old_versions.get(new) or Definition(new.path, new.role, "", (), 0, ())
            if new.role != "file" and "skipped" in new.marks.keys() - old.marks.keys():
                continue
            self._tokens_by_path[new.path].update(Counter(new.tokens) - Counter(old.tokens))
            self.assertions.update(_live_assertions(new) - _live_assertions(old))
            self.rows.update({row.tokens for row in new.rows} - {row.tokens for row in old.rows})
        for path, tokens in self._tokens_by_path.items():
            for token in tokens:
                self._paths_by_token[token].append(path)

    def hold(self, path: str, tokens: Tokens) -> bool:
        """Whether one file gained most of these values or, if there are none, most of these calls."""
        wanted = literals(tokens) or called_names(tokens) or names(tokens)
        if not wanted:
            return False
        if _share(wanted, self._tokens_by_path[path]) >= _COVERED_SHARE:
            return True
        # A few small numbers turn up anywhere, so another file must have gained the calls too.
        if not any(map(is_string, wanted)):
            wanted |= called_names(tokens)
        known = sorted(
            wanted & self._paths_by_token.keys(), key=lambda token: (len(self._paths_by_token[token]), token)
        )
        paths = {other for token in known[:3] for other in self._paths_by_token[token][:_CANDIDATES]}
        return any(_share(wanted, self._tokens_by_path[other]) >= _COVERED_SHARE for other in paths)


def _live_assertions(definition: Definition) -> Counter[Tokens]:
    return Counter(found.written for found in definition.assertions if found.obstacle != "caught")


def _share(wanted: set[str], available: set[str]) -> float:
    return len(wanted & available) / len(wanted)
