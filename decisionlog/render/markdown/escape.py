"""The one escaper for Markdown: users' text comes out as text on GitHub, with secrets masked."""

import html
import re
from urllib.parse import quote

from decisionlog.redaction import redacted_line
from decisionlog.regex import Regex

# GitHub makes mentions, references, links, emoji and formulas of these even when they are backslashed.
_AUTOLINKED = Regex(r"(?i)@|#\d|://|www\.|(?<![a-z])gh-\d|:[\w+-]{1,40}:|\$|(?<![a-z\d])[0-9a-f]{7,40}(?![a-z\d])")
# Even between backticks, a pipe splits a table's cell, "]:" can turn a link into a definition, and the
# Actions runner obeys "##[".
_BETWEEN_SPANS = Regex(r"(\||\](?=:)|(?<=##)\[)")
_BETWEEN_COMMANDS = Regex(r"(\](?=:)|(?<=##)\[)")
COMMANDS = Regex(r"(?<![^\s(])`([^`\s](?:[^`]*[^`\s])?)`(?=[.,;:)]*(?:\s|$))")


def escape_text(text: str, longest: int = 2000) -> str:
    return _words(redacted_line(text, longest))


def code(text: str, longest: int = 300) -> str:
    return _span(redacted_line(text, longest))


def with_code(text: str, longest: int = 4000) -> str:
    """Our own sentence, whose backticks mark commands. It may quote users' text, stray backticks and all.

    It is not for a table's cell, since a command keeps its pipes.
    """
    parts = COMMANDS.split(redacted_line(text, longest))
    return "".join(
        _span(part, _BETWEEN_COMMANDS) if index % 2 else _words_in_place(part) for index, part in enumerate(parts)
    )


def code_in_html(text: str, longest: int = 300) -> str:
    """As `code`, for a line that opens with a tag such as <details>, where Markdown is not read."""
    return f"<code>{html.escape(redacted_line(text, longest)).replace('[', '&#91;')}</code>"


def code_block(lines: list[str], language: str) -> list[str]:
    """`lines` are masked already. No line can close the fence, or be obeyed by the Actions runner."""
    longest_run = max((len(run) for line in lines for run in re.findall("`+", line)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return [fence + language, *(line.replace("##[", "## [") for line in lines), fence]


def link(label: str, url: str) -> str:
    """`label` is Markdown already. Without an address it stands alone."""
    address = quote(url, safe=":/?#=&%+,;@~", errors="replace").replace("&", "&amp;")
    return f"[{label}]({address})" if url else label


def _words(text: str) -> str:
    return " ".join(map(_word, text.split()))


def _words_in_place(text: str) -> str:
    """As `_words`, but the spaces at either end are kept."""
    # An opening bracket stays outside any span, which would otherwise fuse with the command after it.
    return re.sub(r"(?:[^\s(]|\((?!$))+", lambda word: _word(word[0]), text)


def _word(word: str) -> str:
    if _AUTOLINKED.search(word):
        # A sentence's punctuation is no part of what gets copied.
        bare = word.rstrip(".,;" if "(" in word else ".,;)") or word
        return _span(bare) + word[len(bare) :]
    # Punctuation is escaped only where Markdown would read it, so the source stays readable to an agent.
    return re.sub(r"[!#&*+<=>\[\\\]`{|}~]|(?<![^\W_])_|_(?![^\W_])|^[-:]|(?<=\d)[.)]$", r"\\\g<0>", word)


def _span(text: str, between: Regex = _BETWEEN_SPANS) -> str:
    return "".join("\\" + part if index % 2 else _fenced(part) for index, part in enumerate(between.split(text)))


def _fenced(text: str) -> str:
    if not text.strip():
        return text
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text or text != text.strip() else ""
    return f"{fence}{pad}{text}{pad}{fence}"
