"""Changes that a person's ruling forbids."""

from collections.abc import Iterator

from decisionlog.ledger.guards import Guard, guard_in_words, is_outright
from decisionlog.readers.diff import Observation, diff_lines
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.guard_breaches import Breach
from decisionlog.run.project import Project
from decisionlog.text import plural, quote
from decisionlog.trail.cells import fingerprint

_REMEDY = "Flag it to have the change undone, or mark it ok to allow it."
_ONLY_THE_BASE = "A branch cannot lift a guard that its base has."


@rule(
    "guard-broken",
    "warning",
    "The diff does what a ruling's guard forbids",
    title="Does what a ruling forbids",
    advice="Undo the change. If the task cannot be done without it, log why and cite the file.",
    answered_by="editor",
)
def guard_broken(project: Project) -> Iterator[Finding]:
    remedy = f"{_REMEDY} {_ONLY_THE_BASE}" if project.scope.has_base else _REMEDY
    for breach in project.guard_breaches.breaches:
        reason = f"{_what_was_seen(breach)}, though {guard_in_words(breach.guard.text)}. {_ruling(breach.guard)}"
        path = breach.file.path
        yield guard_broken.on_change(breach.changes, path, reason, remedy, key=_key(breach), seen=_places(breach))


def _what_was_seen(breach: Breach) -> str:
    file = breach.file
    subject = breach.changes.name_with_commit(file.path)
    if breach.lines:
        return f"{subject} gained {plural(len(breach.lines), 'matching line')}"
    if file.is_new:
        return f"{subject} was added"
    if file.is_deleted:
        return f"{subject} was deleted"
    return f"{subject} was edited"


def _ruling(guard: Guard) -> str:
    decision = guard.decision
    sentence = f"{quote(decision.row.decision, 120)} ({decision.row.id}) was {decision.ruling_kind} on {decision.day}"
    if is_outright(decision):
        sentence = f"A person set this guard ({decision.row.id}) on {decision.day}"
    if why := guard.row.why or decision.ruling.why:
        sentence += f": {quote(why, 300)}"
    return f"{sentence}."


def _key(breach: Breach) -> str:
    """It holds what was written, so that a mark on one breach does not clear the next."""
    written = sorted(line.text for line in breach.lines) or [breach.file.after.replace("\r\n", "\n")]
    return fingerprint(breach.guard.decision.source, breach.guard.text, *written)


def _places(breach: Breach) -> list[Observation]:
    path = breach.file.path
    if breach.lines:
        return [Observation(path, "a line matches", line.after) for line in breach.lines]
    first = next((line.after for line in diff_lines(breach.file) if line.sign != " "), 1)
    return [Observation(path, "it changed", first)]
