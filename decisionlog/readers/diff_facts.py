"""What a diff did that a reader would want to know of, with no judgement of it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from decisionlog.readers.code.public_names import removed_names
from decisionlog.readers.dependencies import dependencies_in, is_manifest
from decisionlog.readers.diff import FileChange, split_lines
from decisionlog.readers.file_kinds import is_code, is_source, kind_of
from decisionlog.readers.gates.documents import UnreadableError
from decisionlog.readers.testcode.changes import SAMPLE_FOLDERS, DroppedTest
from decisionlog.regex import Regex

FactKind = Literal[
    "dependency-added",
    "dependency-removed",
    "dependency-major",
    "file-deleted",
    "migration",
    "name-removed",
    "test-removed",
    "test-skipped",
]

_MIGRATION = Regex(r"(?:^|/)(?:[Mm]igrations|db/(?:migrate|migration|changelog)|alembic/versions)/")
_MOST_COMPARED = 200  # new files, with each deleted one that has no exact copy


class DiffFact(NamedTuple):
    """Its attributes are the keys of `diff_facts` in `declog check --json`."""

    kind: FactKind
    name: str  # of the dependency, file, public name or test
    path: str
    detail: str = ""


def diff_facts(files: Sequence[FileChange], dropped: Sequence[DroppedTest]) -> list[DiffFact]:
    moves = _moves(files)
    own = [file for file in files if SAMPLE_FOLDERS.isdisjoint(file.path.split("/"))]
    migrations = [file for file in own if _is_migration(file.path)]
    facts = list(_dependency_facts(own))
    for file in files:
        if file.is_deleted and file.path not in moves:
            facts.append(DiffFact("file-deleted", file.path, file.path))
    for file in migrations:
        if not file.is_deleted:
            how = "moved" if file.path in moves.values() else "added" if file.is_new else "edited"
            facts.append(DiffFact("migration", file.path, file.path, how))
    source = [file for file in own if is_source(file) and not _is_migration(file.path)]
    facts += [DiffFact("name-removed", name, path) for path, name in removed_names(source)]
    facts += [DiffFact("test-removed" if test.is_gone else "test-skipped", test.name, test.path) for test in dropped]
    return facts


def _is_migration(path: str) -> bool:
    """Migrations are numbered or dated, which tells them from a migration tool's own code."""
    folder = _MIGRATION.search(path)
    if folder is None or kind_of(path) != "source":
        return False
    is_numbered = any(map(str.isdigit, path[folder.end() :]))
    return path.endswith(".sql") or (is_numbered and (is_code(path) or "changelog" in folder[0]))


def _moves(files: Sequence[FileChange]) -> dict[str, str]:
    """Each deleted file's new path, where a new file is its copy or shares most of its lines."""
    deleted = [file for file in files if file.is_deleted]
    new = [file for file in files if file.is_new] if deleted else []
    by_text = {file.after: file.path for file in new}
    moves = {file.path: by_text[file.before] for file in deleted if file.before in by_text}
    copies = set(moves.values())
    lines = {file.path: _lines(file.after) for file in new if file.path not in copies}
    for file in (file for file in deleted if file.path not in moves):
        old = _lines(file.before)
        name = file.path.rpartition("/")[2]
        for path in sorted(lines, key=lambda path: not path.endswith(name))[:_MOST_COMPARED]:
            if 2 * len(old & lines[path]) > max(len(old), len(lines[path])):
                moves[file.path] = path
                del lines[path]
                break
    return moves


def _lines(text: str) -> set[str]:
    return {line.strip() for line in split_lines(text)} - {""}


def _dependency_facts(files: Sequence[FileChange]) -> Iterator[DiffFact]:
    """One that left a manifest for another is compared across the two."""
    manifests = list(_manifests(files))
    left = {name: before[name] for _, before, after in manifests for name in before.keys() - after.keys()}
    arrived = {name for _, before, after in manifests for name in after.keys() - before.keys()}
    for path, before, after in manifests:
        for name, majors in after.items():
            earlier = before.get(name, left.get(name))
            if earlier is None:
                yield DiffFact("dependency-added", name, path)
            elif earlier and majors and earlier != majors:
                yield DiffFact("dependency-major", name, path, f"{_either(earlier)} → {_either(majors)}")
        for name in sorted(before.keys() - after.keys() - arrived):
            yield DiffFact("dependency-removed", name, path)


def _manifests(files: Sequence[FileChange]) -> Iterator[tuple[str, dict[str, set[str]], dict[str, set[str]]]]:
    for file in files:
        if is_manifest(file.path) and not (file.is_too_large or file.is_binary):
            try:
                yield file.path, dependencies_in(file.path, file.before), dependencies_in(file.path, file.after)
            except (UnreadableError, RecursionError):
                continue  # one side alone would look as if everything came or went


def _either(majors: set[str]) -> str:
    return " or ".join(sorted(majors))
