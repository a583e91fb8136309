"""Code as a row of tokens, so that layout, comments and the style of quotes make no difference."""

import itertools
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from decisionlog.readers.languages.language import Language

Tokens = tuple[str, ...]

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")
CONSTANTS = frozenset({"true", "false", "True", "False", "None", "null", "nil", "undefined"})

_OTHER_TOKENS = r"\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?\w*|\w+|[=!]==?|[<>:]=|&&|\|\||[-=]>|::|[^\s;\\]"
_QUOTES = "\"'`/#"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """One of a language's patterns, compiled when it is first needed."""
    return re.compile(source, re.MULTILINE)


@cache
def _text_pattern(language: Language) -> re.Pattern[str]:
    return pattern(f"(?P<comment>{language.comments})|(?P<string>{language.strings})")


@cache
def _token_pattern(language: Language) -> re.Pattern[str]:
    """It takes the spaces before a token in one step, which is quicker than failing at each."""
    text = f"(?:{language.comments})|(?P<string>{language.strings})"
    return pattern(rf"\s*+(?:{text}|(?P<other>{_OTHER_TOKENS})|[;\\]|\Z)")


def tokenize(code: str, language: Language, most: int | None = None) -> Tokens:
    """A string becomes one token: a double quote, then its content. Trailing commas are dropped."""
    tokens: list[str] = []
    for match in itertools.islice(_token_pattern(language).finditer(code), most):
        group = match.lastgroup
        if group is None:
            continue
        token = match[group]
        if group == "string":
            content = token.lstrip("rbufRBUF").strip(_QUOTES)
            token = '"' + " ".join(content.replace("\\", "").replace("'", '"').split())
        elif token in CLOSERS and tokens and tokens[-1] == ",":
            tokens.pop()
        tokens.append(sys.intern(token))
    return tuple(tokens)


def bare_code(code: str, language: Language) -> str:
    """The code with no comments and with empty strings. Every line keeps its number."""

    def replacement(match: re.Match[str]) -> str:
        line_breaks = "\n" * match[0].count("\n")
        return line_breaks if match.lastgroup == "comment" else '""' + line_breaks

    return _text_pattern(language).sub(replacement, code)


def without_comments(code: str, language: Language) -> str:
    return _text_pattern(language).sub(lambda match: match["string"] or "", code)


def comments_in(code: str, language: Language) -> str:
    return "\n".join(match["comment"] for match in _text_pattern(language).finditer(code) if match["comment"])


def is_string(token: str) -> bool:
    return token[0] == '"'


def is_literal(token: str) -> bool:
    return is_string(token) or token[0].isdigit() or token in CONSTANTS


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in CONSTANTS


def literals(tokens: Iterable[str]) -> set[str]:
    return set(filter(is_literal, tokens))


def names(tokens: Iterable[str]) -> set[str]:
    return set(filter(is_name, tokens))


def called_names(tokens: Tokens) -> set[str]:
    return {name for name, following in itertools.pairwise(tokens) if following == "(" and is_name(name)}


def top_level(tokens: Tokens) -> Iterator[tuple[int, str]]:
    """The tokens outside all brackets, and the outermost brackets themselves, each with its index."""
    depth = 0
    for index, token in enumerate(tokens):
        if token in CLOSERS:
            depth -= 1
        if depth <= 0:
            yield index, token
        if token in OPENERS:
            depth += 1


def split(tokens: Tokens, separators: Collection[str]) -> list[Tokens]:
    """The parts between the separators that stand outside all brackets. Empty parts are left out."""
    cuts = [index for index, token in top_level(tokens) if token in separators]
    starts = [0, *(cut + 1 for cut in cuts)]
    ends = [*cuts, len(tokens)]
    return [tokens[start:end] for start, end in zip(starts, ends, strict=True) if start < end]


def overlap(first: Collection[str], second: Collection[str]) -> float:
    """The share of all their tokens that both have, from 0 to 1."""
    shared = set(first).intersection(second)
    return len(shared) / max(1, len({*first, *second}))
