"""Reading a Markdown decision log into entries. Every line is placed, is layout, or is reported."""

import re
from dataclasses import dataclass, field

from decisionlog.ledger.model import day_of

EXPORT_MARKER = "<!-- exported by declog -->"
BARRED = "[DO_NOT_RESURFACE]"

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
    "rejected": "rejected",
    "rejected alternatives": "rejected",
    "action items": "actions",
}
_LISTS = ("alt", "rejected", "actions")
_ABSENT = ("", "none", "n/a", "na", "-", "--", "—", "tbd", "(none)")
_LABEL = re.compile(r"([-*] )?(?:\*\*|__)([\w ]{1,40}?)(?::(?:\*\*|__)|(?:\*\*|__):)(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +(.*)")
_DATED = re.compile(r"\[?(\d{4}[-/.]\d\d?[-/.]\d\d?)\]?[ :]*(?:--|[—–-])?(.*)")


@dataclass
class Item:
    """An alternative, a rejection or an action item."""

    line: int
    text: str
    reason: str = ""
    ticked: bool = False  # an action is done, or a rejection must not resurface
    facts: dict[str, str] = field(default_factory=dict)


@dataclass
class MarkdownEntry:
    line: int
    day: str
    title: str
    values: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    lists: dict[str, list[Item]] = field(default_factory=lambda: {name: [] for name in _LISTS})

    @property
    def decision(self) -> str:
        return self.values.get("decision") or self.title


class MarkdownLog:
    def __init__(self, data: bytes) -> None:
        self.entries: list[MarkdownEntry] = []
        self.unplaced: list[tuple[int, str]] = []
        self._exported = False
        self._entry: MarkdownEntry | None = None
        self._label = ""
        self._closer = ""  # what ends the code block or comment in hand
        self._bullet: int | None = None  # how far the list in hand is indented
        self._texts: list[tuple[MarkdownEntry, str, int, list[str]]] = []
        for number, raw in enumerate(data.splitlines(), 1):
            line = raw.decode("utf-8-sig", "replace")
            if "\ufffd" in line and "\ufffd".encode() not in raw:
                self.unplaced.append((number, "bytes that are not UTF-8 were replaced; save the file as UTF-8"))
            if not self._is_set_aside(number, line.strip()):
                self._read(number, " ".join(line.split()), len(line.expandtabs(4)) - len(line.lstrip()))
        for entry, label, number, parts in self._texts:
            self._place(entry, label, number, " ".join(parts).strip())

    def _is_set_aside(self, number: int, line: str) -> bool:
        """A template in a code block, or a draft in a comment, was never decided."""
        if self._closer:
            self._closer = "" if self._closer in line else self._closer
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
            self._label = self._label if self._label in _LISTS else ""
        elif heading := re.fullmatch(r"(#{1,6}) (.*)", line):
            self._heading(number, len(heading[1]), heading[2])
        elif self._entry is None:
            self._skip(number, line, "it is under no dated heading")
        elif (label := _LABEL.fullmatch(line)) and not (label[1] and self._is_item(label[2])):
            self._label, self._bullet = _LABELS.get(label[2].lower(), ""), None
            if self._label:
                self._texts.append((self._entry, self._label, number, [label[3]]))
            else:
                self._skip(number, line, "its label is unknown")
        elif (bullet := _BULLET.fullmatch(line)) and self._label:
            self._bullet = indent if self._bullet is None else min(self._bullet, indent)
            if indent > self._bullet + 1:
                self._texts[-1][3].append(f"-- {bullet[1]}")  # a note on the item above
            else:
                self._texts.append((self._entry, self._label, number, [bullet[1]]))
        elif self._label and (indent or self._label not in _LISTS):
            self._texts[-1][3].append(line)
        else:
            self._skip(number, line, "it follows no label")

    def _is_item(self, bold: str) -> bool:
        return self._label in _LISTS and bold.lower() not in _LABELS

    def _heading(self, number: int, level: int, text: str) -> None:
        dated = _DATED.fullmatch(text)
        day = day_of(dated[1]) if dated else None
        label = _LABELS.get(text.lower().strip(":*"), "")
        self._label, self._bullet = "", None
        if dated and day:
            self._entry = MarkdownEntry(number, str(day), self._text(dated[2]))
            self.entries.append(self._entry)
        elif label and self._entry and level > 2:
            self._label = label
            self._texts.append((self._entry, label, number, []))
        elif level > 1 or self.entries:
            self._entry = None
            self._skip(number, text, "a heading needs a date like 2026-03-02")

    def _skip(self, number: int, line: str, cause: str) -> None:
        self.unplaced.append((number, f"{cause}: {line[:80]}"))

    def _place(self, entry: MarkdownEntry, label: str, number: int, text: str) -> None:
        if not self._exported and self._text(text).lower().rstrip(".") in _ABSENT:
            return
        if label in _LISTS:
            # "A -- why; B -- why" on one line is two items.
            parts = text.split("; ") if label == "rejected" and not self._exported else [text]
            parts = parts if all(" -- " in part or "—" in part for part in parts) else [text]
            entry.lists[label] += [item for part in parts if (item := self._item(number, part, label)).text]
        elif text:
            joint = ", " if label in ("tags", "depends") else "; "
            entry.values[label] = joint.join(filter(None, (entry.values.get(label), self._text(text))))
            entry.lines.setdefault(label, number)

    def _item(self, number: int, text: str, label: str) -> Item:
        if label == "alt":
            return Item(number, self._text(text))
        box = re.match(r"\[([ xX]?)\] ", text) if label == "actions" else None
        text, flags = re.subn(
            r"(?i)(?<!\\)[\[(`*]{0,3}DO[_ ]NOT[_ ]RESURFACE[\])`*]{0,3}", "", text[box.end() if box else 0 :]
        )
        first, *parts = re.split(r" --(?= |$)" if self._exported else r" --(?= |$)|—| – ", text)
        item = Item(number, self._text(first), ticked=bool(box and box[1].strip()) if label == "actions" else flags > 0)
        if label == "rejected":
            item.reason = " -- ".join(filter(None, map(self._text, parts)))
            return item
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
