"""Load trails, and find the row that an argument names."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from decisionlog.errors import DeclogError, InputError
from decisionlog.trail.paths import ProjectPaths, find_project_root, find_root, tsv_files
from decisionlog.trail.reader import Trail, read_ledger, read_trail
from decisionlog.trail.row import Row, where
from decisionlog.trailset.links import MIN_PREFIX, TrailSet

Warn = Callable[[str], None]


def locate(names: Sequence[str] = ()) -> tuple[ProjectPaths, list[Path]]:
    """The root, and the files that these TRAIL arguments name."""
    root = find_root()
    paths = list(dict.fromkeys(root.to_read(os.fspath(name)) for name in names))
    # Trails that all lie in another project are judged against that one.
    homes = {find_project_root(Path(os.path.realpath(path.parent))) for path in paths}
    if len(homes) == 1 and (home := homes.pop()) and not any(path.is_relative_to(root.audit) for path in paths):
        root = find_root(home)
    return root, paths


def load_trailset(
    root: ProjectPaths,
    paths: Sequence[Path] = (),
    *,
    warn: Warn | None = None,
    read: Callable[[Path, str], Trail] = read_trail,
) -> TrailSet:
    """The named trails, or all of them, folded with the rest of the root's files.

    A named file that cannot be read is an error. Any other is reported to `warn` and passed over.
    """
    loaded: dict[str, Trail] = {root.name(path): read(path, root.name(path)) for path in paths}
    asked = list(loaded.values())

    unreadable: dict[str, str] = {}

    def some(files: Sequence[Path], *, wanted: bool) -> list[Trail]:
        for path in files:
            name = root.name(path)
            try:
                loaded[name] = loaded.get(name) or read(path, name)
            except DeclogError as error:
                unreadable.update({name: str(error)} if wanted else {})
        return [loaded[name] for name in map(root.name, files) if name in loaded]

    live = some(root.trails(), wanted=not paths)
    asked = asked if paths else live
    others = [trail for trail in (*live, *some(root.archived(), wanted=False)) if trail not in asked]
    ledger = loaded.get(root.name(root.ledger_path)) or read_ledger(root, read)
    trailset = TrailSet(asked, others, ledger, some(tsv_files(root.marks_dir), wanted=True), named=bool(paths))
    trailset.unreadable = unreadable
    if warn:
        for problem in unreadable.values():
            warn(problem)
    return trailset


def open_trailset(names: Sequence[str] = (), warn: Warn | None = None) -> tuple[ProjectPaths, TrailSet]:
    root, paths = locate(names)
    return root, load_trailset(root, paths, warn=warn)


def trails_in(ref: str) -> list[str]:
    """The trail that a ROW argument names, if it names one."""
    return [ref.strip().rpartition(":")[0]] if ":" in ref else []


def trailset_for(root: ProjectPaths, *refs: str) -> TrailSet:
    """A book that holds whatever these ROW arguments name."""
    return load_trailset(root, [root.to_read(name) for ref in refs for name in trails_in(ref)])


def open_row(root: ProjectPaths, ref: str) -> tuple[TrailSet, Row]:
    trailset = trailset_for(root, ref)
    return trailset, find_row(root, trailset, ref)


def find_row(root: ProjectPaths, trailset: TrailSet, ref: str) -> Row:
    """The row named by an id, a unique prefix of one, TRAIL:LINE or TRAIL:last."""
    trail, colon, place = ref.strip().rpartition(":")
    if colon:
        return _row_at(root, trailset, trail, place)
    if len(place) < MIN_PREFIX:
        raise InputError(f"{ref!r} is too short. Give {MIN_PREFIX} or more digits of an id, or TRAIL:LINE.")
    found = trailset.find(place)
    if not found:
        raise InputError(f"No row has the id {ref!r}. `declog show` prints ids; TRAIL:LINE works too.")
    if found[0].id != found[-1].id:
        choices = "".join(f"\n  {row.id}  {where(row)}  {row.decision[:60]}" for row in found[:10])
        raise InputError(f"{ref!r} could be {len(found)} rows. Give more of the id:{choices}")
    return next((row for row in reversed(found) if row.trail == found[0].trail), found[0])


def _row_at(root: ProjectPaths, trailset: TrailSet, trail: str, place: str) -> Row:
    path = root.to_read(trail)
    name = root.name(path)
    rows = (trailset.by_name.get(name) or read_trail(path, name)).rows
    with suppress(IndexError, StopIteration):
        return rows[-1] if place == "last" else next(row for row in rows if str(row.line) == place)
    known = f"Its rows are on lines {rows[0].line} to {rows[-1].line}" if rows else "Log one first"
    raise InputError(f"{name} has no row at {place!r}. {known}.")
