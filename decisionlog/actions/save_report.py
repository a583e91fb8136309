"""Write a report to a file, but never over a trail or another file that declog keeps."""

import os
from pathlib import Path

from decisionlog.errors import InputError, SystemFault
from decisionlog.run.project import Project
from decisionlog.trail.reader import read_trail

# The first bytes of each format. An old report may be overwritten, even if the trail reader finds rows in it.
_REPORT_STARTS = (b"## ", b"<!doctype html>", b'{\n"level"')


def save(project: Project, path: Path, text: str) -> None:
    if _is_record(project, path):
        raise InputError(f"{path} is a trail, or part of a trail's record. Give -o another name, like report.html.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "replace", newline="\n")
    except OSError as error:
        raise SystemFault(f"Cannot write {path}: {error.strerror}. Check the path, permissions and space.") from None


def _is_record(project: Project, path: Path) -> bool:
    root = project.root
    real = Path(os.path.realpath(path))
    if ".tsv" in (path.suffix.lower(), real.suffix.lower()) or real == root.config:
        return True
    if any(map(real.is_relative_to, (root.output, root.marks_dir, root.transcripts, root.archive))):
        return True
    if not real.is_file():
        return False
    known = (root.path / name for name in project.trailset.by_name)
    return any(file.is_file() and file.samefile(real) for file in known) or _reads_as_trail(real)


def _reads_as_trail(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(32).startswith(_REPORT_STARTS):
            return False
    try:
        return read_trail(path, path.name).layout is not None
    except InputError:
        return False
