"""Text that looks like a credential. The vendors' token shapes come from detect-secrets.

More is masked than is reported: hiding a harmless word costs little, and a false accusation costs much.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar, cast

from decisionlog.printable import clean
from decisionlog.regex import Regex

MASK = "[secret]"
Value = TypeVar("Value")

# The library's detectors, each with what all its tokens hold. It is slow to import, so it waits for a word with one.
DETECTORS = {
    "aws.AWSKeyDetector": r"A3T|A[BKS]IA|ACCA|(?i:aws).{43}",
    "azure_storage_key.AzureStorageKeyDetector": r"AccountKey=",
    "gitlab_token.GitLabTokenDetector": r"gl[a-z]{2,5}-[\w-]{20}|GR1348941",
    "mailchimp.MailchimpDetector": r"-us\d",
    "npm.NpmDetector": r"_authToken=",
    "openai.OpenAIDetector": r"T3BlbkFJ",
    "pypi_token.PypiTokenDetector": r"pypi-AgE",
    "sendgrid.SendGridDetector": r"SG\.",
    "slack.SlackDetector": r"(?i:xox.-|hooks\.slack\.com)",
    "square_oauth.SquareOAuthDetector": r"sq0",
    "stripe.StripeDetector": r"k_live_",
}
_MAY_BE_DETECTED = Regex("|".join(DETECTORS.values()))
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
# Each of these phrases fits on one line, and that line has one of its hints, in lower case.
_PHRASE_HINTS = {
    "password in a URL": ("://",),
    "bearer token": ("bearer", "authorization"),
    "password in a command": ("passw", "secret", "token", "key", "-u"),
    "password or key": ("passw", "secret", "token", "key"),
}
_HINTS = {hint for hints in _PHRASE_HINTS.values() for hint in hints}

# How a name ends if its value is a password, and if it is a key or token. Most keys are a table's, and no secret.
_PASSWORD_NAME = r"(?:(?i:pass(?:word|wd|phrase)|secret(?:[_-]?key(?:_base)?)?|[_.-](?:pass|pwd?))|Pass|Pwd|\bpwd)"
_KEY_NAME = r"(?:(?i:key|token|credentials?|salt|[_-]auth)|\bPASS|\bpass|\bauth)"
_QUOTE = r"""\\?["'`]"""
_TYPE = r"(?::[ \t]*[\w&.<>\[\]|' ]{1,40}?| string)"
_GETS = rf"(?:{_QUOTE}\]?)?{_TYPE}?[ \t]{{0,80}}(?:=>|[:?]=|={{1,3}}|:)[ \t]{{0,80}}"
_QUOTED = (
    rf"(?:Secret\w{{0,9}}\(|String::from\()?[bru]?(?P<quote>{_QUOTE})"
    r"(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\n])){4,500})(?P=quote)"
)
_WORD = r"""(?P<value>[^\s"'`\\,;&|()<>\[\]{}=][^\s"'`\\,;&|()]{2,500}+)(?!\()"""
_ARGUMENT = r"""(?P<quote>["'])?(?P<value>(?(quote)(?:(?!(?P=quote)).){3,500}|[^\s"'`;&|<>-][^\s"'`;&|]{2,500}))"""
_SAME_COMMAND = r"\b[^\n|;&]{0,300}? "


class _Place(NamedTuple):
    """A place where a secret is written, known by the words around it."""

    kind: str
    hints: tuple[str, ...]  # the line where it starts has one of these, in lower case
    pattern: str
    any_value: bool = True  # otherwise only a value that looks random is masked


_PASSWORD_HINTS = ("pass", "pw", "secret")
_NAME_HINTS = (*_PASSWORD_HINTS, "key", "token", "credential", "salt", "auth")
_ANY_NAME = f"(?:{_PASSWORD_NAME}|{_KEY_NAME})"
_ASSIGNED = "password or key"
_IN_COMMAND = "password in a command"
_PLACES = (
    _Place(_ASSIGNED, _PASSWORD_HINTS, _PASSWORD_NAME + _GETS + _QUOTED),
    _Place(_ASSIGNED, _NAME_HINTS, _KEY_NAME + _GETS + _QUOTED, any_value=False),
    _Place(_ASSIGNED, _NAME_HINTS, rf"(?<!--- ){_ANY_NAME}{_GETS}{_WORD}", any_value=False),
    # A variable of the environment, and a whole line of YAML.
    _Place(_ASSIGNED, _PASSWORD_HINTS, rf"(?:PASS(?:WORD|WD|PHRASE)|SECRET(?:_KEY)?|_(?:PASS|PWD?))={_WORD}"),
    _Place(_ASSIGNED, _PASSWORD_HINTS, rf"(?m)^[ \t+-]{{0,80}}[\w.-]{{0,80}}{_PASSWORD_NAME}: +(?![A-Z]){_WORD}\r?$"),
    # As in `getenv("DB_PASSWORD", "...")`, a Dockerfile's `ENV`, a Kubernetes manifest, XML and SQL.
    _Place(_ASSIGNED, _NAME_HINTS, rf"{_ANY_NAME}{_QUOTE}(?:, ?|[\])] (?:\|\||or) ){_QUOTED}", any_value=False),
    _Place(_ASSIGNED, _NAME_HINTS, rf"\bENV \w{{0,80}}{_ANY_NAME} {_ARGUMENT}"),
    _Place(_ASSIGNED, _NAME_HINTS, rf"{_ANY_NAME}\r?\n[ +-]{{1,80}}value: {_ARGUMENT}", any_value=False),
    _Place(_ASSIGNED, _PASSWORD_HINTS, rf"{_PASSWORD_NAME}>(?P<value>[^\s<]{{4,500}})</"),
    _Place(_ASSIGNED, ("password ", "identified by"), rf"(?:PASSWORD|(?i:with password|identified by)) {_QUOTED}"),
    _Place(
        "cookie",
        ("cookie", "curl"),
        rf"""(?:(?i:cookie){_GETS}|--cookie |\bcurl{_SAME_COMMAND}-b ){_QUOTE}?(?<![\w.])"""
        r"""(?P<value>[\w.-]{1,80}=[^\s"'`\\;=][^\s"'`\\;]{2,4000}(?:; ?[\w.-]{1,80}=[^\s"'`\\;]{0,4000}){0,50})""",
    ),
    _Place(_IN_COMMAND, _PASSWORD_HINTS, rf"(?:--(?:[\w-]{{0,20}}-)?(?:pass|pwd?)|-(?:store|key)pass)[ =]{_ARGUMENT}"),
    _Place(_IN_COMMAND, ("pass",), rf"(?:--[\w-]{{0,20}}pass(?:word|phrase)[ =]|-pass(?:in|out)? pass:){_ARGUMENT}"),
    _Place(_IN_COMMAND, ("mysql", "maria", "7z"), rf"\b(?:mysql\w*|mariadb|7z){_SAME_COMMAND}-p{_ARGUMENT}"),
    _Place(
        _IN_COMMAND,
        ("sshpass", "login", "mongo", "redis-cli", "sqlcmd", "zip", "ldap"),
        rf"\b(?:sshpass -p ?|(?:(?:(?:docker|podman|az|oc) login|mongo(?:sh|dump|restore)?){_SAME_COMMAND}-p"
        rf"|redis-cli{_SAME_COMMAND}-a|(?:sqlcmd|zip|unzip){_SAME_COMMAND}-P|ldap\w+{_SAME_COMMAND}-w) ){_ARGUMENT}",
    ),
    _Place(
        _IN_COMMAND,
        ("sudo", "-stdin"),
        rf"""\b(?:echo|printf) (?:-n )?{_ARGUMENT}["']? ?\| ?(?:sudo -\w*S|[^\n|;&]{{0,200}}--password-stdin)""",
    ),
    _Place(_IN_COMMAND, ("sudo",), rf"\bsudo -\w*S{_SAME_COMMAND}<<< ?{_ARGUMENT}"),
)
# What stands where a secret would: a variable, a template, a path, a version, a type, an option's help, or the mask.
_STAND_IN = (
    r"\$[({]|\$[A-Za-z_]+$|\$[A-Z_\d]+$|\{[{\w]|#\{|%[({s]|<.*>|[.~]{0,2}/[a-z.]|\[secret\]|[*.x…]+$|[~^]?\d+\.\d+\.\d+$"
    r"|(?i:(?:.* )?(?:pass(?:word)?|secret)s?(?:[ :].*)?|str(?:ing)?|bytes|bool(?:ean)?|null|none|true|false|required)$"
)
_ALL_HINTS = {hint for place in _PLACES for hint in place.hints}
_SCATTERED_DIGITS = r"\d[A-Za-z]+\d"
_SHORTEST_TEXT = 8  # that can hold a secret
# Plain prose has none of these: a sign that assigns or quotes, an option, an escape, a word that introduces a value,
# or a word as long as a token. One look for them spares most text all the other patterns.
_MAY_HOLD_SECRET = Regex(r"""[=:>|"'`\\\x1b\ufffd]|--|-[A-Za-z]|ENV |[Bb](?i:earer)|(?<!\S)\S{20}""")
_END_OF_LINE = Regex(r"\n(?![ +-]{1,80}value: )")
_LONG_WORD = Regex(r"(?<!\S)\S{20,}")
_LINES_KEPT = 20_000  # the versions of a file share most of their lines
_WINDOW = 512
# Every token has a long unbroken run, or a vendor's prefix; most long words are paths, with neither.
_MAY_BE_TOKEN = r"[A-Za-z\d]{16}|xox|gl[a-z]{2,5}-|sk-|eyJ|AIza|pypi-|_auth|sq0|SG\.|_pat_|gh._"
_REST_OF_TOKEN = r"(?:[\w+=/-]|\.(?=[\w-])){0,8192}"
# A terminal's codes for colour, erasing and character sets: as printed, as a cell stores them, and as JSON spells them.
_TERMINAL_CODE = r"(?:\x1b|\ufffd|\\u001[bB]|\\x1[bB]|\\033)(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B)"

# `find_secret` finds nothing in a text that has none of these. The last is how a terminal's code starts.
SIGNS_OF_SECRETS = (
    *(f"(?i){hint}" for hint in sorted(_HINTS)),
    "PRIVATE KEY",
    _SCATTERED_DIGITS,
    _MAY_BE_TOKEN,
    "[\x1b\ufffd\\\\]",
)

_Span = tuple[str, int, int]  # a secret's kind, start and end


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
    return next((kind for kind, _, _ in _reported(without_terminal_codes(text))), None)


def secrets_by_line(text: str) -> Iterator[Secret]:
    """The secrets in a file or a command's output, in the order of their lines."""
    for number, line in enumerate(without_terminal_codes(text).split("\n"), 1):
        for kind, start, end in _reported(line):
            yield Secret(number, kind, line[start:end])


def without_terminal_codes(text: str) -> str:
    """`grep --color=always` puts codes in the middle of a token, which hides its shape."""
    if "\x1b" in text or "\ufffd" in text or "\\" in text:
        return re.sub(_TERMINAL_CODE, "", text)
    return text


def mask(value: Value) -> Value:
    """A copy with each secret replaced: in text, or anywhere in dictionaries, sequences, iterators and dataclasses.

    All output passes through here, but for that of `show` and the reviewer. Mask text before it is cut or escaped.
    """
    return cast(Value, _masked(value))


def _masked(value: Any, name: object = "") -> Any:
    """`name` is the key that the value is under. One such as `password` tells what the value is."""
    if isinstance(value, str):
        is_named = isinstance(name, str) and _names_a_secret(name)
        if is_named and f'"{MASK}"' in _masked_text(f'{name} = "{value}"'):
            return MASK
        return _masked_text(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        return {_masked(key): _masked(item, key) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = [_masked(item, name) for item in value]
        rebuild = getattr(value, "_make", type(value))  # a named tuple has `_make`
        return rebuild(items)
    if isinstance(value, Iterator):
        return map(_masked, value)
    if hasattr(type(value), "__dataclass_fields__"):
        return _masked_dataclass(value)
    return value


def _masked_dataclass(value: Any) -> Any:
    from dataclasses import fields, replace  # slow to import, and `declog log` prints through this module

    return replace(value, **{each.name: _masked(getattr(value, each.name)) for each in fields(value) if each.init})


@lru_cache(maxsize=1024)
def _names_a_secret(name: str) -> bool:
    return bool(re.search(rf"(?:{_PASSWORD_NAME}|{_KEY_NAME})$", name))


def _masked_text(given: str) -> str:
    """Text that has a secret also loses its terminal codes."""
    if len(given) < _SHORTEST_TEXT or not _MAY_HOLD_SECRET.search(given):
        return given
    text = without_terminal_codes(given)
    spans = [*_spans(text), *_named_values(text)]
    if not spans:
        return given
    spans.sort(key=lambda span: span[1])
    parts = []
    done = 0
    for _, start, end in spans:
        if start >= done:
            parts += [text[done:start], MASK + "\n" * text.count("\n", start, end)]
        done = max(done, end)
    return "".join(parts) + text[done:]


def redacted_line(text: str, longest: int = 2000) -> str:
    """One masked line, not yet escaped for any format."""
    # Cleaned first, since a colour code can hide a secret's shape; cut last, or half a secret would show.
    whole = len(text) <= longest + 2000
    text = mask(clean(text[: longest + 2000])).strip()
    if whole and len(text) <= longest:
        return text
    return text[: longest - 1] + "…"


def _reported(text: str) -> Iterator[_Span]:
    """The secrets that are sure enough for a finding."""
    found = list(_spans(text))
    yield from found
    if not re.search(_SCATTERED_DIGITS, text):
        return  # as for most lines, which spares the slower search
    for kind, start, end in _named_values(text):
        is_new = not any(start < last and first < end for _, first, last in found)
        # Tests of any web server print cookies.
        if is_new and kind != "cookie" and _looks_generated(text[start:end]):
            found.append((kind, start, end))
            yield kind, start, end


def _named_values(text: str) -> list[_Span]:
    """Each value that stands where a secret is written."""
    return _line_by_line(text, _ALL_HINTS, _named_values_of_line)


@lru_cache(maxsize=_LINES_KEPT)
def _named_values_of_line(line: str) -> list[tuple[int, _Span]]:
    hints = set(filter(_lowered(line).__contains__, _ALL_HINTS))
    spans = []
    for rank, place in enumerate(_PLACES):
        if hints.isdisjoint(place.hints):
            continue
        for found in re.finditer(place.pattern, line):
            value = found["value"]
            if (place.any_value or _looks_random(value)) and not re.match(_STAND_IN, value):
                spans.append((rank, (place.kind, *found.span("value"))))
    return spans


@lru_cache(maxsize=_LINES_KEPT)
def _phrases_of_line(line: str) -> list[tuple[int, _Span]]:
    spans = []
    lowered = _lowered(line)
    for rank, (kind, hints) in enumerate(_PHRASE_HINTS.items()):
        if any(map(lowered.__contains__, hints)):
            spans += [(rank, (kind, *found.span(1))) for found in re.finditer(_PHRASES[kind], line)]
    return spans


def _line_by_line(text: str, hints: set[str], find: Callable[[str], list[tuple[int, _Span]]]) -> list[_Span]:
    """What is found in the lines that have a hint, in the order of the patterns' ranks. Most lines have none."""
    lowered = _lowered(text)
    present = [hint for hint in hints if hint in lowered]
    if not present:
        return []
    lines = {line for hint in present for line in _lines_with(hint, lowered)}
    ranked = [
        (rank, (kind, start + first, start + last))
        for start, end in lines
        for rank, (kind, first, last) in find(text[start:end])
    ]
    return [span for _, span in sorted(ranked)]


def _lowered(text: str) -> str:
    """In lower case, with each letter in its place. Only "İ" would become two."""
    return text.replace("İ", "i").lower()


def _lines_with(hint: str, lowered: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. A manifest's `value:` line counts as part of the line that names it."""
    end = 0
    while (at := lowered.find(hint, end)) >= 0:
        start = lowered.rfind("\n", 0, at) + 1
        line_end = _END_OF_LINE.search(lowered, at)
        end = line_end.start() if line_end else len(lowered)
        yield start, end


def _looks_random(value: str) -> bool:
    """A long word that has letters and digits, which few names and phrases are."""
    words = re.findall(r"[A-Za-z\d]{8,}", value)
    return " " not in value and any(not (word.isalpha() or word.isdigit()) for word in words)


def _looks_generated(value: str) -> bool:
    """It has both cases, and digits in several places. So it is no hash, id or name such as `base64Encode`."""
    has_both_cases = value not in (value.lower(), value.upper())
    return has_both_cases and bool(re.search(_SCATTERED_DIGITS, value)) and _looks_random(value)


def _spans(text: str) -> Iterator[_Span]:
    """The secrets that are known by their shape. They come in no order, and may overlap."""
    if "PRIVATE KEY" in text:
        yield from (("private key", *found.span(1)) for found in re.finditer(_PHRASES["private key"], text))
    yield from _line_by_line(text, _HINTS, _phrases_of_line)
    for word in _LONG_WORD.finditer(text):
        # Some of the library's patterns are quadratic, so each sees only a window of one word.
        for start in range(word.start(), max(word.end() - _WINDOW // 2, word.start() + 1), _WINDOW // 2):
            for kind, first, last in _tokens(text[start : min(start + _WINDOW, word.end())]):
                rest = re.compile(_REST_OF_TOKEN).match(text, start + last)
                yield kind, start + first, rest.end() if rest else start + last


@lru_cache(maxsize=20_000)
def _tokens(word: str) -> list[_Span]:
    if not re.search(_MAY_BE_TOKEN, word):
        return []
    if re.fullmatch(r"[0-9a-f]+\W?", word):
        return []
    detected = _detectors_patterns() if _MAY_BE_DETECTED.search(word) else []
    return [(kind, *found.span()) for kind, pattern in detected + _own_patterns() for found in pattern.finditer(word)]


@cache
def _own_patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(pattern)) for kind, pattern in _TOKENS.items()]


@cache
def _detectors_patterns() -> list[tuple[str, re.Pattern[str]]]:
    detectors = [detector_named(name) for name in DETECTORS]
    return [(detector.secret_type, pattern) for detector in detectors for pattern in detector.denylist]


def detector_named(name: str) -> Any:
    module, _, detector = name.partition(".")
    return getattr(import_module(f"detect_secrets.plugins.{module}"), detector)
