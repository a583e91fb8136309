"""Credentials that were logged, or that a watched command printed."""

from collections.abc import Iterator
from itertools import islice

from decisionlog.redaction import SIGNS_OF_SECRETS, Secret, find_secret, secrets_by_line
from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import rule
from decisionlog.run.project import Project
from decisionlog.sieve import Sieve
from decisionlog.trail.kept_files import read_kept
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, all_text, output_hashes

_MOST_IN_ONE_OUTPUT = 200
_SIGNS = Sieve(SIGNS_OF_SECRETS)


@rule(
    "secret",
    "warning",
    "Text shaped like a credential, in a row or in kept output",
    title="Holds what looks like a secret",
)
def secret(project: Project) -> Iterator[Finding]:
    for trail in project.trails_and_ledger:
        for row in project.rows(trail):
            text = all_text(row)
            if _SIGNS.candidates(text) and (kind := find_secret(text)):
                reason = f"The row holds what looks like a credential ({kind})."
                remedy = f"Revoke it, since superseding the row does not hide it, then {mark_ok_hint(row)}."
                yield secret.on_rows([row], reason, remedy)
        yield from _in_kept_output(project, trail)


def _in_kept_output(project: Project, trail: Trail) -> Iterator[Finding]:
    """One finding for each row that printed a secret which no earlier row of the trail had printed."""
    printed = dict(_first_printed(project, trail))
    fixtures = _in_the_code(project, [each for found in printed.values() for each in found])
    for row, found in printed.items():
        real = [each for each in found if each.text not in fixtures]
        shown = max(real or found, key=lambda each: each.is_known_by_shape)
        place = f"{project.kept_output(row)}:{shown.line}"
        reason = f"The kept output holds what looks like a credential ({shown.kind}), at {place}."
        if real:
            remedy = f"Revoke it if it is real, then {mark_ok_hint(row)}."
            yield secret.on_rows([row], reason, remedy, key="output")
        else:
            remedy = "The committed code has the same text, so it may be a test's."
            yield secret.on_rows([row], reason, remedy, key="output", level="note")


def _first_printed(project: Project, trail: Trail) -> Iterator[tuple[Row, list[Secret]]]:
    read = set()
    seen = set()
    for row in project.rows(trail):
        path = project.kept_output(row)
        if not path or path in read:
            continue
        read.add(path)
        output = read_kept(project.root, path, output_hashes(row)) or b""
        new = []
        for found in islice(secrets_by_line(output.decode("utf-8", "replace")), _MOST_IN_ONE_OUTPUT):
            if (found.kind, found.text) not in seen:
                seen.add((found.kind, found.text))
                new.append(found)
        if new:
            yield row, new


def _in_the_code(project: Project, found: list[Secret]) -> set[str]:
    """A failing test prints its own source, with any made-up password in it. A vendor's token gets no such excuse."""
    if not (project.repo and project.repo.head):
        return set()
    texts = {each.text for each in found if each.text.isprintable() and not each.is_known_by_shape}
    texts -= {each.text for each in found if each.is_known_by_shape}
    return project.repo.texts_in(project.repo.head, texts, project.root.name(project.root.audit))
