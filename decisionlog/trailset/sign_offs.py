"""A person's verdict on a whole run, and the files that they ticked off. Both lie among the marks."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from decisionlog.trail.row import Row, field
from decisionlog.trailset.links import TrailSet

# No result here is `ok` or `flag`, so a version that knows only marks passes over these rows.
SignOffKind = Literal["accepted", "rejected"]
SIGN_OFF = "sign-off"  # the phase of its row
TICKED = "ticked"
UNTICKED = "unticked"
_SIGN_OFF_KINDS: dict[str, SignOffKind] = {"accepted": "accepted", "rejected": "rejected"}


class SignOff(NamedTuple):
    """A person accepted or rejected a trail, as far as it had got."""

    row: Row  # its own row under reviews/
    trail: str
    kind: SignOffKind
    by: str
    note: str


def is_sign_off(row: Row) -> bool:
    return row.phase == SIGN_OFF and row.result in _SIGN_OFF_KINDS


def read_sign_offs(trailset: TrailSet, rows: Iterable[Row]) -> list[SignOff]:
    found = []
    for row in filter(is_sign_off, rows):
        # A trail keeps its sign-offs when it is renamed or archived.
        trails = [last.trail for last in trailset.linked(field(row, "upto"))]
        trail = trails[0] if trails and row.evidence not in trails else row.evidence
        found.append(SignOff(row, trail, _SIGN_OFF_KINDS[row.result], field(row, "by"), row.why))
    return found


def standing_rejections(sign_offs: Iterable[SignOff]) -> list[SignOff]:
    """Each trail's last sign-off, if that is a rejection. The newest comes first."""
    latest: dict[str, SignOff] = {}
    for sign_off in reversed(list(sign_offs)):
        latest.setdefault(sign_off.trail, sign_off)
    return [sign_off for sign_off in latest.values() if sign_off.kind == "rejected"]


def read_ticks(rows: Iterable[Row]) -> set[str]:
    """The keys of the versions of files that are ticked off."""
    latest = {field(row, "about"): row.result for row in rows if row.result in (TICKED, UNTICKED)}
    return {key for key, result in latest.items() if result == TICKED}
