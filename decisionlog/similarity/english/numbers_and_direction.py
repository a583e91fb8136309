"""Differences that an entailment model tends to overlook, though they make another decision."""

import re

from decisionlog.similarity.english.tokens import FUNCTION_WORDS, words

_NUMBER = re.compile(r"v?([-+]?\d[\d.:/]*)([a-z]*)")
_LANGUAGE = re.compile(r"c|[a-z](?:\+\+|#)")


def differ_in_detail(a: str, b: str) -> bool:
    """Whether a number, a version, a language of the C family or the direction of a move differs."""
    first, second = words(a), words(b)
    return _clash(_figures(first), _figures(second)) or _clash(_c(first), _c(second)) or swapped(first, second)


def swapped(first: list[str], second: list[str]) -> bool:
    """Whether one goes from X to Y, and the other from Y to X."""
    (source, target), (other_source, other_target) = _route(first), _route(second)
    return bool(source and target and source != target and (source, target) == (other_target, other_source))


def _clash(first: set[tuple[str, str]], second: set[tuple[str, str]]) -> bool:
    """Each has a value that the other lacks, of the same kind. 120 seconds and 2 minutes are not."""
    shared = {value for value, _ in first} & {value for value, _ in second}
    kinds, other_kinds = ({kind for value, kind in side if value not in shared} for side in (first, second))
    return bool(kinds & other_kinds)


def _figures(tokens: list[str]) -> set[tuple[str, str]]:
    """Each number with the first letter of its unit, so that "24h" is "24 hours"."""
    found = set()
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if number := _NUMBER.fullmatch(token):
            unit = number[2] or ("" if following in FUNCTION_WORDS else following)
            found.add((number[1], unit[:1].replace("%", "p")))
    return found


def _c(tokens: list[str]) -> set[tuple[str, str]]:
    return {(token, "") for token in tokens if _LANGUAGE.fullmatch(token)}


def _route(tokens: list[str]) -> tuple[str, str]:
    following = dict(zip(reversed(tokens[:-1]), reversed(tokens[1:]), strict=True))
    return following.get("from", ""), following.get("to", "")
