"""Load trails, and find the row that an argument names."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from decisionlog.errors import DeclogError, InputError
from decisionlog.trail.journalled import gone_trails
from decisionlog.trail.packages import package_marks, package_of, package_trails, records_of
from decisionlog.trail.paths import ProjectPaths, find_project_root, find_root, tsv_files
from decisionlog.trail.reader import Trail, read_ledger, read_trail
from decisionlog.trail.row import Row, attach_output, output_of, where
from decisionlog.trail.trailset import MIN_PREFIX, TrailSet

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
    packages: Sequence[Path] | None = None,
    committed: Sequence[Path] = (),
) -> TrailSet:
    """The named trails, or all of them, folded with the rest of the root's files.

    A named file that cannot be read is an error. Any other is reported to `warn` and passed over.
    A trail whose file is gone is read from the journal.
    `packages` are the packages' trails, if the caller has already looked for them.
    `committed` are the trails and marks of a branch that is not checked out, which `read` must know how to read.
    """
    if packages is None:
        packages = package_trails(root)
    gone = gone_trails(root, paths)
    loaded: dict[str, Trail] = {}
    for path in paths:
        name = root.name(path)
        loaded[name] = gone.get(name) or read(path, name)
    asked = list(loaded.values())

    unreadable: dict[str, str] = {}

    def read_each(files: Sequence[Path], *, report: bool) -> list[Trail]:
        for path in files:
            name = root.name(path)
            try:
                loaded[name] = loaded.get(name) or read(path, name)
            except DeclogError as error:
                if report:
                    unreadable[name] = str(error)
        return [loaded[name] for name in map(root.name, files) if name in loaded]

    committed_marks = [path for path in committed if path.parent == root.marks_dir]
    committed_trails = [path for path in committed if path.parent != root.marks_dir]
    live = read_each(list(dict.fromkeys([*root.trails(), *packages, *committed_trails])), report=not paths)
    live += [trail for name, trail in gone.items() if name not in loaded]
    archived = read_each(root.archived(), report=False)
    if not paths:
        asked = live
    asked_names = {trail.name for trail in asked}
    others = [trail for trail in (*live, *archived) if trail.name not in asked_names]
    ledger = loaded.get(root.name(root.ledger_path)) or read_ledger(root, read)
    marks = read_each(sorted({*tsv_files(root.marks_dir), *committed_marks}) + package_marks(packages), report=True)
    for trail in (*asked, *others):
        _attach_output(root, trail)
    trailset = TrailSet(asked, others, ledger, marks, named=bool(paths))
    trailset.unreadable = unreadable
    if warn:
        for problem in unreadable.values():
            warn(problem)
    return trailset


def _attach_output(root: ProjectPaths, trail: Trail) -> None:
    if not package_of(trail.name):
        attach_output(root, trail.rows)
        return
    for row in trail.rows:
        attach_output(records_of(root, trail.name, output_of(row)), [row])


def open_trailset(names: Sequence[str] = (), warn: Warn | None = None) -> tuple[ProjectPaths, TrailSet]:
    root, paths = locate(names)
    return root, load_trailset(root, paths, warn=warn)


def trails_in(ref: str) -> list[str]:
    """The trail that a ROW argument names, if it names one."""
    trail, colon, _ = ref.strip().rpartition(":")
    return [trail] if colon else []


def trailset_for(root: ProjectPaths, *refs: str) -> TrailSet:
    """A trail set that holds whatever these ROW arguments name."""
    return load_trailset(root, [root.to_read(name) for ref in refs for name in trails_in(ref)])


def open_row(root: ProjectPaths, ref: str) -> tuple[TrailSet, Row]:
    trailset = trailset_for(root, ref)
    return trailset, find_row(root, trailset, ref)


def find_row(root: ProjectPaths, trailset: TrailSet, ref: str, visible: Callable[[Row], bool] | None = None) -> Row:
    """The row named by an id, a unique prefix of one, TRAIL:LINE or TRAIL:last.

    With `visible`, only those rows of the trail set are looked at, and no other file is read.
    A hidden row then gives the same error as one that does not exist.
    """
    trail, colon, location = ref.strip().rpartition(":")
    if colon and visible:
        loaded = trailset.by_name.get(root.name(root.to_read(trail)))
        row = loaded and _row_on_line(list(filter(visible, loaded.rows)), location)
        if not row:
            raise _no_visible_row(ref)
        return row
    if colon:
        return _row_in_file(root, trailset, trail, location)
    return _row_with_id(trailset, ref, visible)


def _row_with_id(trailset: TrailSet, ref: str, visible: Callable[[Row], bool] | None) -> Row:
    prefix = ref.strip()
    if len(prefix) < MIN_PREFIX:
        raise InputError(f"{ref!r} is too short. Give {MIN_PREFIX} or more digits of an id, or TRAIL:LINE.")
    found = trailset.find(prefix)
    if visible:
        found = list(filter(visible, found))
        if not found:
            raise _no_visible_row(ref)
    if not found:
        raise InputError(f"No row has the id {ref!r}. `declog show` prints ids; TRAIL:LINE works too.")
    if found[0].id != found[-1].id:
        choices = "".join(f"\n  {row.id}  {where(row)}  {row.decision[:60]}" for row in found[:10])
        raise InputError(f"{ref!r} could be {len(found)} rows. Give more of the id:{choices}")
    # Identical rows share an id. Take the last of them in the first trail that has one.
    return next(row for row in reversed(found) if row.trail == found[0].trail)


def _row_in_file(root: ProjectPaths, trailset: TrailSet, trail: str, location: str) -> Row:
    path = root.to_read(trail)
    name = root.name(path)
    rows = (trailset.by_name.get(name) or read_trail(path, name)).rows
    if row := _row_on_line(rows, location):
        attach_output(root, [row])
        return row
    hint = f"Its rows are on lines {rows[0].line} to {rows[-1].line}" if rows else "Log one first"
    raise InputError(f"{name} has no row at {location!r}. {hint}.")


def _row_on_line(rows: Sequence[Row], location: str) -> Row | None:
    """`location` is a line number or "last"."""
    if rows and location == "last":
        return rows[-1]
    return next((row for row in rows if str(row.line) == location), None)


def _no_visible_row(ref: str) -> InputError:
    return InputError(f"{ref!r} names no single row of yours. Give the id of a row that you logged.")
