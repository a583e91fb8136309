"""Reading a Markdown decision log into entries. A line that cannot be used is reported."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from decisionlog.ledger.model import day_of
from decisionlog.redaction import mask
from decisionlog.regex import Regex

EXPORT_MARKER = "<!-- exported by declog -->"
DO_NOT_RESURFACE = "[DO_NOT_RESURFACE]"

_LABELS = {
    **{name: name for name in ("decision", "owner", "context", "confidence", "tags", "type", "supersedes")},
    **{name: name for name in ("id", "status", "evidence", "result", "rating", "completed", "by", "agent", "run")},
    "rationale": "why",
    "deadline": "due",
    "review": "review",
    "review date": "review",
    "user override": "override",
    "dependencies": "depends",
    "superseded by": "superseded by",
    "raw transcript": "transcript",
    "alternatives": "alt",
    "guards": "guard",
    "rejected": "rejected",
    "rejected alternatives": "rejected",
    "action items": "actions",
}
_LISTS = ("alt", "guard", "rejected", "actions")
_ABSENT = ("", "none", "n/a", "na", "-", "--", "—", "tbd", "(none)")
_LABEL = Regex(r"([-*] )?(?:\*\*|__)([\w ]{1,40}?)(?::(?:\*\*|__)|(?:\*\*|__):)(.*)")
_BULLET = Regex(r"(?:[-*+]|\d{1,3}[.)]) +(.*)")
_DATED = Regex(r"\[?(\d{4}[-/.]\d\d?[-/.]\d\d?)\]?[ :]*(?:--|[—–-])?(.*)")


@dataclass
class Item:
    """An alternative, a guard, a rejection or an action item."""

    line: int
    text: str
    reason: str = ""
    ticked: bool = False  # an action is done, or a rejection must not resurface
    facts: dict[str, str] = field(default_factory=dict)


@dataclass
class MarkdownEntry:
    """One dated heading and what stands under it. `lines` holds the line number of each value."""

    line: int
    day: str
    title: str
    values: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    lists: dict[str, list[Item]] = field(default_factory=lambda: {name: [] for name in _LISTS})

    @property
    def decision(self) -> str:
        return self.values.get("decision") or self.title


class _LabelledText(NamedTuple):
    """The text after a label or a bullet, which may run over several lines."""

    entry: MarkdownEntry
    label: str
    line: int
    parts: list[str]


class MarkdownLog:
    """A parsed log: its `entries`, and in `unplaced` each line that was left out, with the cause."""

    def __init__(self, data: bytes) -> None:
        self.entries: list[MarkdownEntry] = []
        self.unplaced: list[tuple[int, str]] = []
        self._exported = False
        self._entry: MarkdownEntry | None = None
        self._label = ""
        self._closer = ""  # what ends the code block or comment that is open
        self._bullet: int | None = None  # how far the current list is indented
        self._texts: list[_LabelledText] = []
        for number, raw in enumerate(data.splitlines(), 1):
            line = raw.decode("utf-8-sig", "replace")
            if "\ufffd" in line and "\ufffd".encode() not in raw:
                self.unplaced.append((number, "bytes that are not UTF-8 were replaced; save the file as UTF-8"))
            if not self._is_set_aside(number, line.strip()):
                self._read(number, " ".join(line.split()), len(line.expandtabs(4)) - len(line.lstrip()))
        for entry, label, number, parts in self._texts:
            self._store(entry, label, number, " ".join(parts).strip())

    def _is_set_aside(self, number: int, line: str) -> bool:
        """Whether the line is in a code block or a comment. Those hold templates and drafts, not decisions."""
        if self._closer:
            if self._closer in line:
                self._closer = ""
        elif fence := re.fullmatch(r"(`{3,}|~{3,})[^`]*", line):
            self._closer = fence[1]
            self._skip(number, line, "a code block starts here, and is left out")
        elif line.startswith("<!--") and "-->" not in line:
            self._closer = "-->"
            self._skip(number, line, "a comment starts here, and is left out")
        else:
            return False
        return True

    def _read(self, number: int, line: str, indent: int) -> None:
        self._exported |= line == EXPORT_MARKER
        if not line or re.fullmatch(r"[-*_]{3,}|<!--.*-->", line):
            if self._label not in _LISTS:
                self._label = ""
        elif heading := re.fullmatch(r"(#{1,6}) (.*)", line):
            self._heading(number, len(heading[1]), heading[2])
        elif self._entry is None:
            self._skip(number, line, "it is under no dated heading")
        elif (label := _LABEL.fullmatch(line)) and not (label[1] and self._is_item(label[2])):
            self._label = _LABELS.get(label[2].lower(), "")
            self._bullet = None
            if self._label:
                self._texts.append(_LabelledText(self._entry, self._label, number, [label[3]]))
            else:
                self._skip(number, line, "its label is unknown")
        elif (bullet := _BULLET.fullmatch(line)) and self._label:
            if self._bullet is None or indent < self._bullet:
                self._bullet = indent
            if indent > self._bullet + 1:
                self._texts[-1].parts.append(f"-- {bullet[1]}")  # a note on the item above
            else:
                self._texts.append(_LabelledText(self._entry, self._label, number, [bullet[1]]))
        elif self._label and (indent or self._label not in _LISTS):
            self._texts[-1].parts.append(line)
        else:
            self._skip(number, line, "it follows no label")

    def _is_item(self, bold: str) -> bool:
        return self._label in _LISTS and bold.lower() not in _LABELS

    def _heading(self, number: int, level: int, text: str) -> None:
        dated = _DATED.fullmatch(text)
        day = day_of(dated[1]) if dated else None
        label = _LABELS.get(text.lower().strip(":*"), "")
        self._label = ""
        self._bullet = None
        if dated and day:
            self._entry = MarkdownEntry(number, str(day), self._text(dated[2]))
            self.entries.append(self._entry)
        elif label and self._entry and level > 2:
            self._label = label
            self._texts.append(_LabelledText(self._entry, label, number, []))
        elif level > 1 or self.entries:
            self._entry = None
            self._skip(number, text, "a heading needs a date like 2026-03-02")

    def _skip(self, number: int, line: str, cause: str) -> None:
        self.unplaced.append((number, f"{cause}: {mask(line)[:80]}"))

    def _store(self, entry: MarkdownEntry, label: str, number: int, text: str) -> None:
        if not self._exported and self._text(text).lower().rstrip(".") in _ABSENT:
            return
        if label in _LISTS:
            for part in self._split_items(label, text):
                item = self._item(number, part, label)
                if item.text:
                    entry.lists[label].append(item)
        elif text:
            joint = ", " if label in ("tags", "depends") else "; "
            entry.values[label] = joint.join(filter(None, (entry.values.get(label), self._text(text))))
            entry.lines.setdefault(label, number)

    def _split_items(self, label: str, text: str) -> list[str]:
        if label == "rejected" and not self._exported:
            # "A -- why; B -- why" on one line is two items.
            parts = text.split("; ")
            if all(" -- " in part or "—" in part for part in parts):
                return parts
        return [text]

    def _item(self, number: int, text: str, label: str) -> Item:
        if label in ("alt", "guard"):
            return Item(number, self._text(text))
        done = False
        if label == "actions" and (box := re.match(r"\[([ xX]?)\] ", text)):
            done = bool(box[1].strip())
            text = text[box.end() :]
        text, flags = re.subn(r"(?i)(?<!\\)[\[(`*]{0,3}DO[_ ]NOT[_ ]RESURFACE[\])`*]{0,3}", "", text)
        dash = r" --(?= |$)" if self._exported else r" --(?= |$)|—| – "
        first, *parts = re.split(dash, text)
        if label == "rejected":
            reason = " -- ".join(filter(None, map(self._text, parts)))
            return Item(number, self._text(first), reason, ticked=flags > 0)
        item = Item(number, self._text(first), ticked=done)
        name = ""
        for part in parts:
            if fact := re.fullmatch(r"(?i) ?\**(owner|due|completed|result|review)\**:\**(.*)", part):
                name = fact[1].lower()
                item.facts[name] = self._text(fact[2])
            elif name == "result":
                item.facts[name] += f" -- {self._text(part)}"
            elif name:
                self._skip(number, part.strip(), "this part of the action item has no label")
            else:
                item.text += f" -- {self._text(part)}"
        return item

    def _text(self, text: str) -> str:
        text = text.strip()
        if self._exported:
            return _unescaped(text)
        return text[1:-1].strip() if re.fullmatch(r"\[[^\[\]]*\]", text) else text


def _unescaped(text: str) -> str:
    from markdown_it import MarkdownIt

    pieces = MarkdownIt("zero").enable(["escape", "backticks"]).parseInline(text)[0].children or []
    return "".join(piece.content for piece in pieces).replace("\u2060", "")
