"""A person's marks, ticks and sign-offs. The latest on each thing stands."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from decisionlog.ledger.points import Points
from decisionlog.ledger.signing.signatures import Signatures
from decisionlog.ledger.signing.signers import Signers
from decisionlog.trail.clock import RowOrder
from decisionlog.trail.row import Row, field, field_items, is_signature
from decisionlog.trail.trailset import TrailSet

# No result here is `ok` or `flag`, so a version that knows only marks passes over these rows.
SignOffKind = Literal["accepted", "rejected"]
SIGN_OFF = "sign-off"  # the phase of its row
TICKED = "ticked"
UNTICKED = "unticked"
_SIGN_OFF_KINDS: dict[str, SignOffKind] = {"accepted": "accepted", "rejected": "rejected"}

MarkKind = Literal["ok", "flag"]
_KINDS: dict[str, MarkKind] = {kind: kind for kind in get_args(MarkKind)}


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


class Mark(NamedTuple):
    """A person's ok or flag on the row with the id `target` in `trail`."""

    row: Row  # the mark's own row under reviews/
    trail: str
    target: str
    kind: MarkKind
    by: str
    note: str


class Marks:
    """Every mark in a trail set, oldest first, and the row that each is on.

    With `signers`, an ok or a sign-off that none of them signed is left out. A flag needs no signature.
    """

    def __init__(self, trailset: TrailSet, signers: Signers | None = None) -> None:
        self.all: list[Mark] = []
        self._trailset = trailset
        self._by_target: dict[tuple[str, str], list[Mark]] = {}
        files = [file.rows for file in trailset.marks]
        self.signatures = Signatures(signers, "marks", files)
        decided = [row for rows in files for row in rows if _needs_signature(row)]
        self.unsigned = [row for row in decided if not self.signatures.counts(row)]
        self.signatures.refuse_to_guess(self.unsigned)
        left_out = set(self.unsigned)
        counted = [[row for row in rows if row not in left_out and not is_signature(row)] for rows in files]
        self.order = RowOrder([self.signatures.without_clock(counted), *counted])
        for row in self.order.rows:
            self._add(row)
        self.sign_offs = read_sign_offs(trailset, self.order.rows)
        self.ticks = read_ticks(self.order.rows)

    def _add(self, row: Row) -> None:
        # A mark on a finding or a point says `about`. The first release would take its `for` for a deleted row.
        target = field(row, "for") or field(row, "about")
        kind = _KINDS.get(row.result.lower())
        if not target or kind is None:
            return
        trail = row.evidence
        if found := self._trailset.linked(target):
            # A row keeps its marks when its trail is renamed or archived.
            marked = next((other for other in found if other.trail == trail), found[0])
            trail = marked.trail
            target = marked.id
        mark = Mark(row, trail, target, kind, field(row, "by"), row.why)
        self.all.append(mark)
        self._by_target.setdefault((trail, target), []).append(mark)

    @cached_property
    def points(self) -> Points:
        """What models said. Every other method is about people's marks alone."""
        return Points(self._trailset, self.clearing())

    def on(self, row: Row) -> Mark | None:
        marks = self._by_target.get((row.trail, row.id))
        return marks[-1] if marks else None

    def standing(self) -> list[Mark]:
        return [marks[-1] for marks in self._by_target.values()]

    def standing_flags(self) -> list[Mark]:
        return [mark for mark in self.standing() if mark.kind == "flag"]

    def flags(self) -> list[tuple[Mark, Row | None]]:
        """The standing flags on the trails that were asked for, each with its row unless that is gone."""
        found = []
        for mark in self.standing_flags():
            if self._trailset.covers(mark.trail):
                rows = (row for row in self._trailset.find(mark.target) if row.trail == mark.trail)
                found.append((mark, next(rows, None)))
        return found

    def clearing(self) -> dict[str, list[Mark]]:
        """The marks that clear each fingerprint. A flag takes back every earlier ok on its row."""
        found: dict[str, list[Mark]] = {}
        for marks in self._by_target.values():
            for mark in reversed(marks):
                if mark.kind != "ok":
                    break
                for fingerprint in field_items(mark.row, "clears"):
                    found.setdefault(fingerprint, []).append(mark)
        return found


def _needs_signature(row: Row) -> bool:
    return row.result.lower() == "ok" or is_sign_off(row)
