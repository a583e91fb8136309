"""Proposals, and a person's rulings on them. Front ends confirm; this validates and appends."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from decisionlog.actions.identity import current_user
from decisionlog.actions.log import (
    Written,
    normalize_fields,
    row_cells,
    split_inline_fields,
    stamped_fields,
    trail_path,
    write,
)
from decisionlog.actions.sign import write_signed
from decisionlog.caller import refuse_agents
from decisionlog.config import read_config
from decisionlog.errors import InputError
from decisionlog.ledger.conflicts import ResurfacedRejection, contradicted_by, repeated_rejections
from decisionlog.ledger.guards import guard_in_words, is_outright
from decisionlog.ledger.model import ActionItem, Decision, RulingKind, action_key
from decisionlog.ledger.similarity.models.loader import Models, models_for
from decisionlog.ledger.sources import load_ledger
from decisionlog.trail.append import handing_back
from decisionlog.trail.cells import row_id
from decisionlog.trail.fields import FACTS, Fields, collect, items, merge
from decisionlog.trail.load import Warn, find_row
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field_items, refusal_result
from decisionlog.trail.times import now
from decisionlog.trail.trailset import MIN_PREFIX, TrailSet

# The fields that an approval copies from its row, so that the ledger stands without the trail.
_COPIED = (*(name for name in FACTS if name != "rating"), "depends", "transcript", "agent", "run")


class LedgerDraft(NamedTuple):
    """A ledger row that awaits a person's yes."""

    cells: list[str]
    fields: Fields


class Proposal(NamedTuple):
    """A proposal that has been logged, and its conflicts with the ledger."""

    written: Written
    resurfaced: list[ResurfacedRejection]
    contradictions: list[Decision]

    @property
    def blocker(self) -> ResurfacedRejection | None:
        return next((match for match in self.resurfaced if match.blocks), None)


def append_to_ledger(
    root: ProjectPaths, rows: Sequence[Sequence[str]], warn: Warn, base_name: str | None = None, *, signed: bool = True
) -> list[Written]:
    """Append rows of six finished cells. Every write to the ledger comes through here."""
    if signed:
        refuse_agents()
        return write_signed(root, root.ledger_path, rows, base_name, warn)
    return [Written(root.ledger_path, cells) for cells in rows]


