"""Claims whose evidence is absent, gone or altered."""

import hashlib
from collections.abc import Iterator

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, about, accept, group_if_many
from decisionlog.evidence.pointers import find_pointers
from decisionlog.evidence.resolver import Evidence, pointers_of
from decisionlog.text import listing, quote
from decisionlog.trail.row import Row, field, output_of


def evidence_missing(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        rows = [row for row in context.rows(trail) if row.state == "standing"]
        context.resolver.prefetch(rows)
        missing: dict[str, tuple[Evidence, list[Row]]] = {}
        for row in rows:
            for found in context.resolver.evidence(row):
                if found.status == "missing":
                    missing.setdefault(found.pointer.text, (found, []))[1].append(row)
        # A squash loses every commit at once, and a trail in the wrong place loses everything.
        lost = [text for text, (found, _) in missing.items() if found.pointer.kind == "commit"]
        habit = len(missing) > min(max(3, len(rows) // 8), 20)
        together = list(missing) if habit else lost if len(lost) > 1 else []
        groups = [together] if together else []
        groups += [[text] for text in sorted(missing.keys() - together)]
        yield from (_missing([missing[text] for text in group]) for group in groups)


def _missing(group: list[tuple[Evidence, list[Row]]]) -> Finding:
    rows = sorted({row for _, citing in group for row in citing}, key=lambda row: row.line)
    names = listing([quote(found.pointer.text) for found, _ in group])
    causes = listing(list(dict.fromkeys(found.detail for found, _ in group)))
    reason = f"{names} {'is' if len(group) == 1 else 'are'} cited but missing: {causes}."
    remedy = f"Add the evidence, or log a row with the right pointer and `--supersedes {rows[0].id}`."
    return about("evidence-missing", rows, reason, remedy, key=" ".join(found.pointer.text for found, _ in group))


def unsupported(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        if not trail.has_column("evidence"):
            continue
        claims = (row for row in context.rows(trail) if row.state == "standing" and row.outcome == "pass")
        bare = [row for row in claims if row.line not in trail.damage and not _supported(context, row)]
        for rows in group_if_many(bare, 2):
            first = f"{quote(rows[0].decision)} claims {quote(rows[0].result)}"
            reason = first if len(rows) == 1 else f"{len(rows):,} rows claim a pass. The first: {first}"
            remedy = f"Run the check with `declog exec`, or `declog resolve {rows[0].id} RESULT --evidence POINTER`."
            yield about("unsupported", rows, f"{reason} with no file, commit, link or command to show for it.", remedy)


def _supported(context: CheckContext, row: Row) -> bool:
    if any(pointer.kind != "text" for pointer in pointers_of(row)):
        return True
    if any(pointer.kind != "text" for pointer in find_pointers(row.result)):
        return True
    # Closing a row leans on what that row cited.
    closed = context.trailset.chain(row, 10) if "resolves" in row.fields else [row]
    cited = (found for other in closed for found in context.resolver.evidence(other))
    return any(found.pointer.kind != "text" and found.status != "missing" for found in cited)


def output_altered(context: CheckContext) -> Iterator[Finding]:
    touched = None
    if context.base and context.repo:
        touched = set(
            context.repo.run("diff", "--name-only", "--no-renames", "-z", context.base.commit, "--").split("\0")
        )
    for trail in context.trailset.trails:
        for row in trail.rows:
            path = kept_output(context, row) if "sha256" in row.fields else None
            if not path or (touched is not None and path not in touched and not context.in_scope(row)):
                continue
            file, digest = context.root.path / path, ""
            if file.is_file():
                with file.open("rb") as kept:
                    digest = hashlib.file_digest(kept, "sha256").hexdigest()
            elif not (context.repo and context.repo.at(context.resolver.commit_of(row), path)):
                continue  # never committed, so only the machine that ran it has it
            if digest != field(row, "sha256"):
                what = "no longer matches the hash in its row" if digest else "was committed and then deleted"
                remedy = f"Restore it, or run the command again with `declog exec` and have a reviewer {accept(row)}."
                yield about("output-altered", [row], f"The kept output {path} {what}.", remedy, key=digest)


def kept_output(context: CheckContext, row: Row) -> str | None:
    """The path of the output that `declog exec` kept for this row."""
    path = context.resolver.paths.normalize(output_of(row))
    return (
        path if path.startswith(context.root.name(context.root.output) + "/") and ".." not in path.split("/") else None
    )
