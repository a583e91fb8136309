"""Text that looks like a credential. The vendors' token shapes come from detect-secrets."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

from decisionlog.trail.cells import clean

MASK = "[secret]"

_PLUGINS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
}
# Shapes that the library lacks, or matches too loosely for prose.
_TOKENS = {
    "GitHub Token": r"github_pat_\w{22,}|gh[pousr]_[A-Za-z\d]{36}|(?<![A-Za-z])gh[pousr]_\w{36}"
    r"|ghs_[A-Za-z\d.]{1,40}_eyJ[\w-]{8}|\bghs_(?=[\w.-]*[A-Z])[\w.-]{35}[\w-]",
    "API key": r"\bsk-(?:ant-|proj-|or-)?(?=[\w-]*[A-Z])(?=[\w-]*\d)[\w-]{24,}|\bAIza[\w-]{35}|\bhf_[A-Za-z]{34}"
    r"|\bnpm_[A-Za-z\d]{36}",
    # With neither a digit nor a run of capitals in its first part, it is a test's dotted name.
    "Discord Bot Token": r"\b[MNO](?=[\w-]{0,24}\d|[a-zA-Z]{0,22}[A-Z]{3})[\w-]{23,25}\.[\w-]{6}\.[\w-]{27}",
    "JSON Web Token": r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}",
}
_PHRASES = {
    "private key": r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,8}-----(.*?)(?:-----END|\Z)",
    "password in a URL": r"://[^\s:/@]{0,200}:(?![$<{*%]|(?i:pass(?:word)?|pwd|token|secret|x+|\.+)@)([^\s/@]{3,200})@",
    "bearer token": r"(?i)\b(?:bearer|authorization: (?:basic|token)) (?=[\w.~+/-]{0,200}\d)([\w.~+/-]{20,}=*)",
    "password in a command": r"(?i)(?:--[\w-]{0,20}(?:password|passwd|secret|token|api-?key) "
    r"|(?<!\S)(?:-u|--user) '?[^\s:]{1,99}:)"
    r"[\"']?(?![-$<{*%/.]|\d+\b|(?-i:[a-z]+|[A-Z_]+)(?!\S))([^\s\"';&}]{6,})",
    "password or key": r"(?i)(?:password|passwd|secret|token|api[_-]?key|(?:access|secret)[_-]key)[\"']? ?[=:] ?[\"']?"
    r"(?![$<{*%/.])(?=[^\s\"',;&()]{0,200}\d)(?=[^\s\"',;&]{0,200}[a-z])([^\s\"',;&()]{8,})",
}
_HINTS = ("private key", "://", "bearer", "authorization", "passw", "secret", "token", "key", "-u")
_WINDOW = 512
# Every token has a long unbroken run, or a vendor's prefix; most long words are paths, with neither.
_MAY_BE_TOKEN = r"[A-Za-z\d]{16}|xox|gl[a-z]{2,5}-|sk-|eyJ|AIza|pypi-|_auth|sq0|SG\.|_pat_|gh._"
_REST_OF_TOKEN = r"(?:[\w+=/-]|\.(?=[\w-])){0,8192}"
# A terminal's codes for colour, erasing and character sets: as printed, as a cell stores them, and as JSON spells them.
_TERMINAL_CODE = r"(?:\x1b|\ufffd|\\u001[bB]|\\x1[bB]|\\033)(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B)"


class Secret(NamedTuple):
    """Text that looks like a credential, and the line that it is on."""

    line: int
    kind: str
    text: str

    @property
    def is_known_by_shape(self) -> bool:
        """True for a vendor's token or a private key. The others are known only by the words before them."""
        return self.kind == "private key" or self.kind not in _PHRASES


def find_secret(text: str) -> str | None:
    """What kind of credential the text seems to hold, if any."""
    return next((kind for kind, _, _ in _spans(without_terminal_codes(text))), None)


def secrets_by_line(text: str) -> Iterator[Secret]:
    """The secrets in a file or a command's output, in the order of their lines."""
    for number, line in enumerate(without_terminal_codes(text).split("\n"), 1):
        for kind, start, end in _spans(line):
            yield Secret(number, kind, line[start:end])


def without_terminal_codes(text: str) -> str:
    """`grep --color=always` puts codes in the middle of a token, which hides its shape."""
    if "\x1b" in text or "\ufffd" in text or "\\" in text:
        return re.sub(_TERMINAL_CODE, "", text)
    return text


def mask(given: str) -> str:
    """The text with each secret replaced. If it has one, it also loses its terminal codes."""
    text = without_terminal_codes(given)
    spans = sorted(_spans(text), key=lambda span: span[1])
    if not spans:
        return given
    parts = []
    done = 0
    for _, start, end in spans:
        if start >= done:
            parts += [text[done:start], MASK + "\n" * text.count("\n", start, end)]
        done = max(done, end)
    return "".join(parts) + text[done:]


def mask_data(value: object) -> object:
    if isinstance(value, dict):
        return {mask_data(key): mask_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(mask_data, value))
    # The shortest text that can hold a secret is a URL with a password.
    return mask(value) if isinstance(value, str) and len(value) > 7 else value


def redacted_line(text: str, longest: int = 2000) -> str:
    """One masked line, not yet escaped for any format."""
    # Cleaned first, since a colour code can hide a secret's shape; cut last, or half a secret would show.
    whole = len(text) <= longest + 2000
    text = mask(clean(text[: longest + 2000])).strip()
    if whole and len(text) <= longest:
        return text
    return text[: longest - 1] + "…"


def _spans(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each secret. They come in no order, and may overlap."""
    lowered = text.lower()
    if any(map(lowered.__contains__, _HINTS)):
        for kind, pattern in _PHRASES.items():
            yield from ((kind, *found.span(1)) for found in re.finditer(pattern, text))
    for word in re.finditer(r"\S{20,}", text):
        # Some of the library's patterns are quadratic, so each sees only a window of one word.
        for start in range(word.start(), max(word.end() - _WINDOW // 2, word.start() + 1), _WINDOW // 2):
            for kind, first, last in _tokens(text[start : min(start + _WINDOW, word.end())]):
                rest = re.compile(_REST_OF_TOKEN).match(text, start + last)
                yield kind, start + first, rest.end() if rest else start + last


@lru_cache(maxsize=20_000)
def _tokens(word: str) -> list[tuple[str, int, int]]:
    if not re.search(_MAY_BE_TOKEN, word):
        return []
    if re.fullmatch(r"[0-9a-f]+\W?", word):
        return []
    return [(kind, *found.span()) for kind, pattern in _patterns() for found in pattern.finditer(word)]


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    plugins = [getattr(import_module(f"detect_secrets.plugins.{module}"), name) for module, name in _PLUGINS.items()]
    theirs = [(plugin.secret_type, pattern) for plugin in plugins for pattern in plugin.denylist]
    return theirs + [(kind, re.compile(pattern)) for kind, pattern in _TOKENS.items()]
