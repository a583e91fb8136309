"""Output that `declog exec` kept, and that is no longer as it was."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, mark_ok_hint
from decisionlog.checks.rule import rule
from decisionlog.trail.row import field


@rule("output-altered", "error", "Output kept by `exec` no longer matches its hash, or was committed and then deleted")
def output_altered(context: CheckContext) -> Iterator[Finding]:
    changed_by_branch = _changed_by_branch(context)
    for row in context.trailset.rows:
        path = context.kept_output(row)
        if not path or not (context.in_scope(row) or path in changed_by_branch):
            continue
        digest = _sha256(context.root.path / path)
        if digest == field(row, "sha256"):
            continue
        if digest:
            what = "no longer matches the hash in its row"
        elif context.repo and context.repo.at(context.resolver.commit_of(row), path):
            what = "was committed and then deleted"
        else:
            continue  # never committed, so only the machine that ran it has it
        remedy = f"Restore it, or run the command again with `declog exec` and have a reviewer {mark_ok_hint(row)}."
        yield output_altered.on_rows([row], f"The kept output {path} {what}.", remedy, key=digest)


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
