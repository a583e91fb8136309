"""Read what a person asked for from ordinary Markdown: the goal, the asks with their checks, and `Only:`."""

import re
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from decisionlog.errors import InputError

if TYPE_CHECKING:
    from markdown_it.token import Token

LONGEST_BRIEF = 64 * 1024  # in bytes, and so in characters too
MOST_ASKS = 100
_LONGEST_CHECK = 4000
_TOO_LONG = f"The brief is over {LONGEST_BRIEF // 1024} KiB. Keep the asks in it, and name a file for the rest."
_NOT_TEXT = "The brief is not UTF-8 text. Save it as Markdown in UTF-8."

_FRONT_MATTER = r"\A---\n(?:[\w-]+:.*\n)+---\n"
_COLOUR = r"\x1b\[[0-9;]*m"  # in text that was saved from a terminal
_TYPED_BULLET = r"(?m)^( *)(?:[•◦▪‣–☐] *|(?=\[[ xX]?\] ))"
_BOX = r"^\[[ xX]?\]\s*"
_CODE = r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)"
# Code is matched first, so that a label or a comment inside it stays text.
_LABEL = rf"(?i){_CODE}|(?<![\w/-])[*_]{{0,2}}(?P<label>check|only)[*_]{{0,2}} ?:(?:[*_]{{1,2}}(?=\s|$))?"
_COMMENT = rf"{_CODE}|<!--(?s:.*?)(?:-->|\Z)"
_PROSE = r"(?i)(?:that|the|it|its|an?|all|no|whether|manual(?:ly)?|by|make sure|ensure|verify|see|look|none|n/a)(?: |$)"
# Sections of an issue's template. The first kind holds no asks, and neither names a goal.
_BACKGROUND = (
    r"(?i)(?:(?:steps|how) )?to reproduce|repro(?:duction)?(?: steps)?|(?:your )?environment|versions?|logs?"
    r"|(?:actual|current) (?:behaviou?r|results?)|screenshots?|(?:additional )?(?:context|information|notes?)"
    r"|background|references|links|related(?: issues)?|out of scope|non-goals|(?:describe )?alternatives.*"
    r"|(?:please )?(?:do not|don['’]?ts?|never)"
    r"|pre-?(?:requisites|flight checklist)|code of conduct|is there an existing issue.*|(?:desktop|smartphone) \(.*"
)
_SECTION = (
    r"(?i)description|summary|overview|problem|motivation|goals?|brief|tasks?|to ?do|asks|requirements|checklist"
    r"|acceptance criteria|(?:bug report|feature request)|(?:proposed )?solution|proposal|expected \w+"
    r"|describe the .*|what happened|is your feature request .*"
)


class Ask(NamedTuple):
    """One thing that was asked for. `check` is a shell command that passes once it is done, or is empty."""

    text: str
    check: str = ""


class Brief(NamedTuple):
    """What a person asked for. With `only`, no file may change that none of its patterns covers."""

    goal: str
    asks: list[Ask]
    only: list[str]


class _Block(NamedTuple):
    """A piece of the text, as it was typed. A `note` is anything in a list but a top-level item's first paragraph."""

    kind: Literal["title", "heading", "paragraph", "item", "note", "code"]
    text: str


def read_brief_bytes(data: bytes) -> Brief:
    if len(data) > LONGEST_BRIEF:
        raise InputError(_TOO_LONG)
    try:
        return read_brief(data.decode("utf-8"))
    except UnicodeDecodeError:
        raise InputError(_NOT_TEXT) from None


def read_brief(text: str) -> Brief:
    if len(text) > LONGEST_BRIEF:
        raise InputError(_TOO_LONG)
    if "\0" in text:
        raise InputError(_NOT_TEXT)
    reader = _Reader()
    for block in _blocks(text):
        reader.take(block)
    return reader.finish()


