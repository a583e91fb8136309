"""The sieve never leaves out a pattern that Python finds."""

import re
from pathlib import Path

import pytest

from decisionlog.readers.english.outcomes import PHRASES
from decisionlog.sieve import Sieve


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?<!not (?:\w){2})done(?= (now|[)]))", "done now"),
        (r"a(?!\))b", "ab"),
        (r"x(?:\w ){0,3}?y{2,40}z{2}", "xyyzz"),
        (r"[{$(]\{1,2}", "${1,2}"),
        (r"done$", "done\n"),
        (r"caf\w\b", "café"),
        (r"a\sb", "a\xa0b"),
        (r"a\sb", "a\x1cb"),
        (r"\d passed", "٣ passed"),
        (r"(?i)pass", "paſſ"),
        (r"a.b", "a\udc80b"),
        (r"a\Wb\S", "a—b→"),
    ],
)
def test_what_python_finds_is_a_candidate(pattern, text):
    assert re.search(pattern, text)
    assert 1 in Sieve(["other", pattern]).candidates(text)


def test_other_patterns_are_left_out():
    sieve = Sieve([r"\bpass\b", r"fail(?!ure)", "open"])
    assert sieve.candidates("open → pass") == [0, 2]
    assert not sieve.candidates("bypass")


def test_on_the_words_of_real_trails():
    patterns = [re.compile(phrase.pattern) for phrase in PHRASES]
    sieve = Sieve(phrase.pattern for phrase in PHRASES)
    tables = sorted((Path(__file__).parent / "cases").glob("outcomes*.tsv"))
    cells = {cell for table in tables for cell in re.split("[\t\n]", table.read_text().lower())}
    assert len(cells) > 500
    for cell in cells:
        found = {index for index, pattern in enumerate(patterns) if pattern.search(cell)}
        assert found <= set(sieve.candidates(cell)), cell
