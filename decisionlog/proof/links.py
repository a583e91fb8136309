"""Which changes only build together, and which merely serve others. It goes by the names that they bind and use."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from decisionlog.readers.code.changes import CodeChange

Index = dict[str, list[CodeChange]]  # by a name in the code


class ChangeLinks:
    """The links among one diff's changes."""

    def __init__(self, changes: Sequence[CodeChange]) -> None:
        self._definers = _index(changes, lambda change: {*change.defines, *change.name.split(".")})
        self._users = _index(changes, lambda change: change.uses)
        self._old_users = _index(changes, lambda change: change.used)
        self._by_path = _index(changes, lambda change: [change.path])
        self._leaders: dict[CodeChange, list[CodeChange]] = {}

    def leaders_of(self, change: CodeChange) -> list[CodeChange]:
        """For an import, type or constant, the changes that it serves. It shares their state, and is not tried."""
        if not change.is_declaration:
            return []
        if change not in self._leaders:
            served = _closure([change], lambda each: self._served_by(each) if each.is_declaration else ())
            self._leaders[change] = [each for each in served if not each.is_declaration]
        return self._leaders[change]

    def _served_by(self, declaration: CodeChange) -> Iterator[CodeChange]:
        yield from _under(self._users, declaration.defines)
        if declaration.only_removes:
            yield from _under(self._old_users, declaration.defines)
        # An export, or a class's first line, serves what it names.
        yield from _under(self._definers, declaration.defines | declaration.uses)
        if not declaration.defines:
            yield from self._by_path[declaration.path]  # such as Go's `package` line, which serves its whole file
        # A new class's field, such as `__slots__`, serves the class.
        owner = declaration.name.rpartition(".")[0]
        yield from (each for each in _under(self._definers, [owner]) if each.kind == "added" and each.name == owner)

    def groups_of(self, change: CodeChange) -> list[frozenset[CodeChange]]:
        """What to take back in order to try this change: as little as may run, then as much as must build with it."""
        least = _closure([change, *self._callers(change)], self._needed_by)
        most = _closure(least, lambda each: [*self._needed_by(each), *self._built_with(each)])
        return list(dict.fromkeys([frozenset(least), frozenset(most)]))

    def _needed_by(self, change: CodeChange) -> Iterator[CodeChange]:
        """What its old code uses, and the run has removed."""
        return (each for each in _under(self._definers, change.used - change.uses) if each.kind == "deleted")

    def _callers(self, change: CodeChange) -> Iterator[CodeChange]:
        """The edits that follow a function's new signature."""
        names = change.defines if change.signature_changed else ()
        return (each for each in _under(self._users, names) if each.kind == "edited" and not each.is_declaration)

    def _built_with(self, change: CodeChange) -> Iterator[CodeChange]:
        if change.signature_changed or change.unit == "block":
            yield from _under(self._users, change.defines)
        for each in _under(self._definers, change.used):
            if each.signature_changed or (each.unit == "block" and each.kind != "added"):
                yield each


def _index(changes: Sequence[CodeChange], names_of: Callable[[CodeChange], Iterable[str]]) -> Index:
    index: Index = {}
    for change in changes:
        for name in names_of(change):
            index.setdefault(name, []).append(change)
    return index


def _under(index: Index, names: Iterable[str]) -> Iterator[CodeChange]:
    return (change for name in sorted(names) for change in index.get(name, ()))


def _closure(start: Iterable[CodeChange], follow: Callable[[CodeChange], Iterable[CodeChange]]) -> list[CodeChange]:
    found = list(dict.fromkeys(start))
    seen = set(found)
    for change in found:  # it grows during the loop
        new = [each for each in dict.fromkeys(follow(change)) if each not in seen]
        seen.update(new)
        found += new
    return found