def _blocks(text: str) -> Iterator[_Block]:
    from markdown_it import MarkdownIt

    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\xa0", " ")
    text = re.sub(_COLOUR, "", text)
    text = re.sub(_FRONT_MATTER, "", textwrap.dedent(text))
    text = re.sub(_TYPED_BULLET, r"\1- ", text)
    # Inline markup stays as it was typed, since `*` and `_` mean something else in a command or a pattern.
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    top_headings = [token for token in tokens if token.type == "heading_open" and token.tag == "h1"]
    has_title = len(top_headings) == 1 and tokens[0] is top_headings[0]
    lists_open = 0
    for index, token in enumerate(tokens):
        if token.type == "list_item_open":
            lists_open += 1
        elif token.type == "list_item_close":
            lists_open -= 1
        elif token.type in ("fence", "code_block"):
            yield _Block("code", token.content.strip())
        elif has_title and index == 1 and re.fullmatch(_BACKGROUND, token.content):
            yield _Block("title", token.content)  # it names the whole brief, and so is no section of one
        elif token.type in ("inline", "html_block"):
            content = re.sub(_COMMENT, lambda match: match[0] if match[1] else "", token.content).strip()
            is_markup = token.type == "html_block" and content.startswith("<")
            if content and not is_markup and content != "_No response_":
                yield from _classified(content, tokens[max(index - 2, 0) : index], lists_open)


def _classified(content: str, before: "list[Token]", lists_open: int) -> Iterator[_Block]:
    opened = [token.type for token in before]
    if lists_open:
        yield _Block("item" if lists_open == 1 and "list_item_open" in opened else "note", content)
    elif opened[-1:] == ["heading_open"]:
        yield _Block("heading", content)
    elif bold := re.match(r"\*\*([^*\n]+)\*\*:?(?:\n|$)", content):
        yield _Block("heading", bold[1])
        yield _Block("paragraph", content[bold.end() :])
    else:
        yield _Block("paragraph", content)


class _Reader:
    """Takes a brief's blocks in order."""

    def __init__(self) -> None:
        self._title = ""
        self._first_paragraph = ""
        self._asks: list[str] = []
        self._checks: dict[int, list[str]] = {}  # by the ask's number; 0 is before the first
        self._only: list[str] = []
        self._is_background = False
        self._awaited = ""  # a label that had nothing after it

    def take(self, block: _Block) -> None:
        if self._awaited and self._takes_value(block):
            return
        self._awaited = ""
        if block.kind == "code":
            return
        if block.kind == "title":
            self._title = block.text
            return
        if block.kind == "heading" and block.text.lower() in ("check", "only"):
            self._awaited = block.text.lower()
            return
        said, labelled = _split_labels(re.sub(_BOX, "", block.text))
        name = said.rstrip(":?. ")
        if block.kind == "heading" or (block.kind == "paragraph" and said.endswith(":")):
            self._is_background = bool(re.fullmatch(_BACKGROUND, name))
            if self._is_background or re.fullmatch(_SECTION, name):
                said = ""
        if block.kind == "heading" and not (self._title or self._first_paragraph or self._asks):
            self._title = said
        elif block.kind == "paragraph" and not (self._first_paragraph or self._is_background):
            self._first_paragraph = said.rstrip(":")
        elif block.kind == "item" and said and not (self._is_background or _is_pledge(block.text)):
            self._asks.append(said)
        for label, value in labelled:
            if value:
                self._add(label, value)
            else:
                self._awaited = label

    def _takes_value(self, block: _Block) -> bool:
        """Whether this block is what follows a label that stood alone."""
        if self._awaited == "check" and block.kind == "code":
            lines = [line.removeprefix("$ ") for line in block.text.split("\n")]
            self._add_check("\n".join(["set -e", *lines] if len(lines) > 1 else lines))
        elif self._awaited == "check" and re.fullmatch(_CODE, block.text):
            self._add("check", block.text)
        elif self._awaited == "only" and block.kind != "heading" and not (block.kind == "paragraph" and self._only):
            self._add("only", block.text)
        else:
            return False
        if block.kind in ("paragraph", "code"):
            self._awaited = ""
        return True

    def _add(self, label: str, value: str) -> None:
        spans = [match[2].strip() for match in re.finditer(_CODE, value)]
        if label == "only":
            self._only += _patterns(value)
        elif spans:
            is_list = not re.sub(rf"{_CODE}|\band\b|[\s,.)]", "", value)
            for command in spans if is_list else spans[:1]:
                self._add_check(command)
        elif not re.match(_PROSE, value):
            self._add_check(value)

    def _add_check(self, command: str) -> None:
        if command and not self._is_background:
            self._checks.setdefault(len(self._asks), []).append(command.removeprefix("$ "))

    def finish(self) -> Brief:
        goal = self._title or self._first_paragraph or next(iter(self._asks), "")
        if not goal:
            raise InputError("The brief asks for nothing. Write a sentence, or a list with one item for each ask.")
        if len(self._asks) > MOST_ASKS:
            raise InputError(f"The brief has {len(self._asks):,} asks, and {MOST_ASKS} is the most. Split it.")
        if not self._asks:
            asks = [Ask(goal, self._check_of(0))]
        elif 0 in self._checks:
            raise InputError("The brief has a `Check:` before its first ask. Put it under the ask that it checks.")
        else:
            asks = [Ask(text, self._check_of(number)) for number, text in enumerate(self._asks, 1)]
        return Brief(goal, asks, list(dict.fromkeys(self._only)))

    def _check_of(self, number: int) -> str:
        commands = self._checks.get(number, [])
        check = commands[0] if len(commands) == 1 else " && ".join(f"({command})" for command in commands)
        if len(check) > _LONGEST_CHECK:
            raise InputError(f"A check in the brief is over {_LONGEST_CHECK:,} characters. Put it in a script.")
        return check


