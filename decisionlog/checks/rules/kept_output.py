"""Output that `declog exec` kept, and that is no longer as it was."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, mark_ok_hint
from decisionlog.checks.rule import rule
from decisionlog.evidence.preview import read_committed
from decisionlog.trail.kept_files import MAX_KEPT_BYTES, trimmed
from decisionlog.trail.row import Row, field, output_hashes


@rule(
    "output-altered",
    "error",
    "Output kept by `exec` no longer matches its hash, or was committed and then deleted",
    title="Kept output was changed",
    advice="Run the command again with `declog exec`, and leave its output alone.",
)
def output_altered(context: CheckContext) -> Iterator[Finding]:
    changed_by_branch = _changed_by_branch(context)
    for row in context.trailset.rows:
        path = context.kept_output(row)
        if not path or not (context.in_scope(row) or path in changed_by_branch):
            continue
        digest = _sha256(context.root.path / path)
        if digest == field(row, "sha256") or _only_trimmed(context, row, path):
            continue
        if digest:
            what = "no longer matches the hash in its row"
        elif context.repo and context.repo.at(context.resolver.commit_of(row), path):
            what = "was committed and then deleted"
        else:
            continue  # never committed, so only the machine that ran it has it
        remedy = f"Do not rely on that output. Restore it, or accept the loss with {mark_ok_hint(row)}."
        yield output_altered.on_rows([row], f"The kept output {path} {what}.", remedy, key=digest)


def _only_trimmed(context: CheckContext, row: Row, path: str) -> bool:
    """Whether the file differs from what was kept only in white space at the ends of its lines."""
    file = context.root.path / path
    if not file.is_file() or file.stat().st_size > MAX_KEPT_BYTES:
        return False
    data = file.read_bytes()
    hashes = output_hashes(row)
    if hashes.match(data):
        return True
    # An older row has no hash of the trimmed form, but git may have the file as it was kept.
    commit = context.resolver.commit_of(row)
    if not (context.repo and commit):
        return False
    original = read_committed(context.repo, commit, path, MAX_KEPT_BYTES)
    return original is not None and hashes.match(original) and trimmed(original) == trimmed(data)


def _changed_by_branch(context: CheckContext) -> set[str]:
    if not (context.base and context.repo):
        return set()
    return set(context.repo.changed_since(context.base.commit))


def _sha256(file: Path) -> str:
    """Empty where there is no such file."""
    if not file.is_file():
        return ""
    with file.open("rb") as kept:
        return hashlib.file_digest(kept, "sha256").hexdigest()
