"""Record a person's verdict on a whole run."""

from decisionlog.actions.log import Written
from decisionlog.actions.mark import MarkRow, write_mark
from decisionlog.errors import InputError
from decisionlog.ledger.marks import SIGN_OFF, SignOffKind
from decisionlog.render.symbols import verdict_title
from decisionlog.review.review import Review
from decisionlog.review.review_state import digest_of_rows
from decisionlog.text import plural

_MOST_TO_READ = 3


class SigningOff:
    """One trail, as this check saw it. A front end shows `describe`, asks, and then calls `record`."""

    def __init__(self, review: Review, trail: str, seen: str | None = None) -> None:
        """`seen` is the key that a page gave for the run."""
        trailset = review.project.trailset
        held = trailset.by_name.get(trail)
        if not (held and held.rows and trailset.kind(trail) == "trail"):
            raise InputError(f"{trail or 'This project'} has no run to sign off. Name a trail that has rows.")
        self._check_result = review
        self._trail = held
        self._content = review.facts.content_of(trail)
        if seen and seen != review.state_of(trail).key:
            raise InputError(f"{trail} has changed since that page was made. Review it again, or leave out --content.")

    def describe(self) -> list[str]:
        """All that the person would be signing off."""
        result = self._check_result
        name = self._trail.name
        verdict = result.verdict_of_trail(name)
        files = plural(len(self._content.ids), "changed file")
        branch = next((f" on {run.branch}" for run in result.runs_of(name)[-1:] if run.branch), "")
        lines = [
            f"{name}{branch}: {plural(len(self._trail.rows), 'row')}, {files}",
            f"Verdict: {verdict_title(verdict)}",
        ]
        proof = verdict.proof
        lines += [f"• {proof.brief if reason == proof.sentence else reason}" for reason in verdict.reasons]
        lines += [f"• To read: {spot.sentence}" for spot in proof.to_read[:_MOST_TO_READ]]
        if more := len(proof.to_read[_MOST_TO_READ:]):
            lines.append(f"• And {more:,} more to read.")
        return lines

    def record(self, kind: SignOffKind, note: str = "", by: str | None = None) -> Written:
        rows = self._trail.rows
        fields = {
            "upto": self._check_result.state_of(self._trail.name).last_row.id,
            "rows": digest_of_rows(rows),
            **self._content.for_sign_off(),
        }
        cells = [SIGN_OFF, f"{kind} the run", note, self._trail.name, kind]
        return write_mark(self._check_result, MarkRow(self._trail.name, cells, list(fields.items())), by)