def _is_pledge(item: str) -> bool:
    """A template's "I have searched the issues" is ticked by its author."""
    return bool(re.match(rf"{_BOX}I(?:'ve| have| am| agree| searched| read| confirm)\b", item))


def _split_labels(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text on one line without `Check:` and `Only:`, and each of those with the rest of its line."""
    said = []
    labelled: list[tuple[str, str]] = []
    for line in map(str.strip, text.split("\n")):
        labels = [match for match in re.finditer(_LABEL, line) if match["label"] and _is_label(match)]
        if not labels and labelled and (not labelled[-1][1] or labelled[-1][1].endswith((",", "\\"))):
            label, value = labelled.pop()
            labelled.append((label, " ".join([value.removesuffix("\\"), line]).strip()))
            continue
        ends = [match.start() for match in labels] + [len(line)]
        before = line[: ends[0]]
        said.append(before.rstrip(" (,;-–—") if labels else before)
        for match, end in zip(labels, ends[1:], strict=True):
            value = line[match.end() : end].strip()
            labelled.append((match["label"].lower(), value.removesuffix(")") if before.endswith("(") else value))
    return " ".join(" ".join(said).split()), labelled


def _is_label(match: re.Match[str]) -> bool:
    """In "add a health check: it returns 200", the word is part of the sentence."""
    before = match.string[max(match.start() - 20, 0) : match.start()].rstrip()
    if not before or before[-1] in ".!?,;(-–—`":
        return True
    if match["label"].lower() == "only":
        return match["label"] == "Only"
    return match["label"][0] == "C" or bool(re.match(r" *`[a-z.]\S* ", match.string[match.end() : match.end() + 200]))


def _patterns(value: str) -> list[str]:
    """Commas and spaces part them, except between backticks."""
    patterns = []
    for quoted, bare in re.findall(r"`([^`]+)`|\([^()]* [^()]*\)|((?:\{[^{}\s]*\}|[^\s,;`])+)", value):
        pattern = quoted.strip() or bare.removesuffix(".")
        if pattern and bare.lower() not in ("and", "or"):
            patterns.append(pattern)
    return patterns
