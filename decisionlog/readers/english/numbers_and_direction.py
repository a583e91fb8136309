"""Differences that an entailment model tends to overlook, though they make another decision."""

from decisionlog.readers.english.words import FUNCTION_WORDS, words
from decisionlog.regex import Regex

_NUMBER = Regex(r"v?([-+]?\d[\d.:/]*)([a-z]*)")
_LANGUAGE = Regex(r"c|[a-z](?:\+\+|#)")


def differ_in_detail(a: str, b: str) -> bool:
    """Whether a number, a version, a language of the C family or the direction of a move differs."""
    first = words(a)
    second = words(b)
    return (
        _values_differ(_figures(first), _figures(second))
        or _values_differ(_c_languages(first), _c_languages(second))
        or swapped(first, second)
    )


def swapped(first: list[str], second: list[str]) -> bool:
    """Whether one goes from X to Y, and the other from Y to X."""
    source, target = _route(first)
    other_source, other_target = _route(second)
    return bool(source and target and source != target and (source, target) == (other_target, other_source))


def _values_differ(first: set[tuple[str, str]], second: set[tuple[str, str]]) -> bool:
    """Whether each has a value that the other lacks, in the same unit. 120 seconds and 2 minutes do not count."""
    shared = {value for value, _ in first} & {value for value, _ in second}
    units = {unit for value, unit in first if value not in shared}
    other_units = {unit for value, unit in second if value not in shared}
    return bool(units & other_units)


def _figures(tokens: list[str]) -> set[tuple[str, str]]:
    """Each number with the first letter of its unit, so that "24h" is "24 hours"."""
    found = set()
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if number := _NUMBER.fullmatch(token):
            unit = number[2]
            if not unit and following not in FUNCTION_WORDS:
                unit = following
            found.add((number[1], unit[:1].replace("%", "p")))
    return found


def _c_languages(tokens: list[str]) -> set[tuple[str, str]]:
    return {(token, "") for token in tokens if _LANGUAGE.fullmatch(token)}


def _route(tokens: list[str]) -> tuple[str, str]:
    """The words after the first "from" and the first "to"."""
    following = dict(zip(reversed(tokens[:-1]), reversed(tokens[1:]), strict=True))
    return following.get("from", ""), following.get("to", "")
