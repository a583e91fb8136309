"""Which rows a Markdown log adds to the ledger. Ids come from content, so a second import adds none."""

import re
from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.ledger.guard_patterns import checked_guard
from decisionlog.ledger.markdown_parser import DO_NOT_RESURFACE, Item, MarkdownEntry, MarkdownLog
from decisionlog.ledger.model import Decision, Ledger, action_key, day_of
from decisionlog.ledger.similarity.repeats import find_repeats
from decisionlog.redaction import mask
from decisionlog.trail.cells import decode, encode, row_id
from decisionlog.trail.fields import RATINGS, Fields, collect, confidence, items, join_block
from decisionlog.trail.row import Row, field, field_items

_FACTS = ("owner", "context", "tags", "type", "override", "depends", "transcript", "agent", "run")


class ImportPlan(NamedTuple):
    """The rows that an import would append, how many decisions are new, and the lines that it leaves out."""

    rows: list[list[str]]  # six cells each
    new: int
    changed: list[Decision]  # decisions already in the ledger that these rows alter
    unplaced: list[tuple[int, str]]


def plan_import(log: MarkdownLog, ledger: Ledger, by: str) -> ImportPlan:
    return _Planner(log, ledger, by).plan()


def _key(day: str, text: str) -> str:
    return row_id([day, *action_key(text)])


def _resurfaced_lines(log: MarkdownLog, ledger: Ledger) -> dict[int, str]:
    """The line of each entry that takes up a do-not-resurface idea again, with the day of its rejection."""
    known = {action_key(decision.row.decision) for decision in ledger.decisions if decision.ruling_kind != "approved"}
    barred = [(decision.day, decision.row.decision) for decision in ledger.do_not_resurface_rejections]
    for entry in log.entries:
        barred += [(entry.day, i.text) for i in entry.lists["rejected"] if i.ticked and action_key(i.text) not in known]
    entries = [entry for entry in log.entries if not entry.values.get("status", "").lower().startswith("rejected")]
    repeats = find_repeats([entry.decision for entry in entries], [text for _, text in barred], None)
    pairs = ((entries[repeat.proposal], barred[repeat.rejected][0]) for repeat in repeats if repeat.blocks)
    return {entry.line: day for entry, day in pairs if day <= entry.day}


