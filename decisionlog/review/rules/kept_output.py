"""Output that `declog exec` kept, and that is no longer as it was."""

import hashlib
from collections.abc import Iterator

from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import rule
from decisionlog.run.evidence.preview import read_committed, read_final
from decisionlog.run.project import Project
from decisionlog.trail.kept_files import MAX_KEPT_BYTES, trimmed
from decisionlog.trail.row import Row, field, output_hashes


@rule(
    "output-altered",
    "error",
    "Output kept by `exec` no longer matches its hash, or was committed and then deleted",
    title="Kept output was changed",
    advice="Run the command again with `declog exec`, and leave its output alone.",
    outlives_run=True,
)
def output_altered(project: Project) -> Iterator[Finding]:
    changed = changed_by_branch(project)
    for row in project.trailset.rows:
        path = project.kept_output(row)
        if not path or not (project.in_scope(row) or path in changed):
            continue
        digest = _sha256(project, path)
        if digest == field(row, "sha256") or _only_trimmed(project, row, path):
            continue
        if digest:
            what = "no longer matches the hash in its row"
        elif project.repo and project.repo.at(project.resolver.commit_of(row), path):
            what = "was committed and then deleted"
        else:
            continue  # never committed, so only the machine that ran it has it
        remedy = f"Do not rely on that output. Restore it, or accept the loss with {mark_ok_hint(row)}."
        yield output_altered.on_rows([row], f"The kept output {path} {what}.", remedy, key=digest)


def _only_trimmed(project: Project, row: Row, path: str) -> bool:
    """Whether the file differs from what was kept only in white space at the ends of its lines."""
    data = read_final(project.resolver, path, MAX_KEPT_BYTES)
    if data is None or not (project.tree.branch or (project.root.path / path).is_file()):
        return False
    hashes = output_hashes(row)
    if hashes.match(data):
        return True
    # An older row has no hash of the trimmed form, but git may have the file as it was kept.
    commit = project.resolver.commit_of(row)
    if not (project.repo and commit):
        return False
    original = read_committed(project.repo, commit, path, MAX_KEPT_BYTES)
    return original is not None and hashes.match(original) and trimmed(original) == trimmed(data)


def changed_by_branch(project: Project) -> set[str]:
    if not (project.scope.start and project.repo):
        return set()
    return set(project.repo.changed_since(project.scope.start))


def _sha256(project: Project, path: str) -> str:
    """Empty where there is no such file."""
    if project.tree.branch:
        data = read_final(project.resolver, path, MAX_KEPT_BYTES)
        return "" if data is None else hashlib.sha256(data).hexdigest()
    file = project.root.path / path
    if not file.is_file():
        return ""
    with file.open("rb") as kept:
        return hashlib.file_digest(kept, "sha256").hexdigest()
