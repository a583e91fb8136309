"""Credentials that were logged."""

from collections.abc import Iterator

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, mark_ok_hint
from decisionlog.checks.rule import rule
from decisionlog.redaction import find_secret
from decisionlog.trail.row import all_text


@rule("secret", "warning", "Text shaped like a credential")
def secret(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails_and_ledger:
        for row in context.rows(trail):
            if kind := find_secret(all_text(row)):
                reason = f"The row holds what looks like a credential ({kind})."
                remedy = f"Revoke it, since superseding the row does not hide it, then {mark_ok_hint(row)}."
                yield secret.on_rows([row], reason, remedy)