class _Planner:
    """Matches a log's entries with the ledger's decisions, and builds the rows that the ledger lacks."""

    def __init__(self, log: MarkdownLog, ledger: Ledger, by: str) -> None:
        self._ledger = ledger
        self._by = by
        self._rows: list[list[str]] = []
        self._changed: list[Decision] = []
        self._unplaced = list(log.unplaced)
        self._new = 0
        self._known = {_key(str(day_of(d.row.ts)), d.row.decision): d for d in ledger.decisions}
        self._ids: dict[str, str] = {decision.source: decision.row.id for decision in ledger.decisions}
        self._entries: dict[str, MarkdownEntry] = {}
        self._by_day: dict[str, dict[str, tuple[str, str]]] = {}  # day -> source -> title and tags
        for decision in (d for d in ledger.decisions if d.ruling_kind == "approved"):
            day = self._by_day.setdefault(str(day_of(decision.row.ts)), {})
            day[decision.source] = decision.row.phase, decision.get("tags")
        keys = {_key(entry.day, entry.decision) for entry in log.entries}
        # Imported before, under a heading that is still in the log, but with other words.
        self._reworded = {
            (d.row.ts[:10], d.row.phase): d
            for key, d in self._known.items()
            if key not in keys and d.source == key and d.row.phase
        }
        self._resurfaced = _resurfaced_lines(log, ledger)
        for entry in sorted(log.entries, key=lambda entry: entry.day):
            self._admit(entry)

    def _admit(self, entry: MarkdownEntry) -> None:
        """Accept the entry for import, or note why it is left out."""
        source, known = self._identify(entry)
        if not entry.decision:
            self._unplaced.append((entry.line, "the entry has neither a decision nor a title"))
        elif re.match(r"(?i)propos|pending|draft", entry.values.get("status", "")):
            self._unplaced.append((entry.line, "the entry is only proposed; `declog propose` takes those"))
        elif entry.line in self._resurfaced and not (known and known.ruling_kind == "approved"):
            cause = (
                f"it repeats what was rejected for good on {self._resurfaced[entry.line]}; `declog reopen` that first"
            )
            self._unplaced.append((entry.line, cause))
        elif not known and (old := self._reworded.get((entry.day, entry.title))):
            cause = f"{old.row.id} has this date and title but other words; to keep both, change the title"
            self._unplaced.append((entry.line, cause))
        elif source in self._entries:
            self._unplaced.append((entry.line, f"the entry repeats the one on line {self._entries[source].line}"))
        else:
            self._entries[source] = entry
            self._by_day.setdefault(entry.day, {})[source] = entry.title, entry.values.get("tags", "")

    def _identify(self, entry: MarkdownEntry) -> tuple[str, Decision | None]:
        """The id that the entry goes by, and its decision if the ledger already has it."""
        key = _key(entry.day, entry.decision)
        stated = entry.values.get("id", "")
        known = self._ledger.decision(stated)
        if not known and not stated:
            known = self._known.get(key)
        if known:
            return known.source, known
        if re.fullmatch(r"[0-9a-f]{12}", stated):
            return stated, None
        return key, None

    def plan(self) -> ImportPlan:
        supersedes: dict[str, list[str]] = {source: [] for source in self._entries}
        for source, entry in self._entries.items():
            supersedes[source] += self._named(source, entry, "supersedes")
        for source, entry in self._entries.items():
            for newer in self._named(source, entry, "superseded by", supersedes):
                supersedes[newer].append(source)
        for source, entry in self._entries.items():
            self._entry(source, entry, list(dict.fromkeys(supersedes[source])))
        return ImportPlan(self._rows, self._new, list(dict.fromkeys(self._changed)), sorted(self._unplaced))

    def _named(
        self, source: str, entry: MarkdownEntry, label: str, supersedes: dict[str, list[str]] | None = None
    ) -> list[str]:
        """The decisions that a date, or in our own export an id, stands for."""
        text = entry.values.get(label, "")
        found = [id for id in re.findall(r"\b[0-9a-f]{12}\b", text) if id in self._entries or id in self._ids]
        days = [] if found else re.findall(r"\d{4}-\d\d-\d\d", text)
        for day in days:
            choices = {other: about for other, about in self._by_day.get(day, {}).items() if other != source}
            tags = set(items(entry.values.get("tags", "")))
            # Try each way to tell that day's decisions apart, until one leaves a single decision.
            for fitting in (
                list(choices),
                [other for other in choices if source in (supersedes or {}).get(other, ())],
                [other for other, (title, _) in choices.items() if title and title.casefold() in text.casefold()],
                [other for other, (title, _) in choices.items() if title.casefold() == entry.title.casefold()],
                [other for other, (_, theirs) in choices.items() if tags & set(items(theirs))],
            ):
                if len(fitting) == 1:
                    found += fitting
                    break
        found = [other for other in found if supersedes is None or other in supersedes]
        if text and not found:
            self._unplaced.append((entry.lines[label], f"{mask(text)[:60]!r} names no single decision; add its title"))
        return found

    def _entry(self, source: str, entry: MarkdownEntry, supersedes: list[str]) -> None:
        values = entry.values
        known = self._ledger.decision(source)
        status = values.get("status", "").lower()
        facts = self._facts(entry) | self._new_guards(entry, known)
        cells = [entry.title, entry.decision, values.get("why", ""), values.get("evidence", "")]
        if known is None:
            self._new += 1
        if status.startswith("rejected"):
            if known is None:
                links = collect(
                    [("rejects", source), ("resurface", "never" if DO_NOT_RESURFACE.lower() in status else "")]
                )
                self._add(entry.day, [*cells, "rejected"], links | facts, values.get("by"))
            return
        if known:
            # Only what the ledger never held: an old copy of the log must not undo a later renewal.
            facts = {n: v for n, v in facts.items() if all(row.fields.get(n) != v for row in known.rows)}
            supersedes = [other for other in supersedes if all(old.source != other for old in known.supersedes)]
            if facts or supersedes:
                self._changed.append(known)
        if known is None or facts or supersedes:
            self._changed += filter(None, map(self._ledger.decision, supersedes))
            links = collect([("approves", source), *(("supersedes", self._ids.get(id, id)) for id in supersedes)])
            self._ids.setdefault(source, self._add(entry.day, [*cells, "approved"], links | facts, values.get("by")))
        for item in entry.lists["rejected"]:
            self._rejection(source, entry, item, known)
        for item in entry.lists["actions"]:
            self._action(source, entry, item, known)
        closed = "result" in values or (status.startswith("completed") and not entry.lists["actions"])
        if closed and not (known and known.completion):
            if known:
                self._changed.append(known)
            day = self._day(entry.lines.get("completed", entry.line), values.get("completed", "")) or entry.day
            rating = values.get("rating", "") if values.get("rating") in RATINGS else ""
            links = collect([("resolves", self._ids[source]), ("rating", rating)])
            self._add(day, [*cells[:3], "", values.get("result", "completed")], links)

    def _facts(self, entry: MarkdownEntry) -> Fields:
        values = entry.values
        pairs = [(name, values.get(name, "")) for name in _FACTS if name != "tags"]
        pairs += [("tags", tag.strip("[]#`")) for tag in items(values.get("tags", ""))]
        pairs += [("alt", item.text) for item in entry.lists["alt"]]
        pairs += [(n, self._day(entry.lines[n], values[n])) for n in ("due", "review") if n in values]
        if stated := values.get("confidence"):
            level = confidence(re.split(r"[ ,;(]", stated.replace(" / ", "/"))[0])
            if level is None:
                self._unplaced.append((entry.lines["confidence"], f"cannot read the confidence {mask(stated)[:40]!r}"))
            else:
                pairs.append(("confidence", str(level)))
        return collect((name, decode(encode(value))) for name, value in pairs)

    def _new_guards(self, entry: MarkdownEntry, known: Decision | None) -> Fields:
        """The entry's guards that the ledger never held."""
        guards = []
        for item in entry.lists["guard"]:
            try:
                guards.append(checked_guard(item.text))
            except InputError as error:
                self._unplaced.append((item.line, str(error)))
        rows = known.rows if known else []
        held = {guard for row in rows for guard in field_items(row, "guard")}
        return collect(("guard", guard) for guard in guards if guard not in held)

    def _day(self, line: int, text: str) -> str:
        day = day_of(text) or day_of(text[:10])
        if text and not day:
            self._unplaced.append((line, f"cannot read the date {mask(text)[:40]!r}; write it like 2026-03-02"))
        return str(day or "")

    def _rejection(self, source: str, entry: MarkdownEntry, item: Item, winner: Decision | None) -> None:
        alternatives = winner.beat if winner else []
        known = next((other for other in alternatives if action_key(other.row.decision) == action_key(item.text)), None)
        # A known rejection gets another row only when the log newly says that it must not resurface.
        if known and not (item.ticked and all("resurface" not in row.fields for row in known.rows)):
            return
        if known:
            self._changed.append(known)
        rejected = known.source if known else _key(source, item.text)
        links = [("rejects", rejected), ("for", self._ids[source])]
        fields = collect([*links, ("resurface", "never" if item.ticked else "")])
        self._add(entry.day, [entry.title, item.text, item.reason, "", "rejected"], fields)

    def _action(self, source: str, entry: MarkdownEntry, item: Item, decision: Decision | None) -> None:
        owner = item.facts.get("owner", "")

        def same(row: Row) -> bool:
            return action_key(row.decision) == action_key(item.text) and field(row, "owner") == owner

        actions = decision.actions if decision else []
        known = next((action for action in reversed(actions) if same(action.row)), None)
        cells = [entry.title, item.text, entry.decision, ""]
        dates = [(name, self._day(item.line, item.facts.get(name, ""))) for name in ("due", "review")]
        fields = collect([("for", self._ids[source]), ("owner", owner), *dates])
        id = known.row.id if known else self._add(entry.day, [*cells, "open"], fields)
        if (item.ticked or "completed" in item.facts) and not (known and known.done):
            day = self._day(item.line, item.facts.get("completed", "")) or entry.day
            self._add(day, [*cells, item.facts.get("result") or "done"], {"resolves": id})

    def _add(self, day: str, cells: list[str], fields: Fields, by: str | None = None) -> str:
        """Plan one row, and return the id that it will have."""
        phase, decision, why, evidence, result = cells
        evidence = join_block(evidence, fields | {"by": by or self._by})
        self._rows.append([f"{day}T00:00:00Z", phase, decision, why, evidence, result])
        return row_id([decode(encode(cell)) for cell in self._rows[-1]])