class LedgerService:
    """Checks a request against the ledger, drafts the row for it, and records a draft that a person agreed to."""

    def __init__(self, root: ProjectPaths, trailset: TrailSet, warn: Warn, base_name: str | None = None) -> None:
        self.root = root
        self.trailset = trailset
        self._warn = warn
        self._base_ref = base_name
        self.ledger = load_ledger(root, trailset.ledger_file, base_name, warn)
        self.today = now().date()

    @cached_property
    def models(self) -> Models:
        return models_for(read_config(self.root.config), self._warn)

    def find(self, ref: str) -> Row:
        """As `find_row`, and an approved or rejected row is found even when its trail is gone.

        So is a row that only another copy of the ledger has.
        """
        try:
            return find_row(self.root, self.trailset, ref)
        except InputError:
            if len(ref) < MIN_PREFIX or self.trailset.find(ref):
                raise
            known = [decision.row for decision in self.ledger.starting(ref)]
            known += [action.row for id, action in self.ledger.actions.items() if id.startswith(ref)]
            if len(known) != 1:
                raise
            return known[0]

    def decision(self, ref: str, ruling_kind: RulingKind) -> Decision:
        """The decision that a ROW argument names, which must have this ruling."""
        row = self.find(ref)
        decision = self.ledger.decision(row.id)
        if decision is None or decision.ruling_kind != ruling_kind:
            raise InputError(f"{row.id} is not {ruling_kind} in the ledger. `declog decisions --all` lists what is.")
        return decision

    def propose(
        self, trail: str, cells: Sequence[str], given: Mapping[str, object], *, parse_inline_fields: bool = False
    ) -> Proposal:
        """`cells` are phase, decision, why and evidence. A blocked proposal is logged too, as refused."""
        phase, decision, why, evidence = cells
        with handing_back(cells):
            path = trail_path(self.root, trail)
            fields = stamped_fields(self.root, given)
            resurfaced = self.resurfaced(decision)
        if parse_inline_fields:
            evidence, inline = split_inline_fields(evidence)
            fields = merge(inline, fields)
        blocker = next((match for match in resurfaced if match.blocks), None)
        if blocker:
            # A refused proposal must leave every other row as it was.
            fields.pop("supersedes", None)
            fields.pop("resolves", None)
        result = refusal_result(blocker.rejection.day) if blocker else "proposed"
        written = write(path, [phase, decision, why, evidence, result], fields, now())
        if blocker:
            return Proposal(written, resurfaced, [])
        return Proposal(written, resurfaced, self.contradictions(decision, fields))

    def contradictions(self, text: str, fields: Fields) -> list[Decision]:
        """The live decisions that `text` contradicts, apart from those that it renews or supersedes."""
        linked_ids = items(fields.get("supersedes", "")) + items(fields.get("approves", ""))
        linked = [self.ledger.decision(id) for id in linked_ids]
        found = contradicted_by(self.ledger, text, items(fields.get("tags", "")), self.today, self.models)
        return [decision for decision in found if decision not in linked]

    def resurfaced(self, text: str) -> list[ResurfacedRejection]:
        """The rejections that `text` repeats or resembles."""
        return repeated_rejections(self.ledger, text, self.models)

    def approval(self, row: Row, given: Mapping[str, object], supersedes: Sequence[str] = ()) -> LedgerDraft:
        """The draft that approves a row or renews a decision. Front ends use `Approval`, which checks conflicts."""
        known = self._existing_decision(row)
        if known:
            return self._renewal(known, row.id, given, supersedes)
        fields = merge(_copied(row.fields), self._ruling_fields(given))
        superseded = [self.decision(ref, "approved") for ref in supersedes]
        # A proposal's own `supersedes` takes effect in the ledger only now that a person sees it.
        for id in field_items(row, "supersedes"):
            decision = self.ledger.decision(id)
            if decision and decision.stands:
                superseded.append(decision)
        cells = [row.phase, row.decision, row.why, row.evidence, "approved"]
        return LedgerDraft(cells, _approval_links(row.id, superseded) | fields)

    def _renewal(self, known: Decision, id: str, given: Mapping[str, object], supersedes: Sequence[str]) -> LedgerDraft:
        """The draft that approves a decision which the ledger already holds. Errors call it `id`."""
        if known.ruling_kind == "rejected":
            raise InputError(f"{id} was rejected on {known.day}. First `declog reopen {id} --why REASON`.")
        if known.superseded_by:
            raise InputError(f"{id} was superseded by {known.superseded_by[-1].row.id}. Propose it anew.")
        fields = merge(_copied(known.fields), self._ruling_fields(given))
        if known.status(self.today) == "expired" and fields.get("review") == known.get("review"):
            raise InputError(f"{id} expired on {known.get('review')}. Renew it with `--review DATE`.")
        superseded = [self.decision(ref, "approved") for ref in supersedes]
        if known in superseded:
            raise InputError(f"{id} cannot supersede itself. Name the decision that it replaces.")
        row = known.row
        cells = [row.phase, row.decision, self._reason_in_favour(known), row.evidence, "approved"]
        return LedgerDraft(cells, _approval_links(known.source, superseded) | fields)

    def merged(self, approval: LedgerDraft, approved_id: str, text: str) -> LedgerDraft:
        """One new decision that supersedes an approved one and all that it was to supersede."""
        other_ids = items(approval.fields.get("supersedes", ""))
        tags = [tag for id in other_ids for tag in self.decision(id, "approved").each("tags")]
        fields = merge(_copied(approval.fields), collect(("tags", tag) for tag in tags))
        superseded_ids = [approved_id, *other_ids]
        links: Fields = {"approves": row_id([*superseded_ids, text]), "supersedes": ", ".join(superseded_ids)}
        if guards := approval.fields.get("guard"):
            fields["guard"] = guards
        phase, _, why, evidence, result = approval.cells
        return LedgerDraft([phase, text, why, evidence, result], links | fields)

    def rejection(
        self, row: Row, why: str, do_not_resurface: bool, lost_to: str | None = None, guards: Sequence[str] = ()
    ) -> LedgerDraft:
        """A rejected row can be rejected again only to add do-not-resurface or a guard."""
        known = self._existing_decision(row)
        guarded = self._ruling_fields({"guard": guards})
        if known and known.ruling_kind == "rejected":
            adds_bar = do_not_resurface and not known.do_not_resurface
            adds_guard = any(guard not in known.guards for guard in items(guarded.get("guard", "")))
            if not (adds_bar or adds_guard):
                raise InputError(f"{row.id} was already rejected on {known.day}. `declog reopen` ends that.")
        links: Fields = {"rejects": known.source if known else row.id}
        if do_not_resurface:
            links["resurface"] = "never"
        if lost_to:
            links["for"] = self.decision(lost_to, "approved").row.id
        facts = {name: value for name, value in row.fields.items() if name in ("tags", "type", "transcript")}
        return LedgerDraft([row.phase, row.decision, _reason(why), "", "rejected"], links | facts | guarded)

    def guarding(self, guard: str, why: str) -> LedgerDraft:
        """The draft that forbids something outright. Like any approval, it ends when it is resolved."""
        fields = self._ruling_fields({"guard": [guard]})
        [stored] = items(fields["guard"])
        for known in self.ledger.decisions:
            if stored in known.guards and is_outright(known) and known.is_live(self.today):
                raise InputError(f"That guard is already in force. `declog resolve {known.row.id} lifted` lifts it.")
        # No row is ruled on. The ledger's ids tell this guard from the same one that was lifted earlier.
        links: Fields = {"approves": row_id([stored, *self.ledger.rows])}
        return LedgerDraft(["guard", guard_in_words(stored), _reason(why), "", "approved"], links | fields)

    def reopening(self, ref: str, why: str) -> LedgerDraft:
        row = self.decision(ref, "rejected").ruling
        return LedgerDraft([row.phase, row.decision, _reason(why), "", "reopened"], {"reopens": row.id})

    def assignment(self, ref: str, text: str, given: Mapping[str, object]) -> tuple[LedgerDraft, ActionItem | None]:
        """The action item, and the open one with another owner that it would displace."""
        decision = self.decision(ref, "approved")
        if not decision.stands:
            raise InputError(f"{decision.row.id} is {decision.status(self.today)}. Assign work to a live decision.")
        fields: Fields = {"for": decision.row.id} | normalize_fields(self.root, given)
        superseded_ids = items(fields.get("supersedes", ""))
        if any(id not in self.ledger.actions for id in superseded_ids):
            raise InputError("An action item can supersede only another action item. Name one of those.")
        displaced = self._same_action_of_another_owner(text, str(fields.get("owner")))
        if displaced and superseded_ids:
            # With --supersedes, a person has already said that the action changes hands.
            fields = merge(fields, {"supersedes": displaced.row.id})
            displaced = None
        return LedgerDraft([decision.row.phase, text, decision.row.decision, "", "open"], fields), displaced

    def _same_action_of_another_owner(self, text: str, owner: str) -> ActionItem | None:
        key = action_key(text)
        for action in self.ledger.actions.values():
            same_task = action.is_open and action_key(action.row.decision) == key
            if same_task and action.owner.casefold() != owner.casefold():
                return action
        return None

    def completion(self, row: Row, result: str, why: str, evidence: str, given: Mapping[str, object]) -> LedgerDraft:
        """The draft that closes an action item or an approved decision."""
        if row.id not in self.ledger.actions:
            row = self.decision(row.id, "approved").row
        if not result.strip():
            raise InputError("The result is empty. Say how it turned out.")
        fields: Fields = {"resolves": row.id} | normalize_fields(self.root, given)
        return LedgerDraft([row.phase, row.decision, why or row.why, evidence, result], fields)

    def describe(self, draft: LedgerDraft) -> list[str]:
        """All that a person would be agreeing to."""
        lines = [draft.cells[1], f"  why: {draft.cells[2]}"]
        for name, value in draft.fields.items():
            if name == "supersedes":
                others = (self.ledger.decision(id) for id in items(value))
                for other in filter(None, others):
                    lines.append(f"  supersedes: {other.row.decision}")
                    lines += [f"    and lifts its guard: {guard_in_words(guard)}" for guard in other.guards]
            elif name == "guard":
                lines += [f"  guard: {guard_in_words(guard)}" for guard in items(value)]
            elif name not in ("approves", "rejects", "reopens", "resolves"):
                lines.append(f"  {name}: {value if isinstance(value, str) else '; '.join(value)}")
        return lines

    def record(self, draft: LedgerDraft, by: str | None = None) -> Written:
        """Append a draft to the ledger, with who decided."""
        time = now()
        fields = draft.fields | {"by": by or current_user(self.root), "clock": self.ledger.order.next_clock(time)}
        cells = row_cells(draft.cells, fields, time)
        finishes_action = draft.fields.get("resolves") in list(self.ledger.actions)
        return append_to_ledger(self.root, [cells], self._warn, self._base_ref, signed=not finishes_action)[0]

    def _ruling_fields(self, given: Mapping[str, object]) -> Fields:
        """As `normalize_fields`, with each of the guards checked."""
        guards = given.get("guard")
        if isinstance(guards, list | tuple) and guards:
            from decisionlog.ledger.guard_patterns import checked_guard

            given = {**given, "guard": [checked_guard(guard) for guard in guards]}
        return normalize_fields(self.root, given)

    def _existing_decision(self, row: Row) -> Decision | None:
        """The row's decision, if the ledger has one. A row that no one can rule on is refused."""
        known = self.ledger.decision(row.id)
        if known is None and (row.id in self.ledger.rows or self.trailset.kind(row.trail) != "trail"):
            raise InputError(f"{row.id} is an action item, a result or a mark. Name a proposal or a decision.")
        return known

    def _reason_in_favour(self, decision: Decision) -> str:
        """The why of its first approval, or else of its proposal. A rejection's why argues against it."""
        approvals = [row for row in decision.rows if "approves" in row.fields]
        return next((row.why for row in (*approvals, *self.trailset.find(decision.source))), "")


def _approval_links(source: str, superseded: list[Decision]) -> Fields:
    ids = dict.fromkeys(decision.row.id for decision in superseded)
    return collect([("approves", source), *(("supersedes", id) for id in ids)])


def _copied(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name in _COPIED}


def _reason(why: str) -> str:
    if not why.strip():
        raise InputError("The reason is empty. The next run will read it, so say why.")
    return why
